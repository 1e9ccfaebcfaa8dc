#pragma once

#include "carom/sim/device.hpp"
#include "sim/src/ballistic/cuda/device_colliders.hpp"
#include "sim/src/ballistic/cuda/device_particles.hpp"
#include "sim/src/ballistic/cuda/device_tallies.hpp"
#include "sim/src/measure/event_buffer.hpp"

namespace carom::engine::cuda {

/// Takes the steps of particles that ignore each other on a device, as `BallisticStepper` does on the CPU.
class BackEnd {
public:
    explicit BackEnd(std::unique_ptr<Executor> executor) : executor_(std::move(executor)), particles_(*executor_) {}

    /// Brings the device up to date. Call it before each `step`.
    void load(const CollisionWorld& collision_world, Particles& particles, const Workers& workers);

    /// Takes the steps, removes the particles that go, and leaves the events in `buffer` and the loads in `tallies`.
    void step(std::span<const StageStore> steps, const RemovalRules& removal, Particles& particles, EventBuffer& buffer,
              Tallies& tallies, const Workers& workers);

    /// Whether the last `step` left a particle asleep. It is known only if some collider is gauged.
    [[nodiscard]] bool has_sleepers() const { return has_sleepers_; }

private:
    /// Launches the job, and again with larger buffers until all its events and sleep starts fit.
    [[nodiscard]] Counters launch(BallisticJob& job, bool keep_events, const Workers& workers);

    std::unique_ptr<Executor> executor_;
    DeviceParticles particles_;
    DeviceColliders colliders_;
    DeviceTallies tallies_;
    Array<Counters> counters_;
    Array<Event> events_;
    Array<SleepStart> sleep_starts_;
    bool has_sleepers_ = false;
};

/// None for the CPU. Throws `Error`, with the reason, if this build or this machine lacks the device.
[[nodiscard]] std::shared_ptr<BackEnd> open_back_end(Device device);

}  // namespace carom::engine::cuda
