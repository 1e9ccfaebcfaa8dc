#pragma once

#include <bit>

#include "carom/sim/gas.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/contact/support.hpp"

// What becomes of a particle at the end of a chord.
namespace carom::engine {

/// Counts an impact against a particle's budget if it made no progress: the gap that it closed is next to nothing, or
/// small and closed in no time. Inelastic impacts die away anyway, so a small gap is enough for that.
constexpr void count_stall(ParticleState& state, const ContactLaw& law, double gap, double size, bool instant) {
    const bool inelastic = law.restitution < 1;
    const bool stalled = gap < (instant || inelastic ? tolerance::jam_gap : tolerance::touch) * size;
    if (stalled && !state.jammed()) state.stalled_impacts += inelastic ? tolerance::inelastic_stall : 1;
}

/// What a gap to a collider is measured against in `count_stall`. A point needs more than its skin.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real stall_size(const Stage& stage, const Vec3<Real>& point, Real radius) {
    return max(radius, stage.skin(point, radius) * 1e6);
}

/// Up to this approach speed, the error of a chord could change an impact's speed by more than an eighth.
[[nodiscard]] constexpr double hop_speed(const Stage& stage) { return stage.gravity_size * stage.duration; }

/// Whether a free particle's impact at a `point` of a static collider that is not `concave`, `delay` into its chord, is
/// so fast and so late that it is no hop, no lasting contact and no sign of a jam.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline auto is_simple_bounce(const Stage& stage, const Vec3<Real>& point,
                                                             const Vec3<Real>& velocity, Real approach, Real delay,
                                                             Real radius) {
    const Real slow = max(resting_speed(stage, radius, Real(0)), Real(hop_speed(stage)));
    return approach > max_norm(velocity) * (2 * tolerance::least_approach) + slow &&
           approach * delay >= stall_size(stage, point, radius) * tolerance::jam_gap;
}

/// The time `delay` after `time`. The end of a chord is met to the bit, and never passed.
template <typename Real>
[[nodiscard]] constexpr Real time_after(Real time, Real delay, Real until) {
    return select(delay == until - time, until, min(time + delay, until));
}

/// When a free particle that is at some `height` over a plane lands on it. At the latest, that is the stage's end.
[[nodiscard]] CAROM_HOST_DEVICE inline double landing_delay(const Stage& stage, const ParticleState& state,
                                                            const Vec3d& normal, double approach, double height) {
    const double left = stage.duration - state.time;
    const auto under = [&](double pull) {
        return pull > 0 ? min((sqrt(square(approach) + 2 * pull * height) - approach) / pull, left) : left;
    };
    double delay = under(-dot(state.acceleration, normal));
    // With drag, the mean acceleration depends on the delay itself.
    for (int round = 0; stage.drag > 0 && delay > 0 && round < 8; ++round) {
        const FreeFall fall = stage.fall(delay);
        delay = under(-dot(fall.initial_acceleration(state.velocity), normal) * (2 * fall.chord_time / delay));
    }
    return delay;
}

/// A chord lies below its parabola, so a particle whose chord meets a floor slowly is still in the air. This sets it on
/// a chord along the surface, to the place and the time at which the parabola lands. Hops shorter than a stage so get
/// their true times and speeds. Returns false if it has landed already.
[[nodiscard]] CAROM_DEVICE_CALL inline bool finish_hop(const Stage& stage, const Ball& ball, ParticleState& state,
                                                       const SurfaceProperties& surface, const Chord& chord,
                                                       const Vec3d& normal, double approach) {
    const double pull = -dot(state.acceleration, normal), left = state.until - state.time;
    if (pull <= 0) return false;
    const Margins margins(stage, ball, state.position);
    const Vec3d offset = state.chord_velocity * left - stage.fall(left).move(state.velocity);
    const double height = max(dot(offset, normal), 0.0);
    if (height + square(min(approach, 0.0)) / (2 * pull) <= margins.touch) return false;

    double until = time_after(state.time, landing_delay(stage, state, normal, approach, height), stage.duration);
    Vec3d carried;
    if (stage.moves(surface)) {
        const KinematicBody& body = stage.body_at(surface, state.position - normal * chord.cast.radius, state.time);
        const std::size_t segment = stage.segment_at(body, state.time);
        until = min(until, stage.end_of_segment(body, segment));
        const Vec3d own = stage.place(body, segment, state.time).to_body(state.position);
        carried = stage.place(body, segment, until).to_world(own) - state.position;
    }
    if (until - state.time <= tolerance::instant * stage.dt) return false;

    const FreeFall fall = stage.fall(until - state.time);
    const Vec3d move = offset + fall.move(state.velocity);
    state.chord_velocity = (move + normal * max(dot(carried - move, normal), 0.0)) / fall.duration;
    state.acceleration = fall.acceleration(state.velocity);
    state.until = until;
    state.sweep_radius = margins.sweep_radius(chord.cast.radius, margins.slack);
    return true;
}

/// The random numbers for one use at a particle's contact, which is the `contacts`th of the stage.
[[nodiscard]] CAROM_HOST_DEVICE inline Random contact_random(const Stage& stage, const Ball& ball,
                                                             std::uint32_t contacts, Stream stream) {
    return {stage.seed, stream, ball.id, std::bit_cast<std::uint64_t>(stage.start) + 0x9e3779b97f4a7c15 * contacts};
}

[[nodiscard]] CAROM_HOST_DEVICE inline bool absorbs(const Stage& stage, const Ball& ball, std::uint32_t contacts,
                                                    const SurfaceProperties& surface) {
    return surface.response == Response::absorb ||
           (surface.sticking > 0 &&
            contact_random(stage, ball, contacts, Stream::sticking).uniform() < surface.sticking);
}

/// If a collider is diffuse and chance says so, the change of the `relative` velocity that the cosine law makes.
[[nodiscard]] CAROM_HOST_DEVICE inline std::optional<Vec3d> diffuse_change(const Stage& stage, const Ball& ball,
                                                                           std::uint32_t contacts,
                                                                           const SurfaceProperties& surface,
                                                                           const Vec3d& normal, const Vec3d& relative) {
    if (surface.diffuse == 0) return std::nullopt;
    Random random = contact_random(stage, ball, contacts, Stream::diffuse);
    if (surface.diffuse < 1 && random.uniform() >= surface.diffuse) return std::nullopt;
    const Vec3d direction = random.cosine_direction(normal);
    const double speed =
        surface.temperature > 0
            ? random.effusion_speed() * thermal_speed(surface.temperature, stage.molar_masses[ball.material])
            : length(relative);
    return direction * speed - relative;
}

/// What a collider does to a particle that strikes it with the `relative` velocity and is not absorbed.
[[nodiscard]] CAROM_HOST_DEVICE inline Rebound<double> bounce_off_collider(const Stage& stage, const Ball& ball,
                                                                           std::uint32_t contacts,
                                                                           const SurfaceProperties& surface,
                                                                           const ContactLaw& law, const Vec3d& normal,
                                                                           const Vec3d& relative, const Vec3d& spin) {
    if (const std::optional<Vec3d> change = diffuse_change(stage, ball, contacts, surface, normal, relative))
        return {*change, spin, ball.mass * dot(*change, normal)};
    const ImpactBody<double> body{1 / ball.mass, ball.radius, spin};
    return body.rebound(impact_impulse(relative, normal, law.restitution, law.friction, body), normal);
}

CAROM_HOST_DEVICE inline void apply_rebound(const Stage& stage, const Rebound<double>& rebound, ParticleState& state) {
    state.spin = rebound.spin;
    add_velocity(stage, state, rebound.velocity_change);
}

/// Removes a particle that touches a collider at `point`, with the `relative` velocity.
template <typename Log>
CAROM_HOST_DEVICE inline void absorb(const Stage& stage, const Ball& ball, ParticleState& state, const Tag& tag,
                                     const Vec3d& point, const Vec3d& normal, const Vec3d& relative, Log& log) {
    state.motion = MotionState::gone;
    if (stage.surfaces[tag.collider].counts) {
        const Load load =
            absorption_load(tag, point, normal, ball, relative, state.spin * ball.radius, stage.start + state.time);
        log(for_tally(stage, load, normal, state.time));
    }
    const double approach = -dot(relative, normal);
    log(collider_event(stage, EventKind::absorb, ball, state.time, tag, point, normal, approach, ball.mass * approach));
}

template <typename Log>
CAROM_HOST_DEVICE inline void resolve_collider_contact(const Stage& stage, const Ball& ball, ParticleState& state,
                                                       const Chord& chord, const Stop& stop, Log& log) {
    const SurfaceProperties& surface = stage.surfaces[stop.tag.collider];
    const Vec3d point = state.position - stop.normal * chord.cast.radius;
    const Vec3d surface_velocity = stage.surface_velocity(surface, point, stop.normal, state.time);
    const Vec3d relative = state.velocity - surface_velocity;
    const double approach = -dot(relative, stop.normal);
    const Margins margins(stage, ball, state.position);
    const bool squeezed = state.sweep_radius < margins.radius - 2 * margins.touch;
    const bool made_progress = stop.delay > stage.progress_time();
    const bool may_hop =
        state.motion == MotionState::free && !surface.concave && !state.on_curve && !squeezed && !state.jammed();
    if (may_hop && approach <= hop_speed(stage) &&
        finish_hop(stage, ball, state, surface, chord, stop.normal, approach)) {
        state.stalled_contacts = made_progress ? 0 : state.stalled_contacts + 1;
        return;
    }

    if (absorbs(stage, ball, state.contacts, surface))
        return absorb(stage, ball, state, stop.tag, point, stop.normal, relative, log);

    const ContactLaw& law = stage.law(ball.material, surface.material);
    if (state.motion == MotionState::in_island || squeezed || state.jammed() ||
        approach <= lasting_speed(stage, ball, state, surface, law, surface_velocity)) {
        state.stalled_contacts = made_progress ? 0 : state.stalled_contacts + 1;
        return solve_supports(stage, ball, state, log);
    }

    // A fast point in a fine channel is not stuck, unless the channel is closing on it.
    const bool instant = stop.delay <= tolerance::instant * stage.dt;
    const double gap = instant && stage.moves(surface) ? 0 : approach * stop.delay;
    count_stall(state, law, gap, stall_size(stage, point, ball.radius), instant);
    const Vec3d rim = state.spin * ball.radius;
    const Rebound rebound =
        bounce_off_collider(stage, ball, state.contacts, surface, law, stop.normal, relative, state.spin);
    apply_rebound(stage, rebound, state);
    state.on_curve = false;
    log(collider_event(stage, EventKind::impact, ball, state.time, stop.tag, point, stop.normal, approach,
                       rebound.normal_impulse));
    if (surface.measures_load) {
        const Load load =
            impact_load(stop.tag, point, stop.normal, ball.mass, relative, rim, state.velocity - surface_velocity);
        log(for_tally(stage, load, stop.normal, state.time));
    }
    if (state.motion != MotionState::free) solve_supports(stage, ball, state, log);
}

/// When a chord's stop is reached.
[[nodiscard]] constexpr double time_of(const ParticleState& state, const Stop& stop) {
    return time_after(state.time, stop.delay, state.until);
}

/// Takes a particle to the stop of its chord, and sets it on the next.
template <typename Log>
CAROM_HOST_DEVICE inline void finish_chord(const Stage& stage, const Ball& ball, ParticleState& state,
                                           const Chord& chord, const Stop& stop, Log& log) {
    if (state.loads_reported && (stop.hit || stop.retry > 0))
        take_back_loads(stage, ball, state, time_of(state, stop), log);
    advance(stage, ball, state, stop.delay, stop.position, time_of(state, stop), log);
    ++state.contacts;
    if (stop.retry > 0) return solve_supports(stage, ball, state, log, state.time + stop.retry);
    if (!stop.hit && stop.delay > stage.progress_time()) state.stalled_contacts = 0;
    if (stop.hit) {
        resolve_collider_contact(stage, ball, state, chord, stop, log);
    } else if (state.motion == MotionState::free && state.time == state.until) {
        state.stalled_impacts = state.stalled_contacts = 0;  // A whole hop is progress.
    }
    if (state.time == state.until && !state.done(stage)) solve_supports(stage, ball, state, log);
    wrap(stage, ball, state, log);
}

/// Takes a particle from chord to chord until the stage ends, it is gone, it has made too many contacts, or `stops()`.
template <typename Log, typename Stops = std::false_type>
CAROM_HOST_DEVICE inline void advance_to_end(const Stage& stage, const Ball& ball, ParticleState& state, Log& log,
                                             const Stops& stops = {}) {
    while (!state.done(stage) && state.contacts <= limits::events_per_step && !stops()) {
        const Chord chord = chord_of(stage, ball, state);
        finish_chord(stage, ball, state, chord, first_stop(stage, chord), log);
    }
}

}  // namespace carom::engine
