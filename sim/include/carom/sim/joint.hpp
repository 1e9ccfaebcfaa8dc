#pragma once

#include <cstdint>
#include <optional>

#include "carom/math/transform.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

/// Frees a collider, with its children, to slide along an axis or to turn about one. Gravity, the particles and the
/// joint's own forces then move it. All is in the parent's axes and in true SI units, whatever the parent's scale, but
/// for the point `about`. For a hinge, a travel is in radians and a force is a torque.
struct Joint {
    enum class Kind : std::uint8_t { slider, hinge };

    Kind kind = Kind::slider;
    Vec3d axis{};                  ///< Of any length but zero.
    double mass = 0;               ///< At the collider's position. For a hinge, it gives only the weight.
    double inertia = 0;            ///< Of a hinge, about its axis.
    std::optional<Vec3d> about{};  ///< A point on a hinge's axis. Default: the collider's position.

    double force = 0;      ///< Constant. For a motor, the most that it can exert.
    double stiffness = 0;  ///< Of a spring toward the starting pose.
    double damping = 0;
    double low = -infinity, high = infinity;  ///< The limits of its travel. A stop does not bounce.
    double speed = 0;                         ///< At the start.
    std::optional<double> motor_speed{};

    bool operator==(const Joint&) const = default;
};

/// A collider's transform in its parent's frame, which has some `scale`, once its joint has travelled.
[[nodiscard]] Transformd after_travel(Transformd pose, const Joint& joint, double travel, double scale);

/// Where a joint has come to.
struct JointState {
    ColliderId collider = 0;
    double travel = 0;  ///< From the collider's `transform`.
    double speed = 0;

    // These have meaning only for one `physics_version`.
    double lag = 0;  ///< How far the collider's pose is behind `travel`, since impacts do not bend its path at once.
    double catch_up = 0;              ///< The speed at which the pose makes that up.
    double longest_stage = infinity;  ///< That its recent impacts have allowed.
    bool loaded = false;              ///< Whether particles lean on it.

    bool operator==(const JointState&) const = default;
};

}  // namespace carom
