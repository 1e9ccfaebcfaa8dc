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
    enum class Mark : std::uint8_t { unseen, climbing, listed };
    std::vector<Mark> marks(colliders.size(), Mark::unseen);
    std::vector<ColliderId> order, stack;
    order.reserve(colliders.size());

    for (ColliderId first = 0; first < colliders.size(); ++first) {
        for (std::optional id = first; id && marks[*id] != Mark::listed; id = colliders[*id].parent) {
            const Collider& collider = colliders[*id];
            if (marks[*id] == Mark::climbing) {
                throw Error(fmt::format("collider '{}' is its own ancestor", collider.name));
            }
            if (collider.parent && *collider.parent >= colliders.size()) {
                throw Error(fmt::format("the parent of collider '{}' does not exist", collider.name));
            }
            marks[*id] = Mark::climbing;
            stack.push_back(*id);
        }
        for (; !stack.empty(); stack.pop_back()) {
            marks[stack.back()] = Mark::listed;
            order.push_back(stack.back());
        }
    }
    return order;
}

/// Keeps the rotation at unit length however deep the chain.
Transformd nest(const Transformd& outer, const Transformd& inner) {
    Transformd nested = outer * inner;
    nested.rotation = normalized(nested.rotation);
    return nested;
}

}  // namespace

Hierarchy::Hierarchy(std::span<const Collider> colliders) : nodes_(colliders.size()), order_(parents_first(colliders)) {
    for (const ColliderId id : order_) attach(id, colliders[id]);
    find_belts();
}

void Hierarchy::attach(ColliderId id, const Collider& collider) {
    const Node parent = collider.parent ? nodes_[*collider.parent] : Node{};
    Node& node = nodes_[id];
    node.in_carrier = nest(parent.in_carrier, collider.transform);
    node.parent = collider.parent;
    node.carrier = parent.carrier;
    node.enabled = parent.enabled && collider.enabled;

    const double scale = node.in_carrier.scale;
    if (max(max(scale, 1 / scale), max_norm(node.in_carrier.position)) > limits::magnitude) {
        throw Error(fmt::format("the parents of collider '{}' take its scale or position past the limit of {:g}",
                                collider.name, limits::magnitude));
    }

    if (moves(collider.motion)) {
        node.in_carrier = {.scale = scale};
        node.carrier = std::uint32_t(carriers_.size());
        carriers_.push_back({parent.carrier, parent.in_carrier, collider.transform, collider.motion});
        carrier_ids_.push_back(id);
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

void Hierarchy::update_carrier(ColliderId id, const Collider& collider) {
    const std::size_t index = nodes_[id].carrier.value_or(carriers_.size());
    assert(index < carriers_.size() && carrier_ids_[index] == id);
    carriers_[index].rest = collider.transform;
    carriers_[index].motion = collider.motion;

    const bool drove = drives_.erase(id) > 0;
    if (collider.motion.surface_velocity != Vec3d{}) drives_[id] = collider.motion;
    if (drove != drives_.contains(id)) find_belts();
}

Transformd Hierarchy::Carrier::pose(const Transformd& base, double time) const {
    const Transformd whole = nest(base * mount, moved(rest, motion, time));
    return {whole.position, whole.rotation};
}

void Hierarchy::carrier_poses(double time, std::span<Transformd> poses) const {
    assert(poses.size() >= carriers_.size());
    for (std::size_t index = 0; index < carriers_.size(); ++index) {
        const Carrier& carrier = carriers_[index];
        poses[index] = carrier.pose(carrier.above ? poses[*carrier.above] : Transformd{}, time);
    }
}

Transformd Hierarchy::pose(ColliderId id, double time) const {
    std::vector<std::uint32_t> stack;
    for (auto index = nodes_[id].carrier; index; index = carriers_[*index].above) stack.push_back(*index);

    Transformd base;
    for (; !stack.empty(); stack.pop_back()) base = carriers_[stack.back()].pose(base, time);
    return base * nodes_[id].in_carrier;
}

double Hierarchy::fastest_turn(double time) const {
    std::vector<double> rates(carriers_.size());
    double fastest = 0;
    for (std::size_t index = 0; index < carriers_.size(); ++index) {
        const Carrier& carrier = carriers_[index];
        if (!enabled(carrier_ids_[index])) continue;
        rates[index] = turn_rate(carrier.motion, time) + (carrier.above ? rates[*carrier.above] : 0);
        fastest = max(fastest, rates[index]);
    }
    return fastest;
}

std::vector<double> Hierarchy::knots(double from, double to, double angle) const {
    std::vector<double> breaks{to};
    for (std::size_t index = 0; index < carriers_.size(); ++index) {
        if (enabled(carrier_ids_[index])) append_breaks(carriers_[index].motion, from, to, breaks);
    }
    std::ranges::sort(breaks);

    std::vector<double> times{from};
    for (const double end : breaks) {
        const double begin = times.back(), span = end - begin;
        if (span <= 0) continue;

        // One collider alone was held to the limit when it was added, but the turns of nested ones add up.
        const double turn = fastest_turn(begin + span / 2) * span;
        if (turn > 10 * limits::turn_per_step) {
            throw Error(fmt::format("nested colliders turn by {:g} radians in one step; use a smaller dt", turn));
        }
        const auto pieces = std::size_t(std::ceil(turn / angle));
        for (std::size_t piece = 1; piece < pieces; ++piece) {
            const double time = begin + span * (double(piece) / double(pieces));
            if (time > times.back() && time < end) times.push_back(time);
        }
        times.push_back(end);
    }
    return times;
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
