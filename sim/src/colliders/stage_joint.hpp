#pragma once

#include <array>

#include "carom/sim/hierarchy.hpp"
#include "sim/src/particles/free_fall.hpp"

namespace carom::engine {

/// A joint's axis in the world.
struct JointAxis {
    Vec3d pivot, direction;
    bool turns = false;

    // Both are for a unit of the joint's speed.
    [[nodiscard]] constexpr Vec3d spin() const { return turns ? direction : Vec3d{}; }
    [[nodiscard]] constexpr Vec3d velocity_at(const Vec3d& point) const {
        return turns ? cross(direction, point - pivot) : direction;
    }
};

struct JointMotion {
    double travel = 0, speed = 0;
};

/// A joint during one stage: its forces, and the path that it is expected to take. Times count from the stage's start.
/// For a hinge, a mass is a moment of inertia and a force is a torque.
struct StageJoint {
    Joint joint;
    double inverse_mass = 0;
    std::array<JointAxis, 2> axes{};  ///< At the start and at the end.
    bool driven = false;              ///< Whether a prescribed motion carries it, or any of its descendants.
    /// Gravity and the acceleration of its parent push it by the first, plus the others times the cosine and the sine
    /// of its travel.
    double weight = 0, weight_cos = 0, weight_sin = 0;

    JointMotion start{}, end{};  ///< If no particle in flight strikes it.
    JointPath path{};            ///< From the one to the other.
    JointPath pose{};            ///< What its colliders follow. See `JointState::lag`.
    bool expects_load = false;   ///< Whether that path is only a guess, since particles have been leaning on it.
    bool solved = false;         ///< Whether the contact solver has given it its path.

    [[nodiscard]] JointAxis axis_at(double time) const {
        if (!driven) return axes[0];
        const double fraction = time / path.to;
        return {lerp(axes[0].pivot, axes[1].pivot, fraction),
                normalized(lerp(axes[0].direction, axes[1].direction, fraction)), axes[0].turns};
    }

    /// The radians a second at which its spring and its weight could swing it.
    [[nodiscard]] double frequency() const {
        return sqrt((joint.stiffness + sqrt(square(weight_cos) + square(weight_sin))) * inverse_mass);
    }

    /// All but those of the damper, the motor, the stops and the particles.
    [[nodiscard]] double force_at(double travel) const {
        const double force = weight + (joint.motor_speed ? 0 : joint.force) - joint.stiffness * travel;
        if (weight_cos == 0 && weight_sin == 0) return force;
        const auto [sin, cos] = portable::sin_cos(travel);
        return force + weight_cos * cos + weight_sin * sin;
    }

    /// How the damper acts over some time.
    [[nodiscard]] FreeFall damped(double time) const { return FreeFall::over(time, {}, joint.damping * inverse_mass); }

    /// Its speed after an even force has acted for that time, together with the damper and the motor.
    [[nodiscard]] double speed_after(const FreeFall& over, double speed, double force) const {
        const double per_force = over.duration * over.mean_ratio * inverse_mass;
        speed += (force - joint.damping * speed) * per_force;
        if (!joint.motor_speed) return speed;
        return clamp(*joint.motor_speed, speed - joint.force * per_force, speed + joint.force * per_force);
    }

    [[nodiscard]] JointMotion stopped_at_limits(const JointMotion& motion) const {
        if (motion.travel <= joint.low) return {joint.low, joint.low < joint.high ? max(motion.speed, 0.0) : 0};
        return motion.travel >= joint.high ? JointMotion{joint.high, min(motion.speed, 0.0)} : motion;
    }

    /// Its motion after some time in which no particle touches it.
    [[nodiscard]] JointMotion fly(JointMotion motion, double time) const;
};

}  // namespace carom::engine
