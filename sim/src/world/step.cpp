// The step. docs/architecture.md walks through it.
#include <fmt/core.h>

#include <algorithm>

#include "carom/parallel/float_mode.hpp"
#include "sim/src/ballistic/ballistic_stepper.hpp"
#include "sim/src/ballistic/cuda/back_end.hpp"
#include "sim/src/world/absorption.hpp"
#include "sim/src/world/colliding_stepper.hpp"

namespace carom::engine {
namespace {

/// Particles that ignore each other go through up to this many steps while they are in cache.
constexpr std::uint64_t longest_batch = 64;
/// Every block of them reads the motion segments of all those steps, so a batch ends once these would fill the cache.
constexpr std::size_t most_motion_segments = 4096;
/// On a GPU, they go through up to this many steps in one launch, and are fetched this seldom to fit the distance
/// fields to them.
constexpr std::uint64_t longest_launch = 256, steps_between_fetches = 16'384;

/// The distance around the middle of its step that most particles need to know to be empty.
double typical_room(const ParticlesView& particles, double dt) {
    std::array<double, 32> rooms{};
    for (std::size_t k = 0; k < rooms.size(); ++k) {
        const std::size_t slot = k * particles.size / rooms.size();
        rooms[k] = particles.radius[slot] + length(particles.velocity_at(slot)) * dt / 2;
    }
    std::ranges::sort(rooms);
    return rooms[rooms.size() * 7 / 8];
}

}  // namespace

/// Takes one world through time. It holds only memory to reuse, on which no result depends.
class Stepper {
public:
    explicit Stepper(WorldState& world) : world_(world) {}

    void step(std::uint64_t count) {
        world_.events.clear();
        world_.timed_phase.reset();  // An error may have left one open.
        event_buffers_.open(workers_, world_.execution.keep_events);
        if (count == 0) prepare();
        while (count > 0) {
            emit();
            prepare();
            open_tallies();
            check_absorbers();
            if (std::exchange(collided_, takes_stages()) != collided_) sleeping_loads_ = {};
            const std::uint64_t taken = collided_ ? step_colliding() : step_ballistic(count);
            close_tallies(taken);
            world_.colliders.time_passed();
            emit_late();
            count -= taken;
        }
    }

private:
    // Particles that collide with each other, clumps and joints.

    /// Takes one step, in as many stages as its lasting contacts need, and returns 1.
    std::uint64_t step_colliding() {
        for (CollidingStepper::Progress progress; progress.done < settings_.dt;) {
            progress = colliding_stepper_.take_stage(progress);
            if (progress.done == settings_.dt) apply_removal_rules();
            publish();
        }
        ++environment_.steps;
        return 1;
    }

    void apply_removal_rules() {
        const RemovalRules rules = removal_rules();
        if (rules.empty()) return;
        const ParticlesView view = particles_.view();
        workers_.for_ranges(view.size, 8192, [&](std::size_t first, std::size_t end) {
            Totals& counts = event_buffers_.mine(workers_).totals;
            for (std::size_t slot = first; slot < end; ++slot) rules.apply(view, slot, environment_.time(1), counts);
        });
    }

    // Particles that ignore each other.

    /// Takes up to `most` steps, and returns how many.
    std::uint64_t step_ballistic(std::uint64_t most) {
        std::uint64_t count = std::min(most, world_.device ? longest_launch : longest_batch);
        if (world_.emitters.may_emit(count, environment_) || has_gauged_sleepers_that_may_wake()) count = 1;
        world_.start_timing(Phase::move);
        count = prepare_stages(count);
        const std::span stages = std::span(stages_).first(count);
        if (world_.device) {
            world_.device->step(stages, removal_rules(), particles_, event_buffers_.all()[0], world_.tallies, workers_);
        } else {
            world_.contact_cache.clear(particles_.view());
            ballistic_stepper_.step(stages, removal_rules(), particles_.view(), event_buffers_, workers_);
        }
        environment_.steps += count;
        publish();
        return count;
    }

    /// Makes a stage of each of the next steps, as many as are worth holding at once, and returns how many.
    std::uint64_t prepare_stages(std::uint64_t most) {
        if (stages_.size() < most) stages_.resize(most);
        const CollisionWorld& colliders = collision_world();
        // Many moving colliders take long enough for each thread to prepare a stage.
        const std::uint64_t at_once = colliders.hierarchy().moving_frames().size() > 64 ? workers_.count() : 1;
        std::uint64_t count = 0;
        for (std::size_t segments = 0; count < most && segments < most_motion_segments;) {
            const std::uint64_t first = count;
            count = std::min(first + at_once, most);
            workers_.for_each(count - first, [&](std::size_t index) {
                const std::uint64_t k = first + index;
                colliders.prepare_stage(settings_, environment_.time(k), environment_.time(k + 1), settings_.dt,
                                        stages_[k]);
            });
            for (std::uint64_t k = first; k < count; ++k) segments += stages_[k].motion_segments.size();
        }
        return count;
    }

    /// Throws `Error` if the device cannot run this world.
    void load_device() {
        if (!world_.device) world_.device = cuda::open_back_end(world_.execution.device);
        if (needs_stages(particles_, world_.colliders, world_.emitters)) {
            throw Error(fmt::format("this scene has {}, which the device {} cannot simulate; use the device cpu",
                                    world_.colliders.joints().empty() ? "clumps" : "joints",
                                    name_of(world_.execution.device)));
        }
        if (particles_collide()) particles_.count_balls();  // The device does not say which kind it has removed.
        const auto emits_balls = [](const EmitterTables& tables) { return tables.sizes.largest() > 0; };
        if (particles_collide() ||
            (settings_.particle_collisions && std::ranges::any_of(world_.emitters.tables, emits_balls))) {
            throw Error(
                fmt::format("this scene's particles collide with each other, which the device {} cannot simulate; "
                            "set world.particle_collisions to false, or use the device cpu",
                            name_of(world_.execution.device)));
        }
        if (!world_.contact_cache.contacts.empty()) world_.contact_cache.clear(particles_.view());
        world_.device->load(collision_world(), particles_, workers_);
    }

    // What both kinds share.

    void emit() {
        if (!world_.emitters.may_emit(1, environment_)) return;
        world_.start_timing(Phase::emit);
        world_.emitters.emit({environment_, world_.colliders, particles_});
        world_.stop_timing();
    }

    void emit_late() {
        if (world_.emitters.late.empty()) return;
        world_.start_timing(Phase::emit);
        world_.emitters.emit_late({environment_, world_.colliders, particles_});
        world_.stop_timing();
    }

    /// Brings all that follows from the colliders up to date.
    void prepare() {
        ColliderSet& colliders = world_.colliders;
        static_cast<void>(collision_world());
        if (std::exchange(colliders.supports_changed, false)) {
            for (std::uint8_t& flags : std::span(particles_.view().status, particles_.size()))
                flags = status::woken(flags);
        }
        if (!world_.contact_cache.sleeping.empty() && !takes_stages())
            world_.contact_cache.wake_islands(particles_.view());
        if (std::exchange(collider_revision_, colliders.revision()) != colliders.revision()) {
            world_.tallies.update(colliders.all());
            sleeping_loads_ = {};
            next_fitting_ = 0;
        }
        if (particles_.size() > 0 && (environment_.steps >= next_fitting_ || particles_.size() > 2 * fitted_count_)) {
            colliders.fit_distance_fields(particles_.size(), typical_room(particles_.peek(), settings_.dt),
                                          environment_);
            next_fitting_ =
                environment_.steps + (world_.execution.device == Device::cpu ? longest_batch : steps_between_fetches);
            fitted_count_ = particles_.size();
        }
        if (world_.execution.device != Device::cpu) load_device();
    }

    void check_absorbers() {
        if (!std::exchange(particles_.has_unchecked, false)) return;
        collision_world().prepare_stage(settings_, environment_.time(), environment_.time(1), settings_.dt, stages_[0]);
        if (absorb_pending(stages_[0].stage, particles_.view(), event_buffers_, workers_)) world_.remove_gone();
        if (world_.execution.device != Device::cpu) load_device();
    }

    /// Puts the threads' events in time order, and drops the particles that have gone.
    void publish() {
        world_.start_timing(Phase::publish);
        const std::size_t first = world_.events.size();
        // A device closes its own gaps.
        if (event_buffers_.publish(world_.totals, world_.events, workers_) && !world_.device) world_.remove_gone();
        const CollisionWorld& colliders = collision_world();
        if (colliders.renumbers()) {
            for (Event& event : std::span(world_.events).subspan(first))
                event.feature = colliders.number_of({event.other, event.feature});
        }
        world_.stop_timing();
    }

    void open_tallies() {
        if (world_.tallies.empty()) return;
        for (EventBuffer& buffer : event_buffers_.all())
            buffer.accumulator.open(world_.tallies, particles_, tallies_lock_);
    }

    /// Adds the threads' loads, and the weight of the sleeping particles, to the tallies.
    void close_tallies(std::uint64_t steps_taken) {
        if (world_.tallies.empty()) return;
        std::vector<SleepStart> sleep_starts;
        for (EventBuffer& buffer : event_buffers_.all()) buffer.accumulator.flush(sleep_starts);
        if (collided_) return;  // Each stage has added them.
        const auto has_sleepers = [&] {
            return world_.device ? world_.device->has_sleepers() : SleepingLoads::count(particles_.peek()) > 0;
        };
        if (!collision_world().measures_load() || (sleeping_loads_.empty() && !has_sleepers())) return;

        const double last_start = double(environment_.steps - 1) * settings_.dt;
        collision_world().prepare_stage(settings_, last_start, environment_.time(), settings_.dt, stages_[0]);
        sleeping_loads_.add_steps(stages_[0].stage, steps_taken, particles_.peek(), std::move(sleep_starts),
                                  world_.tallies);
    }

    /// Whether a sleeping particle's weight may count, and it may wake or go with no other particle's help.
    [[nodiscard]] bool has_gauged_sleepers_that_may_wake() const {
        return collision_world().measures_load() && settings_.gravity != Vec3d{} &&
               (particles_.has_lifetimes() || !collision_world().hierarchy().moving_frames().empty());
    }

    [[nodiscard]] bool particles_collide() const {
        return settings_.particle_collisions && particles_.has_balls() && particles_.size() > 1;
    }

    [[nodiscard]] bool takes_stages() const {
        return particles_collide() || needs_stages(particles_, world_.colliders, world_.emitters);
    }

    [[nodiscard]] RemovalRules removal_rules() const {
        return {settings_.bounds.value_or(Bounds{}), settings_.bounds.has_value(), particles_.has_lifetimes()};
    }

    [[nodiscard]] const CollisionWorld& collision_world() const { return world_.colliders.built(environment_); }

    WorldState& world_;
    Environment& environment_ = world_.environment;
    const WorldSettings& settings_ = environment_.settings;
    const Workers& workers_ = environment_.workers;
    ParticleSet& particles_ = world_.particles;

    BallisticStepper ballistic_stepper_;
    std::vector<StageStore> stages_{1};
    EventBuffers event_buffers_;
    SleepingLoads sleeping_loads_;
    CollidingStepper colliding_stepper_{world_, event_buffers_, sleeping_loads_};
    std::mutex tallies_lock_;

    bool collided_ = false;  ///< Whether the colliding stepper took the last step.
    std::uint64_t collider_revision_ = 0;
    std::uint64_t next_fitting_ = 0;  ///< The step at which the distance fields are next fitted to the particles.
    std::size_t fitted_count_ = 0;
};

}  // namespace carom::engine

void carom::World::step(std::uint64_t count) {
    const DefaultFloatMode float_mode;
    if (!state_->stepper) state_->stepper = std::make_shared<engine::Stepper>(*state_);
    state_->stepper->step(count);
}
