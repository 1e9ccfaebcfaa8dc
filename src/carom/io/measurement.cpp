#include "carom/io/measurement.hpp"

#include <fmt/core.h>

#include "carom/io/triangulate.hpp"
#include "carom/sim/error.hpp"

namespace carom {
namespace {

using QuantityList = std::vector<std::pair<std::string_view, std::string_view>>;

/// `Meter::values` gives them in this order.
QuantityList quantities_by_kind(Measurement::Kind kind) {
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
    }
    return {};
}

}  // namespace

std::vector<Quantity> quantities_of(std::span<const Measurement> measurements) {
    std::vector<Quantity> quantities;
    for (const Measurement& measurement : measurements) {
        for (const auto& [name, unit] : quantities_by_kind(measurement.kind))
            quantities.push_back({fmt::format("{}.{}", measurement.name, name), unit});
    }
    return quantities;
}

std::vector<ColliderId> family_of(ColliderId id, std::span<const Collider> colliders) {
    if (id >= colliders.size()) throw Error("a measurement names a collider that is not there");
    std::vector<std::vector<ColliderId>> children(colliders.size());
    for (ColliderId child = 0; child < colliders.size(); ++child) {
        const std::optional<ColliderId> parent = colliders[child].parent;
        if (parent && *parent < colliders.size() && child != id) children[*parent].push_back(child);
    }
    std::vector<ColliderId> family{id};
    for (std::size_t next = 0; next < family.size(); ++next)
        family.insert(family.end(), children[family[next]].begin(), children[family[next]].end());
    return family;
}

std::vector<ColliderId> members_of(const Measurement& measurement, std::span<const Collider> colliders) {
    if (measurement.kind == Measurement::Kind::region) return {};
    const ColliderId root = measurement.collider.value_or(ColliderId(colliders.size()));
    std::vector<ColliderId> members = family_of(root, colliders);
    std::erase_if(members, [&](ColliderId id) {
        if (measurement.kind == Measurement::Kind::map) return !has_triangles(colliders[id].shape);
        // A sensor that rides a machine is no part of its surface.
        const bool passenger = colliders[id].response == Response::sense && colliders[root].response != Response::sense;
        return std::holds_alternative<shape::Group>(colliders[id].shape) ||
               (measurement.kind == Measurement::Kind::force && passenger);
    });
    return members;
}

void fit_gauges(std::span<const Measurement> measurements, std::span<Collider> colliders) {
    for (const Measurement& measurement : measurements) {
        for (const ColliderId id : members_of(measurement, colliders)) {
            Gauges& gauges = colliders[id].gauges;
            gauges.flow |= measurement.kind == Measurement::Kind::flow;
            gauges.load |= measurement.kind == Measurement::Kind::force;
            gauges.map |= measurement.kind == Measurement::Kind::map;
        }
        for (const ColliderId other : measurement.among) {
            for (const ColliderId id : family_of(other, colliders)) colliders[id].gauges.flow = true;
        }
    }
}

}  // namespace carom
