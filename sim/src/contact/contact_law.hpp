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

/// Coulomb's law, for sliding and for rolling. It adds to an impulse what would stop the `slip`, given the effective
/// `mass`, and shortens the sum to the `most` that the normal impulse allows.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> friction_impulse(const Vec3<Real>& so_far, const Vec3<Real>& slip,
                                                                   Real mass, Real most) {
    return clamp_length(so_far - slip * mass, most);
}

/// The same at a contact whose normal has turned since the impulse `so_far`. It rounds differently.
template <typename Real>
[[nodiscard]] inline Vec3<Real> turning_friction_impulse(const Vec3<Real>& so_far, const Vec3<Real>& slip,
                                                         const Vec3<Real>& normal, Real mass, Real most) {
    return clamp_length(reject(so_far - slip * mass, normal), most);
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
    const Vec3<Real> slip = reject(touching_velocity(velocity, (... + (bodies.spin * bodies.radius)), normal), normal);
    const Real tangent_mass = Real(1) / (... + bodies.inverse_tangent_mass());
    return {push, select(friction > Real(0), friction_impulse({}, slip, tangent_mass, friction * push), Vec3<Real>{})};
}

// The resting threshold: the approach speed up to which a contact lasts and does not bounce. Its two forms differ.

/// On a collider. An elastic particle stays only if it could not leave the surface within the stage.
[[nodiscard]] CAROM_HOST_DEVICE inline double resting_speed(const Stage& stage, const SurfaceProperties& surface,
                                                            const ContactLaw& law, const Vec3d& normal,
                                                            const Vec3d& velocity, const Vec3d& surface_velocity) {
    const double unable_to_leave = max(-dot(stage.gravity, normal), 0.0) * stage.duration / 2;
    const double noise = (surface.concave ? tolerance::skim : tolerance::graze) * max_norm(velocity) +
                         tolerance::skim * max_norm(surface_velocity);
    return max(max(law.restitution < 1 ? stage.rest_speed : 0, unable_to_leave), noise);
}

/// Between particles, and in the contact solver. Elastic ones stay only if one is `supported`, and the other could not
/// get clear of it within the stage.
[[nodiscard]] inline double resting_speed(const Stage& stage, const ContactLaw& law, const Vec3d& normal,
                                          bool supported) {
    const double unable_to_leave = supported ? abs(dot(stage.gravity, normal)) * stage.duration : 0;
    return max(law.restitution < 1 ? stage.rest_speed : 0, unable_to_leave);
}

}  // namespace carom::engine
