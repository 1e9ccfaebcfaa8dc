#pragma once

#include "sim/src/contact/collider_impact.hpp"

// Impacts that involve a clump or a joint. A push along the normal may then move the point of contact sideways too, so
// a matrix takes the place of the masses. Flight and the contact solver both call these.
namespace carom::engine {

/// A particle of any shape in an impact. An arm leads from its centre of mass to a point of contact.
struct RigidBody {
    double inverse_mass = 0;
    Mat3d inverse_inertia;  ///< In the world's axes.
    Vec3d velocity, spin;

    [[nodiscard]] static RigidBody of_ball(double mass, double radius, const Vec3d& velocity, const Vec3d& spin) {
        return {1 / mass, Mat3d{} * (radius > 0 ? spin_response / (mass * square(radius)) : 0), velocity, spin};
    }

    [[nodiscard]] Vec3d velocity_at(const Vec3d& arm) const { return velocity + cross(spin, arm); }

    /// From an impulse at a point to the change of that point's velocity.
    [[nodiscard]] Mat3d mobility_at(const Vec3d& arm) const {
        Mat3d mobility;
        for (Vec3d& column : mobility.columns)
            column = column * inverse_mass + cross(inverse_inertia * cross(arm, column), arm);
        return mobility;
    }

    void apply(const Vec3d& impulse, const Vec3d& arm) {
        velocity += impulse * inverse_mass;
        spin += inverse_inertia * cross(arm, impulse);
    }
};

/// How the touched point of a collider yields. Without a joint, it does not.
struct JointResponse {
    Vec3d direction{};  ///< Its velocity for a unit of the joint's speed.
    double inverse_mass = 0;

    /// The joint's stops hold it if the contact with this normal would push it into one.
    [[nodiscard]] static JointResponse of(const StageJoint& joint, const JointMotion& motion, const Vec3d& direction,
                                          const Vec3d& normal) {
        const bool forward = dot(direction, normal) < 0;
        const bool held = forward ? motion.travel >= joint.joint.high : motion.travel <= joint.joint.low;
        return {direction, held && motion.speed == 0 ? 0 : joint.inverse_mass};
    }

    [[nodiscard]] Mat3d mobility() const { return outer(direction * inverse_mass, direction); }
    /// What an impulse on the particle adds to the joint's speed.
    [[nodiscard]] double recoil(const Vec3d& impulse) const { return -dot(impulse, direction) * inverse_mass; }
};

/// Changes the velocities of two bodies by an impact, and returns the impulse on the first.
inline Vec3d bounce_pair(RigidBody& a, const Vec3d& arm_a, RigidBody& b, const Vec3d& arm_b, const Vec3d& normal,
                         double restitution, double friction) {
    const Vec3d impulse = impact_impulse(a.velocity_at(arm_a) - b.velocity_at(arm_b), normal, restitution, friction,
                                         a.mobility_at(arm_a) + b.mobility_at(arm_b));
    a.apply(impulse, arm_a);
    b.apply(-impulse, arm_b);
    return impulse;
}

/// Where a body touches a collider.
struct ColliderTouch {
    Tag tag;
    Vec3d point, normal, arm;
    double radius;  ///< Of the sphere that touches.
    Vec3d surface_velocity;
    JointResponse joint{};

    [[nodiscard]] double approach(const RigidBody& body) const {
        return dot(surface_velocity - body.velocity_at(arm), normal);
    }
};

/// Changes a body's velocities by an impact on a collider, and returns the impulse. If the contact `lasts`, it only
/// stops the approach. See the other `bounce_off_collider`.
inline Vec3d bounce_off_collider(const Stage& stage, const Ball& ball, std::uint32_t contacts,
                                 const ColliderTouch& touch, bool lasts, RigidBody& body) {
    const SurfaceProperties& surface = stage.surfaces[touch.tag.collider];
    // As for a ball, the cosine law sends off the centre of the sphere.
    const Vec3d centre = touch.arm + touch.normal * touch.radius,
                incoming = body.velocity_at(centre) - touch.surface_velocity;
    if (const std::optional<Vec3d> change =
            lasts ? std::nullopt : diffuse_change(stage, ball, contacts, surface, touch.normal, incoming)) {
        const Mat3d mobility = body.mobility_at(centre) + touch.joint.mobility();
        const auto energy = [&](const Vec3d& velocity) { return dot(velocity, solve(mobility, velocity)); };
        Vec3d outgoing = incoming + *change;
        if (surface.temperature == 0) outgoing *= sqrt(energy(incoming) / energy(outgoing));
        const Vec3d impulse = solve(mobility, outgoing - incoming);
        body.apply(impulse, centre);
        return impulse;
    }
    const ContactLaw& law = stage.law(ball.material, surface.material);
    const Vec3d impulse =
        impact_impulse(body.velocity_at(touch.arm) - touch.surface_velocity, touch.normal, lasts ? 0 : law.restitution,
                       law.friction, body.mobility_at(touch.arm) + touch.joint.mobility());
    body.apply(impulse, touch.arm);
    return impulse;
}

/// What an impact with this impulse on a body, as it was `before`, does to a gauged collider.
[[nodiscard]] inline Load impact_load(const ColliderTouch& touch, const RigidBody& before, const Vec3d& impulse) {
    const Mat3d mobility = before.mobility_at(touch.arm) + touch.joint.mobility();
    return {.tag = touch.tag,
            .point = touch.point,
            .impulse = -impulse,
            .push = dot(impulse, touch.normal),
            .wear = cutting_work(1 / dot(touch.normal, mobility * touch.normal),
                                 before.velocity_at(touch.arm) - touch.surface_velocity, touch.normal)};
}

}  // namespace carom::engine
