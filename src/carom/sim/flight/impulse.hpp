#pragma once

#include "carom/sim/flight/flight.hpp"

// The laws of a rigid contact. Normals point toward the ball.
namespace carom::engine {

/// m r^2 / I of a solid ball: how much more a sideways push moves its surface by spin than it moves its centre.
inline constexpr double spin_response = 2.5;

[[nodiscard]] constexpr double spin_response_of(const Ball& ball) { return ball.radius > 0 ? spin_response : 0; }

/// The velocity of the point of a ball that touches. `rim` is its spin times its radius.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> touching_velocity(const Vec3<Real>& velocity, const Vec3<Real>& rim,
                                                     const Vec3<Real>& normal) {
    return velocity + cross(normal, rim);
}

/// Coulomb's law: the impulse that would stop the slip, shortened to what the load allows.
template <typename Real>
[[nodiscard]] inline Vec3<Real> limited(const Vec3<Real>& wanted, Real most) {
    const Real size = length(wanted);
    return wanted * select(size > most, most / size, Real(1));
}

/// How far a unit impulse changes the velocity of a contact, along the normal and across it.
struct Mobility {
    double normal = 0, tangent = 0;

    constexpr void add(const Ball& ball) {
        normal += 1 / ball.mass;
        tangent += (1 + spin_response_of(ball)) / ball.mass;
    }
};

struct Impulse {
    double normal = 0;
    Vec3d friction;
};

/// `slip` is the relative velocity of the touching points.
[[nodiscard]] inline Impulse impact_impulse(const Vec3d& slip, const Vec3d& normal, const Mobility& mobility,
                                            double restitution, double friction) {
    const double push = -(1 + restitution) * dot(slip, normal) / mobility.normal;
    if (friction == 0) return {push, {}};
    return {push, limited(reject(slip, normal) * (-1 / mobility.tangent), friction * push)};
}

/// Changes a particle's velocity. A free one's chord changes by as much, so that it ends the stage exactly where a
/// parabola with this kick in it would.
inline void kick(const Stage& stage, Flight& flight, const Vec3d& change) {
    flight.velocity += change;
    if (flight.gait != Gait::free) return;
    flight.chord += change;
    if (stage.drag > 0) launch(stage, flight);
}

inline void apply_impulse(const Stage& stage, const Ball& ball, Flight& flight, const Impulse& impulse,
                          const Vec3d& normal) {
    kick(stage, flight, (normal * impulse.normal + impulse.friction) * (1 / ball.mass));
    if (ball.radius > 0) flight.spin += cross(impulse.friction, normal) * (spin_response / (ball.mass * ball.radius));
}

/// The approach speed up to which a particle stays on a collider and does not bounce. An elastic one stays only if it
/// could not leave the surface within the stage.
[[nodiscard]] inline double resting_speed(const Stage& stage, const Surface& surface, const ContactLaw& law,
                                          const Vec3d& normal, const Vec3d& velocity, const Vec3d& surface_velocity) {
    const double unable_to_leave = max(-dot(stage.gravity, normal), 0.0) * stage.duration / 2;
    const double noise = (surface.concave ? tolerance::skim : tolerance::graze) * max_norm(velocity) +
                         tolerance::skim * max_norm(surface_velocity);
    return max(max(law.restitution < 1 ? stage.rest_speed : 0, unable_to_leave), noise);
}

}  // namespace carom::engine
