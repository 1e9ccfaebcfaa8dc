#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "carom/sim/collider.hpp"

namespace carom {

/// The poses of the moving frames during an interval of time. Each frame has its own knots, which are the times between
/// which it moves nearly uniformly.
class Trajectories {
public:
    struct Point {
        double time = 0;
        Transformd pose{};
    };

    /// The poses at each of a frame's knots, and midway from each knot to the next.
    [[nodiscard]] std::span<const Point> of(std::size_t moving_frame) const {
        return std::span(points_).subspan(starts_[moving_frame], starts_[moving_frame + 1] - starts_[moving_frame]);
    }

private:
    friend class Hierarchy;

    std::vector<Point> points_;
    std::vector<std::size_t> starts_{0};
};

/// A joint's travel between two world times, as a parabola. Before and after them it stands still.
struct JointPath {
    double from = 0, to = 0;
    double start = 0, end = 0;
    double bulge = 0;  ///< Four times the distance of the parabola's middle from the straight line's.

    [[nodiscard]] constexpr double travel_at(double time) const {
        if (time <= from || time >= to) return time <= from ? start : end;
        const double fraction = (time - from) / (to - from);
        return start + (end - start + bulge * (1 - fraction)) * fraction;
    }
    [[nodiscard]] constexpr double speed_at(double time) const {
        return (end - start + bulge * (1 - 2 * (time - from) / (to - from))) / (to - from);
    }
};

/// The colliders' transform hierarchy. A collider with a motion or a joint of its own defines a moving frame, which is
/// rigid and has a scale of 1. Its descendants are fixed in that frame, down to the next that has a motion. So only the
/// moving frames are recomputed as time passes.
class Hierarchy {
public:
    Hierarchy() = default;
    /// Throws `Error` if a parent does not exist or is its own ancestor, if nested scales multiply past the limits, or
    /// if a joint is under a joint.
    explicit Hierarchy(std::span<const Collider> colliders);

    /// Takes a moving collider's new position, rotation and motion. Its parent and scale must not have changed.
    void update_moving_frame(ColliderId id, const Collider& collider);

    /// Sets the colliders that have joints where these states have them, at all times.
    void place_joints(std::span<const JointState> joints);
    /// Gives a collider that has a joint its path through some time.
    void set_joint_path(ColliderId id, const JointPath& path);

    /// The colliders that define the moving frames. Parents come before their children.
    [[nodiscard]] std::span<const ColliderId> moving_frames() const { return moving_frame_ids_; }
    /// The index in `moving_frames()` of the frame that a collider is fixed in. None if it never moves.
    [[nodiscard]] std::optional<std::size_t> moving_frame_of(ColliderId id) const { return nodes_[id].moving_frame; }
    /// From a collider's frame to its moving frame, or to the world's if it has none. It holds all of the scale.
    [[nodiscard]] const Transformd& in_moving_frame(ColliderId id) const { return nodes_[id].in_moving_frame; }
    /// Whether a collider and all its ancestors are switched on.
    [[nodiscard]] bool enabled(ColliderId id) const { return nodes_[id].enabled; }

    /// The collider whose joint moves this one: itself, an ancestor or none.
    [[nodiscard]] std::optional<ColliderId> joint_of(ColliderId id) const { return nodes_[id].joint; }
    /// Whether a collider that has a joint is carried by a motion, or has a descendant with one.
    [[nodiscard]] bool is_driven(ColliderId id) const { return nodes_[id].driven; }

    /// From a collider's frame to the world's.
    [[nodiscard]] Transformd pose(ColliderId id, double time) const;

    /// Between two of its knots, neither a frame nor its ancestors pass a keyframe or the start of a motion, and
    /// together they turn or oscillate through no more than `angle`. `from` and `to` are knots of every frame.
    [[nodiscard]] Trajectories trajectories(double from, double to, double angle) const;

    /// The colliders that have or inherit a surface velocity.
    [[nodiscard]] std::span<const ColliderId> belts() const { return belts_; }
    /// A belt's surface velocity in the world's axes.
    [[nodiscard]] Vec3d surface_velocity(ColliderId id, double time) const;

private:
    struct Node {
        Transformd in_moving_frame;
        std::optional<ColliderId> parent;
        std::optional<std::uint32_t> moving_frame;
        std::optional<ColliderId> drive;  ///< The nearest of itself and its ancestors to have a surface velocity.
        std::optional<ColliderId> joint;  ///< Likewise for a joint.
        bool enabled = true;
        bool driven = false;
    };

    struct MovingFrame {
        std::optional<std::uint32_t> above;  ///< The moving frame that its parent is fixed in.
        Transformd mount;                    ///< From its parent's frame to `above`.
        Transformd rest;
        Motion motion;
        std::optional<Joint> joint;
        JointPath path{};

        /// Its pose in the world, given the pose of `above`.
        [[nodiscard]] Transformd pose(const Transformd& base, double time) const;
    };

    void attach(ColliderId id, const Collider& collider);
    void find_belts();
    /// A moving frame's pose in the world. With none, the identity.
    [[nodiscard]] Transformd frame(std::optional<std::uint32_t> moving_frame, double time) const;
    /// The same, but taken from the frame's trajectory if that has a point at this time.
    [[nodiscard]] Transformd frame(std::optional<std::uint32_t> moving_frame, double time,
                                   const Trajectories& known) const;

    std::vector<Node> nodes_;
    std::vector<ColliderId> order_;  ///< Parents before their children.
    std::vector<MovingFrame> moving_frames_;
    std::vector<ColliderId> moving_frame_ids_;
    std::map<ColliderId, Motion> drives_;  ///< The motions that have a surface velocity.
    std::vector<ColliderId> belts_;
};

}  // namespace carom
