#pragma once

#include "sim/src/contact/collider_impact.hpp"

// Two particles in flight: when they touch, and what that does.
namespace carom::engine {

[[nodiscard]] constexpr Vec3d position_at(const ParticleState& state, double time) {
    return state.position + state.chord_velocity * (time - state.time);
}

/// The radius that sets a pair's tolerances: the smaller one, unless that is a point's.
template <typename Real>
[[nodiscard]] constexpr Real pair_size(Real a, Real b) {
    return select(min(a, b) > Real(0), min(a, b), a + b);
}

/// The longest time for which one solve of the lasting contacts holds, among grains of this radius that move past each
/// other at this speed.
[[nodiscard]] inline double longest_stage(double gravity, double radius, double speed) {
    return min(sqrt(tolerance::sag * radius / gravity), tolerance::shear * radius / speed);
}

/// Some direction for two particles whose centres coincide. One fixed axis would jam a crowd of them in a line.
[[nodiscard]] inline Vec3d parting_direction(const Stage& stage, ParticleId a, ParticleId b) {
    const Vec3d direction = Random(stage.seed, Stream::parting, std::min(a, b), std::max(a, b)).direction();
    return a < b ? direction : -direction;
}

/// Finds a way out for a particle in flight that the particles of an island close in on.
class Depenetrator {
public:
    /// A place that the `pusher`, the rest of the island and the colliders will leave free at the end of the stage, as
    /// far as there is one.
    [[nodiscard]] virtual Vec3d free_place(const Stage& stage, const Ball& ball, const ParticleState& state,
                                           const Ball& pusher, const ParticleState& pusher_state) const = 0;

protected:
    ~Depenetrator() = default;
};

/// One of the two particles in an impact.
template <typename Log>
struct PairSide {
    const Ball& ball;
    ParticleState& state;
    Log log;

    [[nodiscard]] bool in_island() const { return state.motion == MotionState::in_island; }
    /// A chord in an island does not yield, since its neighbours rely on it.
    [[nodiscard]] double chord_inverse_mass() const { return in_island() ? 0 : 1 / ball.mass; }

    void advance_to(const Stage& stage, double time) {
        if (state.loads_reported) take_back_loads(stage, ball, state, time, log);
        Vec3d position = position_at(state, time);
        if (!stage.motion_segments.empty())
            position = clear_of_moving_bodies(stage, chord_of(stage, ball, state), time - state.time, position);
        advance(stage, ball, state, time - state.time, position, time, log);
        ++state.contacts;
        if (state.motion == MotionState::asleep && state.joins_island) state.motion = MotionState::in_island;
    }

    /// Asks the colliders that carry it for a new chord.
    void renew_support(const Stage& stage) {
        if (state.motion != MotionState::supported && state.motion != MotionState::asleep) return;
        state.motion = MotionState::supported;
        solve_supports(stage, ball, state, log);
    }

    /// Hands it over to the next solve. Until then it keeps to its chord.
    void join_island(const Stage& stage) {
        const Margins margins(stage, ball, state.position);
        state.velocity = velocity_after(stage, state, state.until - state.time);
        state.acceleration = state.spin_rate = {};
        state.until = stage.duration;
        state.sweep_radius = margins.sweep_radius(state.sweep_radius, margins.slack);
        state.motion = MotionState::in_island;
        state.joins_island = true;
    }

    /// Hands a particle whose impacts have become too many over to the next solve. If it met an island, it meanwhile
    /// heads for a place that will be free at the end of the stage.
    void hand_to_solver(const Stage& stage, const PairSide& other, const Depenetrator& depenetrator) {
        if (state.motion == MotionState::gone || in_island() ||
            (state.collapse_impacts < tolerance::collapse_impacts && !state.jammed()))
            return;
        join_island(stage);
        if (!other.in_island()) return;
        const Vec3d place = depenetrator.free_place(stage, ball, state, other.ball, other.state);
        state.chord_velocity = (place - state.position) / max(stage.duration - state.time, stage.duration / 8);
    }
};

/// An impulse does not change a chord in an island, and colliders may undo a supported particle's change. If the chords
/// still close, this stops them. Returns whether it had to.
template <typename Log>
inline bool separate_chords(PairSide<Log>& a, PairSide<Log>& b, const Vec3d& normal, double noise) {
    const double closing = dot(b.state.chord_velocity - a.state.chord_velocity, normal);
    if (closing <= noise) return false;
    if (a.in_island() && b.in_island()) return true;
    const double push = closing / (a.chord_inverse_mass() + b.chord_inverse_mass());
    a.state.chord_velocity += normal * (push * a.chord_inverse_mass());
    b.state.chord_velocity -= normal * (push * b.chord_inverse_mass());
    return true;
}

/// Takes two particles to the time at which they touch, and sets each on its next chord. `a` has the lower id.
/// If impacts cannot describe their contact, returns how soon the contact solver must take it, and otherwise infinity.
template <typename Log>
[[nodiscard]] inline double collide(const Stage& stage, PairSide<Log> a, PairSide<Log> b, double time,
                                    const Depenetrator& depenetrator) {
    const double flown = time - min(a.state.time, b.state.time);
    a.advance_to(stage, time);
    b.advance_to(stage, time);
    const Vec3d offset = stage.nearest_image(a.state.position - b.state.position);
    const Vec3d normal = offset != Vec3d{} ? normalized(offset) : parting_direction(stage, a.ball.id, b.ball.id);

    const ContactLaw& law = stage.law(a.ball.material, b.ball.material);
    const double approach = dot(b.state.velocity - a.state.velocity, normal);
    const double noise = tolerance::least_approach * (max_norm(a.state.velocity) + max_norm(b.state.velocity));
    const double size = pair_size(a.ball.radius, b.ball.radius);
    const double speed = length(a.state.velocity - b.state.velocity);
    const double mass_ratio = a.in_island() ? b.ball.mass / a.ball.mass : b.in_island() ? a.ball.mass / b.ball.mass : 1;
    const bool lasts = approach <= max(resting_speed(stage, size, law.restitution), noise);
    if (approach > 0) {
        const ImpactBody<double> one{1 / a.ball.mass, a.ball.radius, a.state.spin},
            two{1 / b.ball.mass, b.ball.radius, b.state.spin};
        const Impulse impulse = impact_impulse(a.state.velocity - b.state.velocity, normal, lasts ? 0 : law.restitution,
                                               law.friction, one, two);
        apply_rebound(stage, one.rebound(impulse, normal), a.state);
        apply_rebound(stage, two.rebound({impulse.normal, -impulse.friction}, -normal), b.state);
        const Vec3d point = a.state.position - normal * a.ball.radius;
        if (!lasts)
            a.log(pair_event(stage, EventKind::impact, time, a.ball.id, b.ball.id, point, normal, approach,
                             impulse.normal));
    }

    a.renew_support(stage);
    b.renew_support(stage);
    const bool blocked = separate_chords(a, b, normal, noise);
    const bool is_tight = approach * flown < tolerance::pair_breaking_gap * size;
    const bool collapsing = blocked || lasts || (is_tight && law.restitution < 1);
    for (PairSide<Log>* side : {&a, &b}) {
        ParticleState& state = side->state;
        state.joins_island |= lasts || blocked;
        if (state.collapse_impacts < tolerance::collapse_impacts) state.collapse_impacts += unsigned(collapsing);
        if (flown <= tolerance::instant * stage.dt) count_stall(state, law, approach * flown, size, true);
    }
    const bool had_island = a.in_island() || b.in_island();
    a.hand_to_solver(stage, b, depenetrator);
    b.hand_to_solver(stage, a, depenetrator);
    const bool handed_over = had_island ? a.in_island() && b.in_island() : a.in_island() || b.in_island();
    if (!blocked && !handed_over) return infinity;
    // A chord that does not yield is the more wrong, the heavier what it stops.
    return longest_stage(stage.gravity_size, size, speed * clamp(mass_ratio, 1.0, 1 / tolerance::sag));
}

}  // namespace carom::engine
