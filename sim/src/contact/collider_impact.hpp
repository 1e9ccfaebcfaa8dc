#pragma once

#include <bit>

#include "carom/sim/gas.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/contact/support.hpp"

// What becomes of a particle at the end of a chord.
namespace carom::engine {

/// Counts an impact against a particle's budget if it made no headway: the gap that it closed is next to nothing, or
/// small and closed in no time. An inelastic rattle dies away anyway, so a small gap is enough for that.
constexpr void count_stall(Flight& flight, const ContactLaw& law, double gap, double size, bool instant) {
    const bool inelastic = law.restitution < 1;
    const bool stalled = gap < (instant || inelastic ? tolerance::rattle : tolerance::touch) * size;
    if (stalled && !flight.jammed()) flight.stalls += inelastic ? tolerance::inelastic_stall : 1;
}

/// What a gap to a collider is measured against in `count_stall`. A point needs more than its skin.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real stall_size(const Stage& stage, const Vec3<Real>& point, Real radius) {
    return max(radius, stage.skin(point) * 1e6);
}

/// Whether a free particle's impact on a fixed collider that is not `concave`, `delay` into its chord, is so fast
/// and so late that it is neither a lasting contact nor a sign of a jam. `size` is its `stall_size`.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline auto is_brisk(const Stage& stage, const Vec3<Real>& velocity, Real approach,
                                                     Real delay, Real size) {
    const double slow = max(stage.rest_speed, sum_norm(stage.gravity) * stage.duration);
    return approach > max_norm(velocity) * (2 * tolerance::graze) + slow &&
           approach * delay >= size * tolerance::rattle;
}

/// The chance of one use at a particle's contact, which is the `contacts`th of the stage.
[[nodiscard]] CAROM_HOST_DEVICE inline Random chance(const Stage& stage, const Ball& ball, std::uint32_t contacts,
                                                     Stream stream) {
    return {stage.seed, stream, ball.id, std::bit_cast<std::uint64_t>(stage.start) + 0x9e3779b97f4a7c15 * contacts};
}

[[nodiscard]] CAROM_HOST_DEVICE inline bool absorbs(const Stage& stage, const Ball& ball, std::uint32_t contacts,
                                                    const Surface& surface) {
    return surface.response == Response::absorb ||
           (surface.sticking > 0 && chance(stage, ball, contacts, Stream::sticking).uniform() < surface.sticking);
}

/// The change of velocity that sends a particle off by the cosine law, if the surface and chance say so.
[[nodiscard]] CAROM_HOST_DEVICE inline std::optional<Vec3d> scatter(const Stage& stage, const Ball& ball,
                                                                    std::uint32_t contacts, const Surface& surface,
                                                                    const Vec3d& normal, const Vec3d& relative) {
    if (surface.diffuse == 0) return std::nullopt;
    Random random = chance(stage, ball, contacts, Stream::diffuse);
    if (surface.diffuse < 1 && random.uniform() >= surface.diffuse) return std::nullopt;
    const Vec3d direction = random.cosine_direction(normal);
    const double speed =
        surface.temperature > 0
            ? random.effusion_speed() * thermal_speed(surface.temperature, stage.molar_masses[ball.material])
            : length(relative);
    return direction * speed - relative;
}

/// Bounces a particle off a collider, and returns the normal impulse.
CAROM_HOST_DEVICE inline double bounce(const Stage& stage, const Ball& ball, Flight& flight, const Surface& surface,
                                       const ContactLaw& law, const Vec3d& normal, const Vec3d& relative) {
    if (const std::optional<Vec3d> change = scatter(stage, ball, flight.contacts, surface, normal, relative)) {
        kick(stage, flight, *change);
        return ball.mass * dot(*change, normal);
    }

    const Vec3d slip = touching_velocity(relative, flight.spin * ball.radius, normal);
    const Impulse impulse =
        impact_impulse(-dot(relative, normal), slip, normal, mobility_of(ball), law.restitution, law.friction);
    apply_impulse(stage, ball, flight, impulse, normal);
    return impulse.normal;
}

template <typename Log>
CAROM_HOST_DEVICE inline void meet_collider(const Stage& stage, const Ball& ball, Flight& flight, const Chord& chord,
                                            const Stop& stop, Log& log) {
    const Surface& surface = stage.surfaces[stop.tag.collider];
    const Vec3d point = flight.position - stop.normal * chord.cast.radius;
    const Vec3d surface_velocity = stage.surface_velocity(surface, point, stop.normal, flight.time);
    const Vec3d relative = flight.velocity - surface_velocity;
    const double approach = -dot(relative, stop.normal);
    const auto report = [&](EventKind kind, double impulse) {
        log(collider_event(stage, kind, ball, flight.time, stop.tag, point, stop.normal, approach, impulse));
    };
    if (absorbs(stage, ball, flight.contacts, surface)) {
        flight.gait = Gait::gone;
        if (surface.counts) {
            Load load = strike_load(stop.tag, point, stop.normal, ball.mass, relative, {});
            load.kind = Load::Kind::absorb, load.slot = ball.slot, load.time = stage.start + flight.time;
            log(load);
        }
        return report(EventKind::absorb, ball.mass * approach);
    }

    const ContactLaw& law = stage.law(ball.material, surface.material);
    const Margins margins(stage, ball, flight.position);
    const bool squeezed = flight.guard < margins.radius - 2 * margins.touch;
    if (flight.gait == Gait::bedded || squeezed || flight.jammed() ||
        approach <= resting_speed(stage, surface, law, stop.normal, flight.velocity, surface_velocity)) {
        flight.stuck = stop.delay > tolerance::headway * stage.dt ? 0 : flight.stuck + 1;
        return settle(stage, ball, flight, log);
    }

    // A fast point in a fine channel is not stuck, unless the channel is closing on it.
    const bool instant = stop.delay <= tolerance::instant * stage.dt;
    const double gap = instant && stage.moves(surface) ? 0 : approach * stop.delay;
    count_stall(flight, law, gap, stall_size(stage, point, ball.radius), instant);
    report(EventKind::impact, bounce(stage, ball, flight, surface, law, stop.normal, relative));
    if (surface.weighs)
        log(strike_load(stop.tag, point, stop.normal, ball.mass, relative, flight.velocity - surface_velocity));
    if (flight.gait != Gait::free) settle(stage, ball, flight, log);
}

/// The time `delay` after `time`. The end of a chord is met to the bit, and never passed.
template <typename Real>
[[nodiscard]] constexpr Real time_after(Real time, Real delay, Real until) {
    return select(delay == until - time, until, min(time + delay, until));
}

/// When a chord's stop is reached.
[[nodiscard]] constexpr double time_of(const Flight& flight, const Stop& stop) {
    return time_after(flight.time, stop.delay, flight.until);
}

/// Takes a particle to the stop of its chord, and sets it on the next.
template <typename Log>
CAROM_HOST_DEVICE inline void land(const Stage& stage, const Ball& ball, Flight& flight, const Chord& chord,
                                   const Stop& stop, Log& log) {
    if (flight.weighed && stop.hit) refund_loads(stage, ball, flight, time_of(flight, stop), log);
    advance(stage, ball, flight, stop.delay, stop.position, time_of(flight, stop), log);
    ++flight.contacts;
    if (stop.hit) meet_collider(stage, ball, flight, chord, stop, log);
    if (flight.time == flight.until && !flight.done(stage)) settle(stage, ball, flight, log);
    wrap(stage, ball, flight, log);
}

/// Takes a particle from chord to chord until the stage ends, it is gone, it has made too many contacts, or `stops()`.
template <typename Log, typename Stops = std::false_type>
CAROM_HOST_DEVICE inline void fly_on(const Stage& stage, const Ball& ball, Flight& flight, Log& log,
                                     const Stops& stops = {}) {
    while (!flight.done(stage) && flight.contacts <= limits::events_per_step && !stops()) {
        const Chord chord = chord_of(stage, ball, flight);
        land(stage, ball, flight, chord, first_stop(stage, chord), log);
    }
}

}  // namespace carom::engine
