#pragma once

#include "sim/src/contact/particle_state.hpp"

// The laws of a rigid contact. Normals point toward the ball.
namespace carom::engine {

/// m r^2 / I of a solid ball: how much more a sideways push moves its surface by spin than it moves its centre.
inline constexpr double spin_response = 2.5;

template <typename Real>
[[nodiscard]] constexpr Real spin_response_of(Real radius) {
    return select(radius > Real(0), Real(spin_response), Real(0));
}

/// The velocity of the point of a ball that touches. `rim` is its spin times its radius.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> touching_velocity(const Vec3<Real>& velocity, const Vec3<Real>& rim,
                                                     const Vec3<Real>& normal) {
    return velocity + cross(normal, rim);
}

/// Coulomb's law: the impulse that would stop the slip, shortened to what the load allows.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> limited(const Vec3<Real>& wanted, Real most) {
    const Real size = length(wanted);
    return wanted * select(size > most, most / size, Real(1));
}

/// How far a unit impulse changes the velocity of a contact, along the normal and across it.
template <typename Real>
struct Mobility {
    Real normal, tangent;

    [[nodiscard]] static constexpr Mobility of(Real mass, Real radius) {
        const Real per_mass = Real(1) / mass;
        return {per_mass, per_mass * (Real(1) + spin_response_of(radius))};
    }
    [[nodiscard]] constexpr Mobility operator+(const Mobility& other) const {
        return {normal + other.normal, tangent + other.tangent};
    }
};

template <typename Real>
struct Impulse {
    Real normal;
    Vec3<Real> friction{};

    [[nodiscard]] constexpr Vec3<Real> velocity_change(const Vec3<Real>& direction, const Mobility<Real>& own) const {
        return (direction * normal + friction) * own.normal;
    }
    [[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> spin_after(const Vec3<Real>& spin, const Vec3<Real>& direction,
                                                                 const Mobility<Real>& own, Real radius) const {
        const auto turns = radius > Real(0) && sum_norm(friction) > Real(0);
        if (!any(turns)) return spin;
        return select(turns, spin + cross(friction, direction) * (own.normal * spin_response / radius), spin);
    }
};

/// `slip` is the relative velocity of the touching points.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Impulse<Real> impact_impulse(Real approach, const Vec3<Real>& slip,
                                                                    const Vec3<Real>& normal,
                                                                    const Mobility<Real>& mobility, Real restitution,
                                                                    Real friction) {
    const Real push = (Real(1) + restitution) * approach / mobility.normal;
    if (!any(friction > Real(0))) return {push};
    const Vec3<Real> grip = limited(reject(slip, normal) * (Real(-1) / mobility.tangent), friction * push);
    return {push, select(friction > Real(0), grip, Vec3<Real>{})};
}

/// Changes a particle's velocity. A free one's chord changes by as much, so that it ends the stage exactly where a
/// parabola with this kick in it would.
CAROM_HOST_DEVICE inline void kick(const Stage& stage, Flight& flight, const Vec3d& change) {
    flight.velocity += change;
    if (flight.gait != Gait::free) return;
    flight.chord += change;
    if (stage.drag > 0) launch(stage, flight);
}

[[nodiscard]] constexpr Mobility<double> mobility_of(const Ball& ball) {
    return Mobility<double>::of(ball.mass, ball.radius);
}

CAROM_HOST_DEVICE inline void apply_impulse(const Stage& stage, const Ball& ball, Flight& flight,
                                            const Impulse<double>& impulse, const Vec3d& normal) {
    const Mobility own = mobility_of(ball);
    flight.spin = impulse.spin_after(flight.spin, normal, own, ball.radius);
    kick(stage, flight, impulse.velocity_change(normal, own));
}

/// The approach speed up to which a particle stays on a collider and does not bounce. An elastic one stays only if it
/// could not leave the surface within the stage.
[[nodiscard]] CAROM_HOST_DEVICE inline double resting_speed(const Stage& stage, const Surface& surface,
                                                            const ContactLaw& law, const Vec3d& normal,
                                                            const Vec3d& velocity, const Vec3d& surface_velocity) {
    const double unable_to_leave = max(-dot(stage.gravity, normal), 0.0) * stage.duration / 2;
    const double noise = (surface.concave ? tolerance::skim : tolerance::graze) * max_norm(velocity) +
                         tolerance::skim * max_norm(surface_velocity);
    return max(max(law.restitution < 1 ? stage.rest_speed : 0, unable_to_leave), noise);
}

}  // namespace carom::engine
