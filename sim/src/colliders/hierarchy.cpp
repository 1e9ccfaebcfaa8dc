#include "carom/sim/hierarchy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"

namespace carom {
namespace {

/// Climbs from each collider to the first ancestor already listed, and lists the way back down.
std::vector<ColliderId> parents_first(std::span<const Collider> colliders) {
    std::vector<std::optional<ColliderId>> reached_from(colliders.size());
    std::vector<ColliderId> order;
    order.reserve(colliders.size());

    for (ColliderId first = 0; first < colliders.size(); ++first) {
        const std::size_t listed = order.size();
        std::optional id = first;
        for (; id && !reached_from[*id]; id = colliders[*id].parent) {
            const Collider& collider = colliders[*id];
            if (collider.parent && *collider.parent >= colliders.size()) {
                throw Error(fmt::format("the parent of collider '{}' does not exist", collider.name));
            }
            reached_from[*id] = first;
            order.push_back(*id);
        }
        if (id && reached_from[*id] == first) {
            throw Error(fmt::format("collider '{}' is its own ancestor", colliders[*id].name));
        }
        std::ranges::reverse(std::span(order).subspan(listed));
    }
    return order;
}

/// Keeps the rotation at unit length however deep the chain.
Transformd nest(const Transformd& outer, const Transformd& inner) {
    Transformd nested = outer * inner;
    nested.rotation = normalized(nested.rotation);
    return nested;
}

/// An upper bound of the rate at which a joint turns on its path.
double turn_rate(const std::optional<Joint>& joint, const JointPath& path) {
    if (!joint || joint->kind == Joint::Kind::slider || path.to <= path.from) return 0;
    return max(abs(path.speed_at(path.from)), abs(path.speed_at(path.to)));
}

/// A time in which a moving frame and its ancestors all move smoothly. It starts where the one before it ends.
struct SmoothInterval {
    double end = 0;
    double turn_rate = 0;  ///< Of all of them together.
};

/// Cuts the smooth intervals of a moving frame's parent at its own breaks, and adds its own turning.
void nest_intervals(std::span<const SmoothInterval> outer, const Motion& motion, double from,
                    std::vector<double>& breaks, std::vector<SmoothInterval>& nested) {
    nested.clear();
    for (const SmoothInterval& interval : outer) {
        breaks.assign(1, interval.end);
        append_breaks(motion, from, interval.end, breaks);
        std::ranges::sort(breaks);
        for (const double end : breaks) {
            if (end <= from) continue;
            nested.push_back({end, interval.turn_rate + turn_rate(motion, from + (end - from) / 2)});
            from = end;
        }
    }
}

/// Appends the times of a trajectory.
void cut_intervals(std::span<const SmoothInterval> intervals, double from, double angle,
                   std::vector<Trajectories::Point>& points) {
    const auto add_knot = [&](double time) {
        points.push_back({(points.back().time + time) / 2});
        points.push_back({time});
    };
    points.push_back({from});
    for (const SmoothInterval& interval : intervals) {
        const double begin = points.back().time, span = interval.end - begin;

        // One collider alone was held to the limit when it was added, but the turns of nested ones add up.
        const double turn = interval.turn_rate * span;
        if (turn > 10 * limits::turn_per_step) {
            throw Error(fmt::format("nested colliders turn by {:g} radians in one step; use a smaller dt", turn));
        }
        const auto segment_count = std::size_t(std::ceil(turn / angle));
        for (std::size_t segment = 1; segment < segment_count; ++segment) {
            const double time = begin + span * (double(segment) / double(segment_count));
            if (time > points.back().time && time < interval.end) add_knot(time);
        }
        add_knot(interval.end);
    }
}

}  // namespace

Transformd after_travel(Transformd pose, const Joint& joint, double travel, double scale) {
    if (joint.kind == Joint::Kind::slider) {
        pose.position += normalized(joint.axis) * (travel / scale);
        return pose;
    }
    const Quatd turn = from_axis_angle(joint.axis, travel);
    if (joint.about) pose.position = *joint.about + rotate(turn, pose.position - *joint.about);
    pose.rotation = turn * pose.rotation;
    return pose;
}

Hierarchy::Hierarchy(std::span<const Collider> colliders) : nodes_(colliders.size()), order_(parents_first(colliders)) {
    for (const ColliderId id : order_) attach(id, colliders[id]);
    find_belts();
}

void Hierarchy::attach(ColliderId id, const Collider& collider) {
    const Node parent = collider.parent ? nodes_[*collider.parent] : Node{};
    Node& node = nodes_[id];
    node.in_moving_frame = nest(parent.in_moving_frame, collider.transform);
    node.parent = collider.parent;
    node.moving_frame = parent.moving_frame;
    node.enabled = parent.enabled && collider.enabled;

    const double scale = node.in_moving_frame.scale;
    if (max(max(scale, 1 / scale), max_norm(node.in_moving_frame.position)) > limits::magnitude) {
        throw Error(fmt::format("the parents of collider '{}' take its scale or position past the limit of {:g}",
                                collider.name, limits::magnitude));
    }

    if (collider.joint && parent.joint)
        throw Error(fmt::format("collider '{}' has a joint, and so has one of its ancestors", collider.name));
    node.joint = collider.joint ? id : parent.joint;

    if (collider.joint ? parent.moving_frame.has_value() : parent.joint && moves(collider.motion))
        nodes_[node.joint.value_or(id)].driven = true;

    if (moves(collider.motion) || collider.joint) {
        node.in_moving_frame = {.scale = scale};
        node.moving_frame = std::uint32_t(moving_frames_.size());
        moving_frames_.push_back(
            {parent.moving_frame, parent.in_moving_frame, collider.transform, collider.motion, collider.joint});
        moving_frame_ids_.push_back(id);
    }
    if (collider.motion.surface_velocity != Vec3d{}) drives_[id] = collider.motion;
}

void Hierarchy::find_belts() {
    belts_.clear();
    for (const ColliderId id : order_) {
        Node& node = nodes_[id];
        node.drive = node.parent ? nodes_[*node.parent].drive : std::nullopt;
        if (drives_.contains(id)) node.drive = id;
        if (node.drive) belts_.push_back(id);
    }
    std::ranges::sort(belts_);
}

void Hierarchy::update_moving_frame(ColliderId id, const Collider& collider) {
    const std::size_t index = nodes_[id].moving_frame.value_or(moving_frames_.size());
    assert(index < moving_frames_.size() && moving_frame_ids_[index] == id);
    moving_frames_[index].rest = collider.transform;
    moving_frames_[index].motion = collider.motion;

    const bool drove = drives_.erase(id) > 0;
    if (collider.motion.surface_velocity != Vec3d{}) drives_[id] = collider.motion;
    if (drove != drives_.contains(id)) find_belts();
}

void Hierarchy::place_joints(std::span<const JointState> joints) {
    for (const JointState& state : joints)
        set_joint_path(state.collider, {.start = state.travel - state.lag, .end = state.travel - state.lag});
}

void Hierarchy::set_joint_path(ColliderId id, const JointPath& path) {
    if (id < nodes_.size() && nodes_[id].joint == id) moving_frames_[nodes_[id].moving_frame.value_or(0)].path = path;
}

Transformd Hierarchy::MovingFrame::pose(const Transformd& base, double time) const {
    const Transformd own =
        joint ? after_travel(rest, *joint, path.travel_at(time), mount.scale) : moved(rest, motion, time);
    const Transformd whole = nest(base * mount, own);
    return {whole.position, whole.rotation};
}

Transformd Hierarchy::frame(std::optional<std::uint32_t> moving_frame, double time) const {
    std::vector<std::uint32_t> stack;
    for (; moving_frame; moving_frame = moving_frames_[*moving_frame].above) stack.push_back(*moving_frame);

    Transformd base;
    for (; !stack.empty(); stack.pop_back()) base = moving_frames_[stack.back()].pose(base, time);
    return base;
}

Transformd Hierarchy::frame(std::optional<std::uint32_t> moving_frame, double time, const Trajectories& known) const {
    if (!moving_frame) return {};
    const std::span trajectory = known.of(*moving_frame);
    const auto found = std::ranges::lower_bound(trajectory, time, {}, &Trajectories::Point::time);
    return found != trajectory.end() && found->time == time ? found->pose : frame(moving_frame, time);
}

Transformd Hierarchy::pose(ColliderId id, double time) const {
    return frame(nodes_[id].moving_frame, time) * nodes_[id].in_moving_frame;
}

Trajectories Hierarchy::trajectories(double from, double to, double angle) const {
    Trajectories trajectories;
    if (moving_frames_.empty()) return trajectories;
    trajectories.points_.reserve(3 * moving_frames_.size());

    // The world's one smooth interval comes first, and then each moving frame's.
    std::vector<SmoothInterval> intervals{{to, 0}}, own;
    std::vector<std::size_t> interval_starts{0, 1};
    std::vector<double> breaks;
    for (std::size_t index = 0; index < moving_frames_.size(); ++index) {
        const MovingFrame& moving_frame = moving_frames_[index];
        const std::size_t above = moving_frame.above ? *moving_frame.above + 1 : 0;
        const auto outer = std::span(intervals).first(interval_starts[above + 1]).subspan(interval_starts[above]);
        if (to > from && enabled(moving_frame_ids_[index])) {
            nest_intervals(outer, moving_frame.motion, from, breaks, own);
            for (SmoothInterval& interval : own) interval.turn_rate += turn_rate(moving_frame.joint, moving_frame.path);
        } else {
            own.assign(1, {to, 0});
        }
        intervals.insert(intervals.end(), own.begin(), own.end());
        interval_starts.push_back(intervals.size());

        cut_intervals(own, from, angle, trajectories.points_);
        for (auto& [time, pose] : std::span(trajectories.points_).subspan(trajectories.starts_.back())) {
            pose = moving_frame.pose(frame(moving_frame.above, time, trajectories), time);
        }
        trajectories.starts_.push_back(trajectories.points_.size());
    }
    return trajectories;
}

Vec3d Hierarchy::surface_velocity(ColliderId id, double time) const {
    Vec3d total{};
    for (auto drive = nodes_[id].drive; drive;) {
        const Motion& motion = drives_.at(*drive);
        const std::optional<ColliderId> parent = nodes_[*drive].parent;
        const Transformd frame = parent ? pose(*parent, time) : Transformd{};
        total += rotate(frame.rotation, motion.surface_velocity) * (frame.scale * pace(motion, time));
        drive = parent ? nodes_[*parent].drive : std::nullopt;
    }
    return total;
}

}  // namespace carom
