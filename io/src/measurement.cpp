#include "carom/io/measurement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/io/triangulate.hpp"
#include "carom/sim/error.hpp"

namespace carom {
namespace {

using QuantityList = std::vector<std::pair<std::string_view, std::string_view>>;

/// `Meter::values` gives them in this order.
QuantityList quantities_by_kind(Measurement::Kind kind, bool turns) {
    switch (kind) {
        case Measurement::Kind::flow:
            return {{"count", ""}, {"mass", "kg"},      {"rate", "1/s"},    {"mass_rate", "kg/s"},
                    {"share", ""}, {"share_error", ""}, {"residence", "s"}, {"residence_spread", "s"}};
        case Measurement::Kind::force:
            return {{"force_x", "N"},    {"force_y", "N"},    {"force_z", "N"},  {"torque_x", "N m"},
                    {"torque_y", "N m"}, {"torque_z", "N m"}, {"pressure", "Pa"}};
        case Measurement::Kind::region:
            return {{"count", ""},
                    {"mass", "kg"},
                    {"packing", ""},
                    {"velocity_x", "m/s"},
                    {"velocity_y", "m/s"},
                    {"velocity_z", "m/s"},
                    {"momentum_x", "kg m/s"},
                    {"momentum_y", "kg m/s"},
                    {"momentum_z", "kg m/s"},
                    {"kinetic_energy", "J"},
                    {"energy", "J"}};
        case Measurement::Kind::map:
            return {{"impact_wear", "m^3"}, {"sliding_wear", "m^3"}};
        case Measurement::Kind::joint:
            return {{"travel", turns ? "rad" : "m"}, {"speed", turns ? "rad/s" : "m/s"}};
    }
    return {};
}

bool is_on_a_hinge(const Measurement& measurement, std::span<const Collider> colliders) {
    if (!measurement.collider || *measurement.collider >= colliders.size()) return false;
    const std::optional<Joint>& joint = colliders[*measurement.collider].joint;
    return joint && joint->kind == Joint::Kind::hinge;
}

}  // namespace

std::vector<Quantity> quantities_of(std::span<const Measurement> measurements, std::span<const Collider> colliders) {
    std::vector<Quantity> quantities;
    for (const Measurement& measurement : measurements) {
        for (const auto& [name, unit] : quantities_by_kind(measurement.kind, is_on_a_hinge(measurement, colliders)))
            quantities.push_back({fmt::format("{}.{}", measurement.name, name), unit});
    }
    return quantities;
}

ColliderSubtrees::ColliderSubtrees(std::span<const Collider> colliders)
    : colliders_(colliders), children_(colliders.size()) {
    for (ColliderId child = 0; child < colliders.size(); ++child) {
        const std::optional<ColliderId> parent = colliders[child].parent;
        if (parent && *parent < colliders.size()) children_[*parent].push_back(child);
    }
}

std::vector<ColliderId> ColliderSubtrees::subtree_of(ColliderId root, std::span<const ColliderId> apart) const {
    if (root >= colliders_.size()) throw Error("a measurement names a collider that is not there");
    std::vector<ColliderId> subtree{root};
    for (std::size_t next = 0; next < subtree.size(); ++next) {
        // The colliders may not have been checked for a loop yet.
        for (const ColliderId child : children_[subtree[next]]) {
            if (child != root && !std::ranges::binary_search(apart, child)) subtree.push_back(child);
        }
    }
    return subtree;
}

std::vector<ColliderId> ColliderSubtrees::members_of(const Measurement& measurement) const {
    if (measurement.kind == Measurement::Kind::region) return {};
    const ColliderId root = measurement.collider.value_or(ColliderId(colliders_.size()));
    std::vector<ColliderId> members = subtree_of(root, {});
    std::erase_if(members, [&](ColliderId id) {
        const Collider& member = colliders_[id];
        if (measurement.kind == Measurement::Kind::joint) return id != root || !member.joint;
        if (measurement.kind == Measurement::Kind::map) return !has_triangles(member.shape);
        // A sensor that is attached to a machine is not part of the machine's surface.
        const bool attached_sensor = member.response == Response::sense && colliders_[root].response != Response::sense;
        return std::holds_alternative<shape::Group>(member.shape) ||
               (measurement.kind == Measurement::Kind::force && attached_sensor);
    });
    return members;
}

std::vector<std::vector<ColliderId>> ColliderSubtrees::subtrees_among(const Measurement& measurement) const {
    std::vector<ColliderId> roots = measurement.among;
    std::ranges::sort(roots);
    roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
    std::vector<std::vector<ColliderId>> among;
    among.reserve(roots.size());
    for (const ColliderId root : roots) among.push_back(subtree_of(root, roots));
    return among;
}

void fit_gauges(std::span<const Measurement> measurements, std::span<Collider> colliders) {
    const ColliderSubtrees subtrees(colliders);
    for (const Measurement& measurement : measurements) {
        for (const ColliderId id : subtrees.members_of(measurement)) {
            Gauges& gauges = colliders[id].gauges;
            gauges.flow |= measurement.kind == Measurement::Kind::flow;
            gauges.load |= measurement.kind == Measurement::Kind::force;
            gauges.map |= measurement.kind == Measurement::Kind::map;
        }
        for (const std::vector<ColliderId>& subtree_among : subtrees.subtrees_among(measurement)) {
            for (const ColliderId id : subtree_among) colliders[id].gauges.flow = true;
        }
    }
}

}  // namespace carom
