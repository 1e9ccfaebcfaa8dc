#pragma once

#include <atomic>
#include <mutex>

#include "carom/sim/world.hpp"
#include "sim/src/colliders/collision_world.hpp"
#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/measure/sleeping_loads.hpp"
#include "sim/src/solver/contact_cache.hpp"
#include "sim/src/solver/step_statistics.hpp"

namespace carom::engine::cuda {
class BackEnd;
}

namespace carom {

using namespace engine;  // Only the world's own files include this one.

/// A value that is worked out when it is first needed, even by readers on several threads. A copy starts stale.
template <typename Value>
class Lazy {
public:
    Lazy() = default;
    Lazy(const Lazy& /*other*/) {}
    Lazy& operator=(const Lazy&) = delete;
    ~Lazy() = default;

    void invalidate() { fresh_ = false; }

    template <typename Update>
    const Value& get(const Update& update) const {
        if (!fresh_.load(std::memory_order_acquire)) {
            const std::scoped_lock lock(mutex_);
            if (!fresh_) update(value_);
            fresh_.store(true, std::memory_order_release);
        }
        return value_;
    }

private:
    mutable Value value_;
    mutable std::mutex mutex_;
    mutable std::atomic<bool> fresh_ = false;
};

/// What moves the particles on the CPU. Only the step needs to know.
struct Movers;

/// Memory that the step reuses and that holds nothing of the world. A copy starts empty.
struct Workspace {
    Workspace() = default;
    Workspace(const Workspace& /*other*/) {}
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace() = default;

    Journals journals;
    std::vector<StageStore> stages{1};
    std::shared_ptr<Movers> movers;
    std::shared_ptr<cuda::BackEnd> device;  ///< None on the CPU. It may have borrowed the particles.

    Sleepers sleepers;
    std::mutex books_lock;
    std::vector<Bounds> blocks;  ///< Around runs of slots, while many emitters look for room.
    unsigned stages_since_sorted = 0;
    std::uint64_t next_fitting = 0;  ///< The step at which the scenery is next suited to the particles.
    std::size_t fitted_count = 0;
};

enum class Phase : std::uint8_t { emit, find_contacts, solve_contacts, fly, publish };

struct World::State {
    State(WorldSettings initial, Execution how);

    // What shapes the future.
    WorldSettings settings;
    std::vector<Collider> colliders;
    std::vector<Emitter> emitters;
    std::vector<EmitterState> emitter_states;
    Particles particles;
    Bonds bonds;
    std::uint64_t steps = 0;
    ParticleId next_id = 0;
    Share share;
    Totals totals;
    Books books;

    // What the last steps left to read.
    std::vector<Event> events;
    std::array<PhaseTime, 5> phase_times{{{"emit"}, {"find contacts"}, {"solve contacts"}, {"fly"}, {"publish"}}};

    // What follows from the above.
    Execution execution;
    Workers workers;
    std::vector<EmitterTables> emitter_tables;
    std::size_t triangles = 0;
    bool has_balls = false, has_lifetimes = false;
    bool sleepers_stale = false;  ///< Something has changed that may take a sleeping particle's support away.
    mutable Scenery scenery;      ///< Up to date after `built_scenery` or `update_scenery`.
    mutable bool scenery_stale = true;
    bool books_stale = false;
    Lazy<std::monostate> building;  ///< Lets one of many readers bring the scenery up to date.
    Lazy<StageStore> present;
    Lazy<std::vector<std::uint32_t>> id_order;
    Workspace workspace;

    [[nodiscard]] double time_at(std::uint64_t step) const { return double(step) * settings.dt; }
    [[nodiscard]] const Scenery& built_scenery() const;
    /// The colliders as they stand, as a stage of no duration.
    [[nodiscard]] const Stage& now() const;
    /// Call after any change of the colliders or the settings.
    void scenery_changed();
    void update_scenery() const;
    void wake_sleepers();
    void check_collider_id(ColliderId id) const;
    /// Gives a collider a motion, and the transform that it would have without.
    void drive(ColliderId id, const Transformd& rest, Motion motion);
    void check(const Emitter& emitter) const;

    [[nodiscard]] std::span<const std::uint32_t> slots_by_id() const;
    [[nodiscard]] std::optional<std::size_t> find(ParticleId id) const;
    /// Throws `Error` if there is no such particle.
    [[nodiscard]] std::size_t slot_of(ParticleId id) const;
    /// Gives a particle its default mass and its place in the periodic box, and notes what kind it is.
    [[nodiscard]] Particle admit(Particle particle);
    void bound_blocks();
    void remove_gone();
    void count_balls();

    // The step. Those that take steps return how many.
    [[nodiscard]] bool emits(std::uint64_t step_count) const;
    void emit(World& world);
    void prepare();
    [[nodiscard]] bool particles_collide() const;
    [[nodiscard]] std::uint64_t trace_steps(std::uint64_t most);
    [[nodiscard]] std::uint64_t step_solo(std::uint64_t most);
    [[nodiscard]] std::uint64_t step_together();
    [[nodiscard]] double tilts_near_bed(double from, double to, const Census& census) const;
    void take_stage(double from, double to, double duration, const Census& census);
    void suit_books();
    void open_books();
    /// Whether a sleeper's weight may count, and it may wake or go with no other particle's help.
    [[nodiscard]] bool weighs_wakeful_sleepers() const;
    void settle_books(std::uint64_t step_count);
    [[nodiscard]] bool has_sleepers() const;
    void open_device(Device device);
    /// Throws `Error` if the device cannot run this world.
    void load_device();
    void fly_on_device(std::span<const StageStore> stages, const Cull& cull);
    void keep_sorted();
    void cull();
    void publish();
    template <typename Work>
    void timed(Phase phase, const Work& work);
};

}  // namespace carom
