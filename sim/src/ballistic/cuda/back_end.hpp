#pragma once

#include "sim/src/ballistic/cuda/device_particles.hpp"
#include "sim/src/ballistic/cuda/device_tallies.hpp"
#include "sim/src/measure/event_buffer.hpp"

namespace carom::engine::cuda {

/// Takes the steps of particles that ignore each other on a device, as `Solo` does on the CPU.
class BackEnd {
public:
    explicit BackEnd(std::unique_ptr<Executor> executor) : executor_(std::move(executor)), flock_(*executor_) {}

    /// Brings the device up to date. Call it before each `fly`.
    void load(const Scenery& scenery, Particles& particles, const Workers& workers);

    /// Takes the steps, removes the particles that go, and leaves the events in `journal` and the loads in `books`.
    void fly(std::span<const StageStore> steps, const Cull& cull, Particles& particles, Journal& journal, Books& books,
             const Workers& workers);

    /// Whether the last `fly` left a particle asleep. Known only if the books had accounts.
    [[nodiscard]] bool has_sleepers() const { return has_sleepers_; }

private:
    /// Launches the job again, with larger trays, until all that it reports has found room.
    [[nodiscard]] Counters launch(FlightJob& job, bool keep_events, const Workers& workers);

    std::unique_ptr<Executor> executor_;
    Flock flock_;
    Mirror mirror_;
    Ledger ledger_;
    Array<Counters> counters_;
    Array<Event> events_;
    Array<Doze> dozes_;
    bool has_sleepers_ = false;
};

}  // namespace carom::engine::cuda
