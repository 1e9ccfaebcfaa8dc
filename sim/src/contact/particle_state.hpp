#pragma once

#include "carom/sim/event.hpp"
#include "sim/src/colliders/queries.hpp"
#include "sim/src/contact/load.hpp"

// A particle on its way through one stage: a chain of straight chords.
namespace carom::engine {

enum class MotionState : std::uint8_t {
    free,       ///< Ballistic.
    supported,  ///< Colliders carry it.
    asleep,     ///< At rest on static colliders.
    in_island,  ///< Its chord comes from the solver of lasting contacts between particles.
    gone,
};

struct ParticleState {
    Vec3d position;  ///< At `time`. It moves on at `chord_velocity`, until `until`.
    Vec3d chord_velocity;
    double time = 0, until = 0;

    /// The true velocity at `time`. Impulses come from this, and not from the chord, which would make energy drift.
    Vec3d velocity, acceleration;
    Vec3d spin, spin_rate;

    double sweep_radius = infinity;  ///< It is swept against colliders with at most this radius.
    std::uint32_t contacts = 0;
    std::uint16_t stalled_impacts = 0;  ///< Impacts that made no progress. See `count_stall`.
    std::uint8_t stalled_contacts = 0;  ///< Slow contacts in a row that made no progress.
    std::uint8_t collapse_impacts = 0;  ///< Impacts with other particles that are signs of inelastic collapse.
    MotionState motion = MotionState::free;
    bool joins_island = false;    ///< It has a lasting contact with another particle, which the next solve should take.
    bool on_curve = false;        ///< It rolls over a convex surface, which its chords are tangent to.
    bool loads_reported = false;  ///< The loads of its whole chord have been reported to gauges.

    [[nodiscard]] constexpr bool jammed() const {
        return stalled_impacts >= tolerance::stalled_impacts || stalled_contacts > 2;
    }
    [[nodiscard]] constexpr bool done(const Stage& stage) const {
        return motion == MotionState::gone || time >= stage.duration;
    }
};

/// The true velocity of a particle some way along its chord. Drag changes the acceleration on that way.
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3d velocity_after(const Stage& stage, const ParticleState& state,
                                                            double delay) {
    if (stage.drag > 0 && state.motion == MotionState::free) return stage.fall(delay).final_velocity(state.velocity);
    return state.velocity + state.acceleration * delay;
}

/// Sets a particle on its ballistic chord for the rest of the stage.
CAROM_HOST_DEVICE inline void start_free_flight(const Stage& stage, ParticleState& state) {
    const FreeFall fall = stage.fall_from(state.time);
    state.chord_velocity = fall.chord_velocity(state.velocity);
    state.acceleration = fall.acceleration(state.velocity);
    state.spin_rate = {};
    state.until = stage.duration;
    state.sweep_radius = infinity;
    state.motion = MotionState::free;
}

/// Changes a particle's velocity. A free one's chord changes by as much, so that it ends the stage exactly where a
/// parabola with this impulse in it would.
CAROM_HOST_DEVICE inline void add_velocity(const Stage& stage, ParticleState& state, const Vec3d& change) {
    state.velocity += change;
    if (state.motion != MotionState::free) return;
    state.chord_velocity += change;
    if (stage.drag > 0) start_free_flight(stage, state);
}

/// Shortens a duration to the time that a chord takes to a periodic face, or to the end of its stride.
[[nodiscard]] constexpr double time_in_box(const Stage& stage, const Vec3d& position, const Vec3d& velocity,
                                           double duration) {
    for (int axis = 0; axis < 3; ++axis) {
        if (stage.periodic[axis] == 0) continue;
        const double to_face = velocity[axis] > 0 ? stage.periodic[axis] - position[axis] : position[axis];
        const double room = clamp(to_face, 0.0, stage.stride[axis]);
        if (room < abs(velocity[axis]) * duration) duration = room / abs(velocity[axis]);
    }
    return duration;
}

/// What is left of a particle's chord, as far as the next periodic face.
[[nodiscard]] CAROM_HOST_DEVICE inline Chord chord_of(const Stage& stage, const Ball& ball,
                                                      const ParticleState& state) {
    double duration = state.until - state.time;
    if (stage.wraps()) [[unlikely]]
        duration = time_in_box(stage, state.position, state.chord_velocity, duration);
    Cast cast = cast_of(stage, state.position, state.chord_velocity * duration, ball.radius);
    cast.radius = min(state.sweep_radius, cast.radius);
    const bool aimed = state.motion != MotionState::free;
    return {cast, state.time, duration, ball.mask, aimed, aimed && duration < state.until - state.time};
}

[[nodiscard]] CAROM_HOST_DEVICE inline Event collider_event(const Stage& stage, EventKind kind, const Ball& ball,
                                                            double time, const Tag& tag, const Vec3d& point,
                                                            const Vec3d& normal, double speed = 0, double impulse = 0) {
    return {stage.clock(time), kind, false, ball.id, tag.collider, tag.feature, point, normal, speed, impulse};
}

/// Every load goes through this on its way to a tally. See `Stage::translate_for_tally`.
[[nodiscard]] CAROM_HOST_DEVICE inline Load for_tally(const Stage& stage, Load load, const Vec3d& normal, double time) {
    stage.translate_for_tally(load.tag, load.point, normal, time);
    return load;
}

/// An event of a pair, under the lower id. The normal points toward `one`.
[[nodiscard]] inline Event pair_event(const Stage& stage, EventKind kind, double time, ParticleId one, ParticleId other,
                                      const Vec3d& point, const Vec3d& normal, double speed = 0, double impulse = 0) {
    const auto [low, high] = std::minmax(one, other);
    return {stage.clock(time), kind, true, low, high, no_feature, point, one == low ? normal : -normal, speed, impulse};
}

template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void log_crossings(const Stage& stage, const Ball& ball, const ParticleState& state,
                                                       double delay, const Vec3d& end, double end_time, Log& log) {
    const Vec3d move = end - state.position;
    const Chord chord{{state.position, move, stage.skin(state.position)}, state.time, delay, ball.mask};
    find_crossings(stage, chord, end, end_time, [&](double after, const Vec3d& normal, const Tag& tag) {
        const Vec3d point = state.position + state.chord_velocity * after;
        const SurfaceProperties& sensor = stage.surfaces[tag.collider];
        const Vec3d surface = stage.surface_velocity(sensor, point, normal, state.time + after);
        const double speed = dot(velocity_after(stage, state, after) - surface, normal);
        log(collider_event(stage, EventKind::cross, ball, state.time + after, tag, point, normal, speed));
        if (!sensor.counts) return;
        const Load::Kind kind = speed < 0 ? Load::Kind::backward : Load::Kind::forward;
        const Load load{kind, ball.slot, tag, stage.start + state.time + after, point, {}, ball.mass * abs(speed)};
        log(for_tally(stage, load, normal, state.time + after));
    });
}

/// Logs a crossing of a sensor that lies on a periodic face. The opposite face is `jump` back along the axis.
template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void log_crossings_of_face(const Stage& stage, const Ball& ball,
                                                               ParticleState state, int axis, double jump, Log& log) {
    const double overshoot = jump * beyond_face;
    Vec3d end = state.position;
    end[axis] += overshoot;
    log_crossings(stage, ball, state, 0, end, state.time, log);

    end[axis] = state.position[axis] - jump;
    state.position[axis] = end[axis] - overshoot;
    log_crossings(stage, ball, state, 0, end, state.time, log);
}

/// Takes a particle that is leaving by a periodic face to the opposite one.
template <typename Log>
CAROM_HOST_DEVICE inline void wrap(const Stage& stage, const Ball& ball, ParticleState& state, Log& log) {
    if (!stage.wraps() || state.motion == MotionState::gone) return;
    for (int axis = 0; axis < 3; ++axis) {
        const double period = stage.periodic[axis], at = state.position[axis];
        const bool up = state.chord_velocity[axis] > 0 && at >= period * (1 - 0x1p-48);
        const bool down = state.chord_velocity[axis] < 0 && at <= period * 0x1p-48;
        if (period == 0 || !(up || down)) continue;
        const double jump = up ? period : -period;
        if (!stage.kinematic_bodies.empty()) log_crossings_of_face(stage, ball, state, axis, jump, log);
        state.position[axis] = at - jump;
    }
}

/// Moves a particle along its chord to `position`, which it reaches at `time`, `delay` from now.
template <typename Log>
CAROM_HOST_DEVICE inline void advance(const Stage& stage, const Ball& ball, ParticleState& state, double delay,
                                      const Vec3d& position, double time, Log& log) {
    if (!stage.kinematic_bodies.empty()) log_crossings(stage, ball, state, delay, position, time, log);
    state.position = position;
    state.velocity = velocity_after(stage, state, delay);
    if (state.motion == MotionState::supported) state.spin += state.spin_rate * delay;
    state.time = time;
}

}  // namespace carom::engine
