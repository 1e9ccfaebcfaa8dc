#pragma once

#include <optional>
#include <vector>

#include "carom/math/transform.hpp"

namespace carom {

struct Keyframe {
    double time = 0;
    Vec3d position{};
    Quatd rotation{};

    bool operator==(const Keyframe&) const = default;
};

/// A shift and a turn that both follow sin(2 pi frequency t + phase).
struct Oscillation {
    Vec3d amplitude{};
    Vec3d swing{};  ///< The axis times the greatest angle in radians, through `Motion::about`.
    double frequency = 0;
    double phase = 0;  ///< Radians.

    bool operator==(const Oscillation&) const = default;
};

/// How a collider moves in its parent's frame, as a pure function of time.
struct Motion {
    Vec3d velocity{};
    Vec3d spin{};                  ///< The axis times rad/s.
    std::optional<Vec3d> about{};  ///< A point on the axis. Default: the collider's position.
    Oscillation oscillation{};
    std::vector<Keyframe> keyframes{};  ///< Replace the collider's position and rotation. Times increase.
    bool loop = false;                  ///< Repeats the keyframes; otherwise the last one holds.
    Vec3d surface_velocity{};           ///< Of a belt that stays in place. Children inherit it.
    double start = 0;                   ///< The world time at which the motion's own clock starts.
    double ramp = 0;                    ///< Seconds that it takes to come up to full speed.

    bool operator==(const Motion&) const = default;
};

}  // namespace carom
