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

/// A translation and a rotation that both follow sin(2 pi frequency t + phase).
struct Oscillation {
    Vec3d amplitude{};
    Vec3d swing{};  ///< The axis times the greatest angle in radians, through `Motion::about`.
    double frequency = 0;
    double phase = 0;  ///< Radians.

    bool operator==(const Oscillation&) const = default;
};

/// How a collider moves in its parent's frame, as a pure function of time. The parts combine in this order: the
/// keyframes place it, it swings and then spins about the pivot, and the velocity and the oscillation shift it, pivot
/// and all. Every part runs on the motion's own clock, which stands at 0 until `start`, gathers speed smoothly during
/// `ramp`, and from then on is behind the world's by `start + ramp / 2`.
struct Motion {
    Vec3d velocity{};
    Vec3d spin{};                  ///< The axis times rad/s.
    std::optional<Vec3d> about{};  ///< A point on the axis. Default: the collider's position.
    Oscillation oscillation{};
    std::vector<Keyframe> keyframes{};  ///< Replace the collider's position and rotation. Times increase.
    bool loop = false;                  ///< Repeats them; the last must match the first. Otherwise it stays.
    Vec3d surface_velocity{};           ///< Of a belt that stays in place. Children add it to their own.
    double start = 0;                   ///< The world time at which the motion's own clock starts.
    double ramp = 0;                    ///< Seconds that it takes to come up to full speed.

    bool operator==(const Motion&) const = default;
};

/// Whether the motion changes a collider's pose. A surface velocity does not.
[[nodiscard]] bool moves(const Motion& motion);

/// Whether the motion has two keyframes that are one step apart, as `World::move_collider` leaves it.
[[nodiscard]] bool is_one_step_move(const Motion& motion, double dt);

/// A collider's transform in its parent's frame at a world time, given the one that it has with no motion.
[[nodiscard]] Transformd moved(const Transformd& rest, const Motion& motion, double time);

/// How fast the motion's clock runs at a world time: 0 before its start, and 1 after its ramp.
[[nodiscard]] double pace(const Motion& motion, double time);

/// Appends the motion's breaks strictly between `from` and `to`: the world times at which it starts, ends its ramp or
/// passes a keyframe. Between them it is smooth.
void append_breaks(const Motion& motion, double from, double to, std::vector<double>& times);

/// An upper bound of the rate in rad/s at which the motion turns or oscillates, between the two breaks around a world
/// time. The ramp counts as half a cycle.
[[nodiscard]] double turn_rate(const Motion& motion, double time);

}  // namespace carom
