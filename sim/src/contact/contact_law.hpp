#pragma once

#include "sim/src/contact/particle_state.hpp"

// What a contact does: the impulses of an impact, Coulomb friction, and when an approach is too slow to bounce.
// The scalar, SIMD, solver and CUDA paths all call these. `Real` is a double, or a register of doubles or floats.
// Normals point toward the ball.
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

/// Coulomb's law. It adds to an impulse what would stop the `slip`, given the effective `mass`, and keeps of the sum
/// what lies in the tangent plane, up to the `most` that the normal impulse allows.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> friction_impulse(const Vec3<Real>& so_far, const Vec3<Real>& slip,
                                                                   const Vec3<Real>& normal, Real mass, Real most) {
    return clamp_length(reject(so_far - slip * mass, normal), most);
}

/// The same for rolling friction, which resists turning about any axis.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> rolling_friction_impulse(const Vec3<Real>& so_far,
                                                                           const Vec3<Real>& turning, Real mass,
                                                                           Real most) {
    return clamp_length(so_far - turning * mass, most);
}

template <typename Real>
struct Impulse {
    Real normal;
    Vec3<Real> friction{};
};

/// What an impact does to one ball.
template <typename Real>
struct Rebound {
    Vec3<Real> velocity_change, spin;
    Real normal_impulse;
};

/// One ball in an impact.
template <typename Real>
struct ImpactBody {
    Real inverse_mass, radius;
    Vec3<Real> spin;

    /// How far a unit impulse across the normal changes the velocity of the point that touches.
    [[nodiscard]] constexpr Real inverse_tangent_mass() const {
        return inverse_mass * (Real(1) + spin_response_of(radius));
    }

    [[nodiscard]] CAROM_HOST_DEVICE inline Rebound<Real> rebound(const Impulse<Real>& impulse,
                                                                 const Vec3<Real>& normal) const {
        const Vec3<Real> change = (normal * impulse.normal + impulse.friction) * inverse_mass;
        const auto turns = radius > Real(0) && sum_norm(impulse.friction) > Real(0);
        if (!any(turns)) return {change, spin, impulse.normal};
        const Vec3<Real> turned = spin + cross(impulse.friction, normal) * (inverse_mass * spin_response / radius);
        return {change, select(turns, turned, spin), impulse.normal};
    }
};

/// The impulse of an impact on the first of one or two balls, by Newton's restitution and Coulomb's friction.
/// `velocity` is its centre's, relative to the other ball's centre or to the collider's surface.
template <typename Real, std::same_as<ImpactBody<Real>>... Bodies>
[[nodiscard]] CAROM_HOST_DEVICE inline Impulse<Real> impact_impulse(const Vec3<Real>& velocity,
                                                                    const Vec3<Real>& normal, Real restitution,
                                                                    Real friction, const Bodies&... bodies) {
    const Real push = (Real(1) + restitution) * -dot(velocity, normal) / (... + bodies.inverse_mass);
    if (!any(friction > Real(0))) return {push};
    const Vec3<Real> slip = touching_velocity(velocity, (... + (bodies.spin * bodies.radius)), normal);
    const Real tangent_mass = Real(1) / (... + bodies.inverse_tangent_mass());
    return {push, select(friction > Real(0), friction_impulse({}, slip, normal, tangent_mass, friction * push),
                         Vec3<Real>{})};
}

/// The same law for any two bodies. `velocity` is that of the first one's point of contact, relative to the other's,
/// and `mobility` turns an impulse into its change. Newton's restitution with friction can make energy there, and this
/// form cannot (Chatterjee and Ruina, "A new algebraic rigid-body collision law", 1998). For balls it is the one above.
[[nodiscard]] inline Vec3d impact_impulse(const Vec3d& velocity, const Vec3d& normal, double restitution,
                                          double friction, const Mat3d& mobility) {
    const double stopping = -dot(velocity, normal) / dot(normal, mobility * normal),
                 push = (1 + restitution) * stopping;
    if (friction == 0) return normal * push;
    // What it takes beyond that to stop the slip as well, and how much of it Coulomb's cone allows.
    const Vec3d sticking = solve(mobility, -velocity) - normal * stopping;
    const double excess = length(reject(sticking, normal)) - friction * dot(sticking, normal);
    return normal * push + sticking * (excess > friction * push ? friction * push / excess : 1);
}

/// The resting threshold: the approach speed up to which a contact lasts and does not bounce. It is tied to the `size`
/// of the contact, a radius, and not to the step.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real resting_speed(const Stage& stage, Real size, Real restitution) {
    const Real least = stage.fall_speed(size, tolerance::least_hop);
    Real inelastic(stage.rest_speed);
    if (stage.rest_speed < 0) {
        const Real rebound = least * sqrt(tolerance::slop / tolerance::least_hop);
        inelastic = min(rebound / max(restitution, Real(tolerance::least_restitution)),
                        Real(stage.gravity_size * tolerance::longest_rest_fall));
    }
    return select(restitution < Real(1), max(least, inelastic), least);
}

/// The radians a second at which a grain of this radius vibrates on the stiffest contact that it can have: once while
/// sound crosses four radii.
[[nodiscard]] constexpr double jam_frequency(double radius, double sound_speed = tolerance::least_sound_speed) {
    return (pi / 2) * sound_speed / radius;
}

}  // namespace carom::engine
