#pragma once

#include "sim/src/contact/collider_impact.hpp"
#include "sim/src/particles/particles.hpp"

// How a stored particle becomes a `ParticleState` at the start of a stage, and is stored again at its end.
namespace carom::engine {

/// Passes a particle's events on. The support solver reports every loaded contact as `rest`; only the first with a
/// collider is.
template <typename Sink>
struct ParticleLog {
    Sink& sink;
    Supports& supports;

    constexpr void operator()(const Event& event) const {
        if (event.kind != EventKind::rest || supports.add(event.other)) sink.add(event);
    }
    constexpr void operator()(const Load& load) const { sink.add(load); }
};

/// Logs the end of each lasting contact whose collider is no longer among the `near` ones.
template <typename Sink>
CAROM_HOST_DEVICE inline void end_lost_supports(const Stage& stage, const Ball& ball, const Vec3d& position,
                                                const Manifold& near, Supports& supports, Sink& sink) {
    if (supports.empty()) return;
    const Margins margins(stage, ball, position);
    const double range = margins.radius + margins.breaking_gap(stage);
    Supports lasting;
    for (const ColliderId collider : supports.colliders) {
        if (collider == no_index) break;
        bool stays = false;
        for (const TaggedNearest& surface : near)
            stays |= surface.tag.collider == collider && surface.distance <= range;
        if (stays) {
            lasting.add(collider);
            continue;
        }
        const TaggedNearest parted =
            nearest_surface(stage, position, 0, infinity, [&](ColliderId other) {
                return other == collider;
            }).value_or(TaggedNearest{{ball.radius, {0, 1, 0}}, {collider}});  // It has lost its shape.
        sink.add(collider_event(stage, EventKind::leave, ball, 0, parted.tag, parted.surface_point(position),
                                parted.normal));
    }
    supports = lasting;
}

/// Whether a particle that nothing else touches stays on a surface, or falls back onto it within the stage.
[[nodiscard]] CAROM_HOST_DEVICE inline bool stays_on(const Stage& stage, const ParticleState& state,
                                                     const Margins& margins, const TaggedNearest& near) {
    const Vec3d surface =
        stage.surface_velocity(stage.surfaces[near.tag.collider], near.surface_point(state.position), near.normal, 0);
    const Vec3d move = (stage.fall(stage.duration).chord_velocity(state.velocity) - surface) * stage.duration;
    const double curve = near.curvature * length_squared(reject(reject(move, near.normal), near.axis)) / 2;
    // Over a convex surface the chords are tangents, so it hops. It has left only when gravity cannot follow the curve.
    if (curve > 0 && 2 * curve < -dot(stage.gravity, near.normal) * square(stage.duration)) return true;
    return near.distance + min(dot(move, near.normal) + curve, 0.0) <= margins.radius + margins.touch;
}

/// Whether a collider moves near a sleeping particle.
[[nodiscard]] CAROM_HOST_DEVICE inline bool disturbed(const Stage& stage, const Ball& ball, const Vec3d& position) {
    bool found = false;
    const Margins margins(stage, ball, position);
    visit_kinematic_bodies(stage, {position, {}, margins.radius + margins.touch}, 0,
                           [&](const KinematicBody& body) { found |= body.moves; });
    return found;
}

template <typename Sink>
[[gnu::noinline]] CAROM_HOST_DEVICE void begin_supported(const Stage& stage, const Ball& ball, ParticleState& state,
                                                         bool alone, Supports& supports, Sink& sink) {
    const Margins margins(stage, ball, state.position);
    const double range = margins.radius + (supports.empty() ? margins.touch : margins.breaking_gap(stage));
    const double gap = support_gap(stage, ball, state);
    const Manifold near = find_manifold(stage, state.position, 0, range + gap, margins.slack + gap, ball.mask);
    Manifold lasting;
    for (const TaggedNearest& surface : near) {
        if (!alone || stays_on(stage, state, margins, surface)) lasting.insert(surface);
    }
    for (const TaggedNearest& surface : lasting)
        state.on_curve |= surface.curvature > 0 && supports.holds(surface.tag.collider);
    end_lost_supports(stage, ball, state.position, lasting, supports, sink);
    if (near.count == 0) return start_free_flight(stage, state);
    ParticleLog<Sink> log{sink, supports};
    SupportSolver(stage, ball, state, near, gap).solve(log);
}

/// A stored particle at the start of a stage, with no chord yet.
[[nodiscard]] CAROM_HOST_DEVICE inline ParticleState stored_state(const Stage& stage, const ParticlesView& particles,
                                                                  std::size_t slot) {
    return {.position = particles.position_at(slot),
            .chord_velocity = {},
            .until = stage.duration,
            .velocity = particles.velocity_at(slot),
            .acceleration = {},
            .spin = particles.spin_at(slot),
            .spin_rate = {}};
}

/// The first chord of a particle that no other carries.
template <typename Sink>
[[nodiscard]] CAROM_HOST_DEVICE inline ParticleState begin_stage(const Stage& stage, const ParticlesView& particles,
                                                                 std::size_t slot, const Ball& ball, Sink& sink) {
    const std::uint8_t status = particles.status[slot];
    ParticleState state = stored_state(stage, particles, slot);
    if ((status & status::pending) != 0) {  // It is born in flight, even if a change of the colliders has woken it.
        state.time = min(particles.born[slot] - stage.start, stage.duration);
        start_free_flight(stage, state);
    } else if ((status & (status::supported | status::asleep)) == 0) {
        start_free_flight(stage, state);
    } else if ((status & status::asleep) != 0 && !disturbed(stage, ball, state.position)) {
        state.motion = MotionState::asleep;
        state.sweep_radius = 0;
    } else {
        begin_supported(stage, ball, state, (status & (status::in_island | status::touching)) == 0,
                        particles.supports[slot], sink);
    }
    ParticleLog<Sink> log{sink, particles.supports[slot]};
    wrap(stage, ball, state, log);
    return state;
}

CAROM_HOST_DEVICE inline void store(const ParticlesView& particles, std::size_t slot, const ParticleState& state) {
    ParticlesView::put(particles.position, slot, state.position);
    ParticlesView::put(particles.velocity, slot, state.velocity);
    ParticlesView::put(particles.spin, slot, state.spin);
    const bool supported = state.motion == MotionState::supported || !particles.supports[slot].empty();
    const int footing = state.motion == MotionState::asleep ? status::asleep : supported ? status::supported : 0;
    const bool joins = state.joins_island && state.motion != MotionState::asleep;
    const int company = !joins ? 0 : state.motion == MotionState::in_island ? status::in_island : status::touching;
    particles.status[slot] = state.motion == MotionState::gone ? status::gone : std::uint8_t(footing | company);
}

/// Whether a quicker path (SIMD or CUDA) may take a particle on. Such a path knows nothing of supports or jams, and
/// takes the acceleration to be that of free flight.
[[nodiscard]] CAROM_HOST_DEVICE inline bool is_free_flight(const Stage& stage, const ParticleState& state,
                                                           const Supports& supports) {
    return state.motion == MotionState::free && state.until == stage.duration && state.sweep_radius == infinity &&
           !state.on_curve && state.stalled_impacts == 0 && state.stalled_contacts == 0 && supports.empty() &&
           (stage.drag == 0 || state.acceleration == stage.fall_from(state.time).acceleration(state.velocity));
}

/// What removes particles at the end of a step.
struct RemovalRules {
    Bounds bounds{splat(-infinity), splat(infinity)};
    bool bounded = false;
    bool expires = false;  ///< Whether any particle has a lifetime.

    [[nodiscard]] constexpr bool empty() const { return !bounded && !expires; }
    [[nodiscard]] constexpr bool excludes(const Vec3d& position) const { return bounded && !bounds.contains(position); }
    [[nodiscard]] constexpr bool ends(const ParticlesView& particles, std::size_t slot, double time) const {
        return expires && particles.expiry[slot] <= time;
    }

    /// Removes a particle that is out of bounds or of time, and counts it.
    constexpr void apply(const ParticlesView& particles, std::size_t slot, double time, Totals& totals) const {
        if (particles.status[slot] == status::gone) return;
        const bool escaped = excludes(particles.position_at(slot));
        if (!escaped && !ends(particles, slot, time)) return;
        ++(escaped ? totals.escaped : totals.expired);
        particles.status[slot] = status::gone;
    }
};

}  // namespace carom::engine
