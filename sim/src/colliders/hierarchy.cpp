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

/// A time in which a carrier and its ancestors all move smoothly. It starts where the one before it ends.
struct Spell {
    double end = 0;
    double turn_rate = 0;  ///< Of all of them together.
};

/// Cuts the spells of a carrier's parent at its own breaks, and adds its own turning.
void nest_spells(std::span<const Spell> outer, const Motion& motion, double from, std::vector<double>& breaks,
                 std::vector<Spell>& nested) {
    nested.clear();
    for (const Spell& spell : outer) {
        breaks.assign(1, spell.end);
        append_breaks(motion, from, spell.end, breaks);
        std::ranges::sort(breaks);
        for (const double end : breaks) {
            if (end <= from) continue;
            nested.push_back({end, spell.turn_rate + turn_rate(motion, from + (end - from) / 2)});
            from = end;
        }
    }
}

/// Appends the times of a course.
void cut_spells(std::span<const Spell> spells, double from, double angle, std::vector<Courses::Point>& points) {
    const auto add_knot = [&](double time) {
        points.push_back({(points.back().time + time) / 2});
        points.push_back({time});
    };
    points.push_back({from});
    for (const Spell& spell : spells) {
        const double begin = points.back().time, span = spell.end - begin;

        // One collider alone was held to the limit when it was added, but the turns of nested ones add up.
        const double turn = spell.turn_rate * span;
        if (turn > 10 * limits::turn_per_step) {
            throw Error(fmt::format("nested colliders turn by {:g} radians in one step; use a smaller dt", turn));
        }
        const auto pieces = std::size_t(std::ceil(turn / angle));
        for (std::size_t piece = 1; piece < pieces; ++piece) {
            const double time = begin + span * (double(piece) / double(pieces));
            if (time > points.back().time && time < spell.end) add_knot(time);
        }
        add_knot(spell.end);
    }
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

Transformd Hierarchy::frame(std::optional<std::uint32_t> carrier, double time) const {
    std::vector<std::uint32_t> stack;
    for (; carrier; carrier = carriers_[*carrier].above) stack.push_back(*carrier);

    Transformd base;
    for (; !stack.empty(); stack.pop_back()) base = carriers_[stack.back()].pose(base, time);
    return base;
}

Transformd Hierarchy::frame(std::optional<std::uint32_t> carrier, double time, const Courses& known) const {
    if (!carrier) return {};
    const std::span course = known.of(*carrier);
    const auto found = std::ranges::lower_bound(course, time, {}, &Courses::Point::time);
    return found != course.end() && found->time == time ? found->pose : frame(carrier, time);
}

Transformd Hierarchy::pose(ColliderId id, double time) const {
    return frame(nodes_[id].carrier, time) * nodes_[id].in_carrier;
}

Courses Hierarchy::courses(double from, double to, double angle) const {
    Courses courses;
    if (carriers_.empty()) return courses;
    courses.points_.reserve(3 * carriers_.size());

    // The world's one spell comes first, and then each carrier's.
    std::vector<Spell> spells{{to, 0}}, own;
    std::vector<std::size_t> spell_starts{0, 1};
    std::vector<double> breaks;
    for (std::size_t index = 0; index < carriers_.size(); ++index) {
        const Carrier& carrier = carriers_[index];
        const std::size_t above = carrier.above ? *carrier.above + 1 : 0;
        const auto outer = std::span(spells).first(spell_starts[above + 1]).subspan(spell_starts[above]);
        if (to > from && enabled(carrier_ids_[index])) {
            nest_spells(outer, carrier.motion, from, breaks, own);
        } else {
            own.assign(1, {to, 0});
        }
        spells.insert(spells.end(), own.begin(), own.end());
        spell_starts.push_back(spells.size());

        cut_spells(own, from, angle, courses.points_);
        for (auto& [time, pose] : std::span(courses.points_).subspan(courses.starts_.back())) {
            pose = carrier.pose(frame(carrier.above, time, courses), time);
        }
        courses.starts_.push_back(courses.points_.size());
    }
    return courses;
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
