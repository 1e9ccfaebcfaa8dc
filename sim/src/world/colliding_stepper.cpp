#include "sim/src/world/colliding_stepper.hpp"

#include <algorithm>
#include <atomic>

#include "sim/src/contact/stage_ends.hpp"

namespace carom::engine {
namespace {

/// With clumps or joints, a stage is at most this many times as long as the one before it in the same step.
constexpr double stage_growth = 16;

/// Whether a contact that impacts cannot describe may begin in a stage, too long before its end.
bool may_overrun(const Stage& stage, const StepStatistics& statistics) {
    if (stage.has_clumps || !stage.joints.empty()) return true;
    const auto is_inelastic = [](const ContactLaw& law) { return law.restitution < 1; };
    // Particles that all move alike may still be stopped by a collider.
    Extremes all = statistics.all;
    all.velocities.include(Vec3d{});
    const bool is_long = all.spread() * stage.duration > tolerance::drift * all.smallest ||
                         stage.duration > overrun_margin * all.longest_stage(stage.gravity_size) ||
                         std::ranges::any_of(stage.kinematic_bodies, &KinematicBody::moves);
    return is_long &&
           (stage.gravity_size > 0 || statistics.in_contact > 0 || std::ranges::any_of(stage.laws, is_inelastic));
}

}  // namespace

CollidingStepper::Progress CollidingStepper::take_stage(const Progress& progress) {
    const double done = progress.done;
    const ParticlesView particles = world_.particles.view();
    const double dt = settings_.dt, left = dt - done, shortest = dt / tuning::most_stages;
    if (SleepingLoads::count(particles) == particles.size && collision_world().hierarchy().moving_frames().empty()) {
        list_sleepers();
        sleeping_loads_.add_fraction(left / dt, world_.tallies);
        return {dt};
    }

    const double start = environment_.time();
    for (Limit limit{progress.longest};;) {
        world_.contact_cache.wake_islands(particles);
        const StepStatistics statistics = StepStatistics::of(particles, workers_);
        const double most = joint_stepper_.empty() ? left : joint_stepper_.plan_longest(start + done, left);
        const double longest = min(most, longest_stage(done, most, statistics));
        if (longest < limit.longest) limit = {longest};
        // The rest of the step is divided evenly, so that no sliver is left.
        const double stages = std::ceil(left / max(limit.longest, shortest) - 1e-9);
        const double duration = stages <= 1 ? left : limit.is_exact ? max(limit.longest, shortest) : left / stages;
        const double end = stages > 1 ? start + (done + duration) : environment_.time(1);
        joint_stepper_.plan(start + done, end, duration);
        prepare_stage(start + done, end, duration, statistics);
        if (const std::optional<Limit> again = try_stage(statistics)) {
            if (again->longest < limit.longest) limit = *again;
            continue;
        }

        // Now and then, neighbours in space are put next to each other in memory.
        if (particles.size >= 1024 && stages_taken_++ % 32 == 0)
            world_.particles.reorder(toi_solver_.spatial_order(), workers_);
        // Clumps and joints cut stages often, and a try over all the rest of a long step would mostly be wasted.
        const bool cuts_often = stage_.stage.has_clumps || !joint_stepper_.empty();
        return {stages > 1 ? done + duration : dt, cuts_often ? stage_growth * duration : infinity};
    }
}

void CollidingStepper::prepare_stage(double start, double end, double duration, const StepStatistics& statistics) {
    collision_world().prepare_stage(settings_, start, end, duration, stage_);
    Stage& stage = stage_.stage;
    stage.stride = statistics.stride(settings_.periodic);
    stage.joints = joint_stepper_.joints();
    stage.has_clumps = world_.particles.has_clumps();
    stage.particles_collide = settings_.particle_collisions && world_.particles.has_balls();
}

std::optional<CollidingStepper::Limit> CollidingStepper::try_stage(const StepStatistics& statistics) {
    const Stage& stage = stage_.stage;
    const ParticlesView particles = world_.particles.view();
    const bool can_shorten = stage.duration > overrun_margin * stage.dt / tuning::most_stages;
    if (statistics.asleep > 0 && wake_disturbed(stage, particles)) return Limit{};

    world_.start_timing(Phase::find_contacts);
    if (!contact_solver_.select(stage, particles, statistics, world_.contact_cache, event_buffers_, workers_))
        return Limit{};
    const double longest = contact_solver_.longest_stage();
    if (can_shorten && stage.duration > overrun_margin * longest) return Limit{longest};
    contact_solver_.find_contacts();

    world_.start_timing(Phase::solve_contacts);
    if (!contact_solver_.solve()) return Limit{};
    if (can_shorten && contact_solver_.has_missed_contacts()) return Limit{stage.duration / 2};
    if (joint_stepper_.follow(contact_solver_.joint_motions())) {
        prepare_stage(stage.start, stage.end, stage.duration, statistics);
        if (statistics.asleep > 0 && wake_disturbed(stage, particles)) return Limit{};
    }
    list_sleepers();
    const bool may_stop = can_shorten && may_overrun(stage, statistics);
    const bool may_retake = may_stop || !world_.contact_cache.sleeping.empty();
    if (may_retake) backup_.save(world_, event_buffers_, contact_solver_.has_bodies());
    contact_solver_.commit();

    world_.start_timing(Phase::move);
    if (const std::optional<ToiSolver::Retake> retake =
            toi_solver_.solve_stage(stage, particles, contact_solver_.motion(), may_stop, event_buffers_, workers_)) {
        backup_.restore(world_, event_buffers_);
        for (const std::uint32_t slot : retake->to_wake) particles.status[slot] = status::supported;
        return Limit{retake->longest, retake->is_exact};
    }
    if (may_retake) StageBackup::release(event_buffers_, workers_);
    if (!can_shorten) ++event_buffers_.mine(workers_).totals.capped;
    sleeping_loads_.add_fraction(stage.duration / stage.dt, world_.tallies);
    contact_solver_.finish();
    joint_stepper_.finish(toi_solver_.joints());
    return std::nullopt;
}

/// What the islands allow, and the colliders that turn near them, of the time that is `left`.
double CollidingStepper::longest_stage(double done, double left, const StepStatistics& statistics) const {
    double longest = statistics.in_islands.longest_stage(length(settings_.gravity));
    if (statistics.in_islands.velocities.empty() || collision_world().hierarchy().moving_frames().empty())
        return longest;

    const double start = environment_.time() + done;
    const std::vector<CollisionWorld::TurningBody> bodies =
        collision_world().turning_bodies(start, left < settings_.dt - done ? start + left : environment_.time(1));
    if (bodies.empty()) return longest;
    const Bounds islands = statistics.surroundings(world_.particles.peek(), left, settings_.periodic, workers_);
    for (const CollisionWorld::TurningBody& body : bodies) {
        if (body.bounds.overlaps(islands)) longest = min(longest, left / double(body.segment_count));
    }
    return longest;
}

/// Wakes the sleepers near which a collider moves, and returns whether there were any.
bool CollidingStepper::wake_disturbed(const Stage& stage, const ParticlesView& particles) const {
    if (std::ranges::none_of(stage.kinematic_bodies, &KinematicBody::moves)) return false;
    std::atomic<bool> found = false;
    workers_.for_ranges(particles.size, 4096, [&](std::size_t first, std::size_t end) {
        for (std::size_t slot = first; slot < end; ++slot) {
            if (particles.status[slot] != status::asleep ||
                !disturbed(stage, particles.ball_at(slot), particles.position_at(slot)))
                continue;
            particles.status[slot] = status::supported;
            found.store(true, std::memory_order_relaxed);
        }
    });
    return found;
}

/// Brings the list of the sleepers' loads up to date.
void CollidingStepper::list_sleepers() {
    if (!collision_world().measures_load()) return;
    const ParticlesView particles = world_.particles.peek();
    const std::vector<std::uint32_t> slots = sleeping_loads_.drop_woken(particles, {}, world_.tallies);
    if (slots.empty()) return;
    collision_world().prepare_stage(settings_, environment_.time(), environment_.time(1), settings_.dt, whole_step_);
    for (const std::uint32_t slot : slots) {
        const bool alone = particles.island[slot].sleeping_island == no_index;
        sleeping_loads_.add_sleeper(particles.id[slot],
                                    alone ? SleepingLoads::of_lone(whole_step_.stage, particles, slot)
                                          : world_.contact_cache.resting_loads(whole_step_.stage, particles, slot),
                                    world_.tallies);
    }
}

}  // namespace carom::engine
