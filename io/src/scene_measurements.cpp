// Reads and writes `[[measurements]]`.
#include <algorithm>

#include "io/src/scene_reader.hpp"
#include "io/src/scene_writer.hpp"

namespace carom {
namespace {

/// Whether a kind of measurement takes a key. One that is not named here applies to every kind.
bool takes_key(Measurement::Kind kind, std::string_view key) {
    if (key == "collider") return kind != Measurement::Kind::region;
    if (key == "among") return kind == Measurement::Kind::flow;
    if (key == "about" || key == "area") return kind == Measurement::Kind::force;
    return key != "box" || kind == Measurement::Kind::region;
}

/// Whether a material absorbs particles from the start, or will once the script has changed it.
bool ever_sticks(MaterialId id, const Scene& scene) {
    const auto makes_it_stick = [&](const ScriptEntry& entry) {
        const auto* set = std::get_if<action::SetMaterial>(&entry.action);
        return set != nullptr && set->id == id && set->applied_to({}).sticking > 0;
    };
    return scene.settings.materials[id].sticking > 0 || std::ranges::any_of(scene.script, makes_it_stick);
}

/// Refuses a measurement that could only ever give zeros.
void check_members(const Measurement& measurement, std::span<const ColliderId> members, const Scene& scene,
                   const TomlValue& collider) {
    const auto counts = [&](ColliderId id) {
        const Collider& member = scene.colliders[id];
        return member.response != Response::bounce || ever_sticks(member.material.value_or(0), scene);
    };
    if (measurement.kind == Measurement::Kind::flow && std::ranges::none_of(members, counts))
        collider.fail(
            "has no flow to measure: give it response = \"absorb\" or \"sense\", or a material that has 'sticking'");
    if (members.empty() && measurement.kind == Measurement::Kind::joint) collider.fail("has no 'joint' to measure");
    if (members.empty())
        collider.fail(measurement.kind == Measurement::Kind::map ? "must be a mesh or a tube to have a map"
                                                                 : "has no surface");
}

}  // namespace

void SceneReader::read_measurement(TomlTable& table, const ColliderSubtrees& subtrees) {
    Measurement measurement{.kind = Measurement::Kind(table.require("kind").choice(measurement_kind_names))};
    read_keys(table, measurement, [&](std::string_view key) { return takes_key(measurement.kind, key); });
    std::string default_name = measurement.box ? "region" : "all";
    if (takes_key(measurement.kind, "collider")) {
        const TomlValue collider = table.require("collider");
        default_name = collider.text();
        check_members(measurement, subtrees.members_of(measurement), scene_, collider);
    }
    if (takes_key(measurement.kind, "among") && table.has("among") &&
        std::ranges::count(measurement.among, measurement.collider) == 0)
        table.require("among").fail("must list this measurement's own collider too");
    if (!table.has("name")) measurement.name = default_name;
    if (const auto fault = fault_in_name(measurement.name)) table.require("name").fail(*fault);
    table.finish();

    for (const Quantity& quantity : quantities_of({&measurement, 1}, scene_.colliders)) {
        if (names_.quantities.find(quantity.name))
            table.fail("an earlier measurement gives " + in_quotes(quantity.name) +
                       " too; give this one another 'name'");
        names_.quantities.add(quantity.name, quantity_count_++);
    }
    scene_.measurements.push_back(std::move(measurement));
}

std::string SceneWriter::measurement_tables() {
    const ColliderSubtrees subtrees(scene_.colliders);
    std::string text;
    for (const Measurement& measurement : scene_.measurements) {
        // Its collider may have been taken away since.
        if (measurement.collider && subtrees.members_of(measurement).empty()) continue;
        TomlKeys keys;
        add_keys(keys, measurement);
        text += keys.as_table("[[measurements]]");
    }
    return text;
}

}  // namespace carom
