#pragma once

#include "sim/src/contact/collider_impact.hpp"

// Two particles in flight: when they touch, and what that does.
namespace carom::engine {

[[nodiscard]] constexpr Vec3d position_at(const Flight& flight, double time) {
    return flight.position + flight.chord * (time - flight.time);
}

/// The radius that sets a pair's tolerances: the smaller one, unless that is a point's.
template <typename Real>
[[nodiscard]] constexpr Real pair_size(Real a, Real b) {
    return select(min(a, b) > Real(0), min(a, b), a + b);
}

/// The approach speed up to which two particles stay together and do not bounce. Elastic ones stay only if one is
/// `carried`, and the other could not get clear of it within the stage.
[[nodiscard]] inline double resting_speed(const Stage& stage, const ContactLaw& law, const Vec3d& normal,
                                          bool carried) {
    const double unable_to_leave = carried ? abs(dot(stage.gravity, normal)) * stage.duration : 0;
    return max(law.restitution < 1 ? stage.rest_speed : 0, unable_to_leave);
}

/// Some direction for two particles whose centres coincide. One fixed axis would jam a crowd of them in a line.
[[nodiscard]] inline Vec3d parting_direction(const Stage& stage, ParticleId a, ParticleId b) {
    const Vec3d direction = Random(stage.seed, Stream::parting, std::min(a, b), std::max(a, b)).direction();
    return a < b ? direction : -direction;
}

/// One side of an encounter.
template <typename Log>
struct Party {
    const Ball& ball;
    Flight& flight;
    Log log;

    [[nodiscard]] bool bedded() const { return flight.gait == Gait::bedded; }
    /// How readily its chord gives way. A bedded particle's does not: its neighbours rely on it.
    [[nodiscard]] double give() const { return bedded() ? 0 : 1 / ball.mass; }

    void advance_to(const Stage& stage, double time) {
        if (flight.weighed) refund_loads(stage, ball, flight, time, log);
        advance(stage, ball, flight, time - flight.time, position_at(flight, time), time, log);
        ++flight.contacts;
    }

    /// Asks the colliders that carry it for a new chord.
    void recover(const Stage& stage) {
        if (flight.gait != Gait::held && flight.gait != Gait::asleep) return;
        flight.gait = Gait::held;
        settle(stage, ball, flight, log);
    }

    /// Hands a particle whose impacts have become too many over to the next solve. If it met the bed, it meanwhile
    /// heads for a place that will be free at the end of the stage, which `refuge(party, other)` finds.
    template <typename Refuge>
    void give_up(const Stage& stage, const Party& other, const Refuge& refuge) {
        if (flight.gait == Gait::gone || bedded() || (flight.crowding < tolerance::crowding && !flight.jammed()))
            return;
        const Margins margins(stage, ball, flight.position);
        flight.velocity += flight.acceleration * (flight.until - flight.time);
        flight.acceleration = flight.spin_rate = {};
        flight.until = stage.duration;
        flight.guard = margins.guard(flight.guard, margins.slack);
        flight.gait = Gait::bedded;
        if (!other.bedded()) return;
        flight.chord = (refuge(*this, other) - flight.position) / max(stage.duration - flight.time, stage.duration / 8);
    }
};

/// An impulse does not change a bedded particle's chord, and colliders may undo a held one's change. If the chords
/// still close, this stops them. Returns whether it had to.
template <typename Log>
inline bool part_chords(Party<Log>& a, Party<Log>& b, const Vec3d& normal, double noise) {
    const double closing = dot(b.flight.chord - a.flight.chord, normal);
    if (closing <= noise) return false;
    const double push = closing / (a.give() + b.give());
    a.flight.chord += normal * (push * a.give());
    b.flight.chord -= normal * (push * b.give());
    return true;
}

/// Takes two particles to the time at which they touch, and sets each on its next chord. `a` has the lower id.
template <typename Log, typename Refuge>
inline void collide(const Stage& stage, Party<Log> a, Party<Log> b, double time, const Refuge& refuge) {
    const double flown = time - min(a.flight.time, b.flight.time);
    a.advance_to(stage, time);
    b.advance_to(stage, time);
    const Vec3d offset = stage.nearest_image(a.flight.position - b.flight.position);
    const Vec3d normal = offset != Vec3d{} ? normalized(offset) : parting_direction(stage, a.ball.id, b.ball.id);

    const ContactLaw& law = stage.law(a.ball.material, b.ball.material);
    const Vec3d slip = touching_velocity(a.flight.velocity - b.flight.velocity,
                                         a.flight.spin * a.ball.radius + b.flight.spin * b.ball.radius, normal);
    const double approach = dot(b.flight.velocity - a.flight.velocity, normal);
    const double noise = tolerance::graze * (max_norm(a.flight.velocity) + max_norm(b.flight.velocity));
    const bool carried = a.flight.gait != Gait::free || b.flight.gait != Gait::free;
    const bool lasts = approach <= max(resting_speed(stage, law, normal, carried), noise);
    if (approach > 0) {
        const Mobility mobility = mobility_of(a.ball) + mobility_of(b.ball);
        const Impulse impulse =
            impact_impulse(approach, slip, normal, mobility, lasts ? 0 : law.restitution, law.friction);
        apply_impulse(stage, a.ball, a.flight, impulse, normal);
        apply_impulse(stage, b.ball, b.flight, {impulse.normal, -impulse.friction}, -normal);
        if (!lasts) {
            a.log(Event{stage.clock(time), EventKind::impact, true, a.ball.id, b.ball.id, no_feature,
                        a.flight.position - normal * a.ball.radius, normal, approach, impulse.normal});
        }
    }
    a.recover(stage);
    b.recover(stage);
    const bool blocked = part_chords(a, b, normal, noise);

    const double size = pair_size(a.ball.radius, b.ball.radius);
    const bool cramped = approach * flown < tolerance::pair_linger * size;
    const unsigned crowding = unsigned(blocked || lasts || (cramped && law.restitution < 1));
    for (Party<Log>* party : {&a, &b}) {
        Flight& flight = party->flight;
        flight.joins |= lasts || blocked;
        if (flight.crowding < tolerance::crowding) flight.crowding += crowding;
        if (flown <= tolerance::instant * stage.dt) count_stall(flight, law, approach * flown, size, true);
    }
    a.give_up(stage, b, refuge);
    b.give_up(stage, a, refuge);
}

}  // namespace carom::engine
