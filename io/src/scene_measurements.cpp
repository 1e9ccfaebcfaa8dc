// Reads and writes `[[measurements]]`.
#include <algorithm>

#include "carom/io/scene_reader.hpp"
#include "io/src/scene_writer.hpp"

namespace carom {
namespace {

/// Refuses a measurement that could only ever give zeros.
void check_members(const Measurement& measurement, std::span<const ColliderId> members, const Scene& scene,
                   const TomlValue& collider) {
    const auto counts = [&](ColliderId id) {
        const Collider& member = scene.colliders[id];
        return member.response != Response::bounce ||
               scene.settings.materials[member.material.value_or(0)].sticking > 0;
    };
    if (measurement.kind == Measurement::Kind::flow && std::ranges::none_of(members, counts))
        collider.fail(
            "has no flow to measure: give it response = \"absorb\" or \"sense\", or a material that has 'sticking'");
    if (members.empty())
        collider.fail(measurement.kind == Measurement::Kind::map ? "must be a mesh or a tube to have a map"
                                                                 : "has no surface");
}

}  // namespace

void SceneReader::read_measurement(TomlTable& table, const ColliderSubtrees& subtrees) {
    using Kind = Measurement::Kind;
    Measurement measurement{.name = "all", .kind = Kind(table.require("kind").choice(measurement_kind_names))};
    if (measurement.kind == Kind::region) {
        if (const auto box = table.find("box")) measurement.box = box->box(), measurement.name = "region";
    } else {
        const TomlValue collider = table.require("collider");
        measurement.collider = names_.colliders.id(collider);
        measurement.name = collider.text();
        check_members(measurement, subtrees.members_of(measurement), scene_, collider);
    }
    if (const auto among = measurement.kind == Kind::flow ? table.find("among") : std::nullopt) {
        for (const TomlValue& name : among->list()) measurement.among.push_back(names_.colliders.id(name));
        if (std::ranges::count(measurement.among, measurement.collider) == 0)
            among->fail("must list this measurement's own collider too");
    }
    if (measurement.kind == Kind::force) {
        table.read("about", measurement.about);
        table.read("area", measurement.area, allow::positive);
    }
    if (const auto name = table.find("name")) {
        measurement.name = name->text();
        if (const auto fault = fault_in_name(measurement.name)) name->fail(*fault);
    }
    table.finish();

    for (const Quantity& quantity : quantities_of({&measurement, 1})) {
        if (names_.quantities.find(quantity.name))
            table.fail("an earlier measurement gives " + in_quotes(quantity.name) +
                       " too; give this one another 'name'");
        names_.quantities.add(quantity.name, quantity_count_++);
    }
    scene_.measurements.push_back(std::move(measurement));
}

std::string SceneWriter::measurement_tables() const {
    const ColliderSubtrees subtrees(scene_.colliders);
    std::string text;
    for (const Measurement& measurement : scene_.measurements) {
        // Its collider may have been taken away since.
        if (measurement.collider && subtrees.members_of(measurement).empty()) continue;
        TomlKeys keys;
        keys.add("name", measurement.name).add("kind", measurement_kind_names[std::size_t(measurement.kind)]);
        if (measurement.collider) keys.add("collider", colliders_.at(*measurement.collider));
        std::vector<std::string> among;
        among.reserve(measurement.among.size());
        for (const ColliderId id : measurement.among) among.push_back(colliders_.at(id));
        keys.add_unless("among", among).add("about", measurement.about).add("area", measurement.area);
        text += keys.add("box", measurement.box).as_table("[[measurements]]");
    }
    return text;
}

}  // namespace carom
