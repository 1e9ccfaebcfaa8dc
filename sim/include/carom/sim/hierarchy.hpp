#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "carom/sim/collider.hpp"

namespace carom {

/// The carriers' rigid frames (of scale 1) through some time. Each carrier has knots of its own, between which it moves
/// nearly uniformly.
class Trajectories {
public:
    struct Point {
        double time = 0;
        Transformd pose{};
    };

    /// At each of a carrier's knots, and midway from each to the next.
    [[nodiscard]] std::span<const Point> of(std::size_t moving_frame) const {
        return std::span(points_).subspan(starts_[moving_frame], starts_[moving_frame + 1] - starts_[moving_frame]);
    }

private:
    friend class Hierarchy;

    std::vector<Point> points_;
    std::vector<std::size_t> starts_{0};
};

/// The colliders' tree of frames. A collider with a motion of its own is a carrier: its descendants ride it rigidly,
/// down to the next carrier. Only carriers' frames change with time, so only they are ever recomputed.
class Hierarchy {
public:
    Hierarchy() = default;
    /// Throws `Error` if a parent does not exist or is its own ancestor, or if nested scales multiply past the limits.
    explicit Hierarchy(std::span<const Collider> colliders);

    /// Takes a carrier's new position, rotation and motion. Its parent and scale must be as before.
    void update_moving_frame(ColliderId id, const Collider& collider);

    /// Parents come before their children.
    [[nodiscard]] std::span<const ColliderId> moving_frames() const { return moving_frame_ids_; }
    /// The index in `moving_frames()` of the one that a collider rides, which may be itself. None if it never moves.
    [[nodiscard]] std::optional<std::size_t> moving_frame_of(ColliderId id) const { return nodes_[id].moving_frame; }
    /// From a collider's frame to its carrier's rigid frame, or to the world's. It holds all the scale.
    [[nodiscard]] const Transformd& in_moving_frame(ColliderId id) const { return nodes_[id].in_moving_frame; }
    /// Whether a collider and all its ancestors are switched on.
    [[nodiscard]] bool enabled(ColliderId id) const { return nodes_[id].enabled; }

    /// From a collider's frame to the world's.
    [[nodiscard]] Transformd pose(ColliderId id, double time) const;

    /// Between two of its knots, neither a carrier nor its ancestors pass a keyframe or the start of a motion, and
    /// together they turn, or oscillate, through no more than `angle`. `from` and `to` are knots of all.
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
        bool enabled = true;
    };

    struct MovingFrame {
        std::optional<std::uint32_t> above;  ///< The carrier that its parent rides.
        Transformd mount;                    ///< From its parent's frame to that carrier's rigid frame.
        Transformd rest;
        Motion motion;

        /// Its rigid frame in the world, given that of the carrier above.
        [[nodiscard]] Transformd pose(const Transformd& base, double time) const;
    };

    void attach(ColliderId id, const Collider& collider);
    void find_belts();
    /// A carrier's rigid frame in the world. With none, the world's own.
    [[nodiscard]] Transformd frame(std::optional<std::uint32_t> moving_frame, double time) const;
    /// The same, taken from the carrier's course if that has a point at this time.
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
