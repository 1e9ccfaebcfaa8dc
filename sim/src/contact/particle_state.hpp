#pragma once

#include "carom/sim/event.hpp"
#include "sim/src/colliders/queries.hpp"
#include "sim/src/contact/load.hpp"

// A particle on its way through one stage: a chain of straight chords.
namespace carom::engine {

/// What stays the same of a particle.
struct Ball {
    double radius = 0, mass = 1;
    ParticleId id = 0;
    Mask mask = all_layers;
    LawIndex material = 0;
    std::uint32_t slot = 0;
};

enum class Gait : std::uint8_t {
    free,    ///< Ballistic.
    held,    ///< Colliders carry it.
    asleep,  ///< At rest on fixed colliders.
    bedded,  ///< Its chord comes from the solver of lasting contacts between particles.
    gone,
};

struct Flight {
    Vec3d position;  ///< At `time`. It moves on by `chord` a second, until `until`.
    Vec3d chord;
    double time = 0, until = 0;

    /// The true velocity at `time`. Impulses come from this, and not from the chord, which would make energy drift.
    Vec3d velocity, acceleration;
    Vec3d spin, spin_rate;

    double guard = infinity;  ///< It is swept against colliders with at most this radius.
    std::uint32_t contacts = 0;
    std::uint16_t stalls = 0;   ///< See `tolerance::stalls`.
    std::uint8_t stuck = 0;     ///< Slow contacts in a row that made no headway.
    std::uint8_t crowding = 0;  ///< Signs that its impacts with other particles are collapsing.
    Gait gait = Gait::free;
    bool joins = false;    ///< It has a lasting contact with another particle, which the next solve should take.
    bool weighed = false;  ///< The loads of its whole chord have been reported to gauges.

    [[nodiscard]] constexpr bool jammed() const { return stalls >= tolerance::stalls || stuck > 2; }
    [[nodiscard]] constexpr bool done(const Stage& stage) const { return gait == Gait::gone || time >= stage.duration; }
};

/// A particle's distances to colliders, in metres. A point's come from the skin.
struct Margins {
    double radius, slack, touch;

    CAROM_HOST_DEVICE Margins(const Stage& stage, const Ball& ball, const Vec3d& position) {
        const double skin = stage.skin(position);
        radius = max(ball.radius, skin);
        slack = max(tolerance::slack * ball.radius, skin / 4);
        touch = max(tolerance::touch * ball.radius, 2 * skin);
    }

    [[nodiscard]] constexpr double core() const { return tolerance::core * radius; }

    /// How far a lasting contact may open and still last. Over a convex edge, a step's fall is no parting.
    [[nodiscard]] CAROM_HOST_DEVICE double linger(const Stage& stage) const {
        return max(max(tolerance::linger * radius, touch), length(stage.gravity) * square(stage.dt));
    }

    /// The radius to sweep with, to pass `allowance` clear of a surface that is `distance` away.
    [[nodiscard]] constexpr double guard(double distance, double allowance) const {
        const double room = clamp(distance, 0.0, radius);
        return max(room - allowance, min(core(), room * (1 - tolerance::slack)));
    }
};

/// Sets a particle on its ballistic chord for the rest of the stage.
CAROM_HOST_DEVICE inline void launch(const Stage& stage, Flight& flight) {
    const Fall fall = stage.fall_from(flight.time);
    flight.chord = fall.chord(flight.velocity);
    flight.acceleration = fall.acceleration(flight.velocity);
    flight.spin_rate = {};
    flight.until = stage.duration;
    flight.guard = infinity;
    flight.gait = Gait::free;
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline CastOf<Real> cast_of(const Stage& stage, const Vec3<Real>& position,
                                                            const Vec3<Real>& move, Real radius) {
    const Real skin = stage.skin(position);
    return {position, move, max(radius, skin), skin * tolerance::rounding};
}

/// Shortens a duration to the time that a chord takes to a periodic face, or to the end of its stride.
[[nodiscard]] constexpr double time_in_box(const Stage& stage, const Vec3d& position, const Vec3d& chord,
                                           double duration) {
    for (int axis = 0; axis < 3; ++axis) {
        if (stage.periodic[axis] == 0) continue;
        const double to_face = chord[axis] > 0 ? stage.periodic[axis] - position[axis] : position[axis];
        const double room = clamp(to_face, 0.0, stage.stride[axis]);
        if (room < abs(chord[axis]) * duration) duration = room / abs(chord[axis]);
    }
    return duration;
}

/// What is left of a flight's chord, as far as the next periodic face.
[[nodiscard]] CAROM_HOST_DEVICE inline Chord chord_of(const Stage& stage, const Ball& ball, const Flight& flight) {
    double duration = flight.until - flight.time;
    if (stage.wraps()) [[unlikely]]
        duration = time_in_box(stage, flight.position, flight.chord, duration);
    Cast cast = cast_of(stage, flight.position, flight.chord * duration, ball.radius);
    cast.radius = min(flight.guard, cast.radius);
    return {cast, flight.time, duration, ball.mask};
}

[[nodiscard]] CAROM_HOST_DEVICE inline Event collider_event(const Stage& stage, EventKind kind, const Ball& ball,
                                                            double time, const Tag& tag, const Vec3d& point,
                                                            const Vec3d& normal, double speed = 0, double impulse = 0) {
    return {stage.clock(time), kind, false, ball.id, tag.collider, tag.feature, point, normal, speed, impulse};
}

template <typename Log>
CAROM_DEVICE_CALL inline void log_crossings(const Stage& stage, const Ball& ball, const Flight& flight, double delay,
                                            const Vec3d& end, double end_time, Log& log) {
    const Vec3d move = end - flight.position;
    const Chord chord{{flight.position, move, stage.skin(flight.position)}, flight.time, delay, ball.mask};
    find_crossings(stage, chord, end, end_time, [&](double after, const Vec3d& normal, const Tag& tag) {
        const Vec3d point = flight.position + flight.chord * after;
        const Surface& sensor = stage.surfaces[tag.collider];
        const Vec3d surface = stage.surface_velocity(sensor, point, normal, flight.time + after);
        const double speed = dot(flight.velocity + flight.acceleration * after - surface, normal);
        log(collider_event(stage, EventKind::cross, ball, flight.time + after, tag, point, normal, speed));
        if (!sensor.counts) return;
        log(Load{speed < 0 ? Load::Kind::backward : Load::Kind::forward,
                 ball.slot,
                 tag,
                 stage.start + flight.time + after,
                 point,
                 {},
                 ball.mass * abs(speed)});
    });
}

/// Rounding decides on which side of a sensor on a periodic face a chord ends. So the path is taken to go on a hair
/// beyond the face, and to come in from a hair outside the opposite one, which is `jump` back along the axis.
template <typename Log>
CAROM_DEVICE_CALL inline void log_crossings_of_face(const Stage& stage, const Ball& ball, Flight flight, int axis,
                                                    double jump, Log& log) {
    const double hair = jump * 0x1p-44;
    Vec3d end = flight.position;
    end[axis] += hair;
    log_crossings(stage, ball, flight, 0, end, flight.time, log);

    end[axis] = flight.position[axis] - jump;
    flight.position[axis] = end[axis] - hair;
    log_crossings(stage, ball, flight, 0, end, flight.time, log);
}

/// Takes a particle that is leaving by a periodic face to the opposite one.
template <typename Log>
CAROM_HOST_DEVICE inline void wrap(const Stage& stage, const Ball& ball, Flight& flight, Log& log) {
    if (!stage.wraps() || flight.gait == Gait::gone) return;
    for (int axis = 0; axis < 3; ++axis) {
        const double period = stage.periodic[axis], at = flight.position[axis];
        const bool up = flight.chord[axis] > 0 && at >= period * (1 - 0x1p-48);
        const bool down = flight.chord[axis] < 0 && at <= period * 0x1p-48;
        if (period == 0 || !(up || down)) continue;
        const double jump = up ? period : -period;
        if (!stage.props.empty()) log_crossings_of_face(stage, ball, flight, axis, jump, log);
        flight.position[axis] = at - jump;
    }
}

/// Moves a particle along its chord to `position`, which it reaches at `time`, `delay` from now.
template <typename Log>
CAROM_HOST_DEVICE inline void advance(const Stage& stage, const Ball& ball, Flight& flight, double delay,
                                      const Vec3d& position, double time, Log& log) {
    if (!stage.props.empty()) log_crossings(stage, ball, flight, delay, position, time, log);
    flight.position = position;
    flight.velocity += flight.acceleration * delay;
    if (flight.gait == Gait::held) flight.spin += flight.spin_rate * delay;
    flight.time = time;
}

}  // namespace carom::engine
