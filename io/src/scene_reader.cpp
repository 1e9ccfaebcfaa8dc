#include "io/src/scene_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace carom {

void SceneReader::read(TomlTable root) {
    // A misspelt table would otherwise show itself as a missing name somewhere else.
    const auto title = root.find("title"), description = root.find("description");
    const auto world = root.find("world"), materials = root.find("materials"), view = root.find("view");
    const auto clumps = root.find("clumps");
    auto pairs = root.tables("pairs"), colliders = root.tables("colliders"), particles = root.tables("particles");
    auto emitters = root.tables("emitters"), script = root.tables("script"), expectations = root.tables("expect");
    auto measurements = root.tables("measurements");
    root.finish();

    if (title) scene_.title = title->text();
    if (description) scene_.description = description->text();
    scene_.world_place = world ? world->place() : Place{scene_.file.string()};
    if (world) read_world(world->table());
    names_.materials.add("default", 0);
    if (materials) read_materials(materials->table());
    for (TomlTable& table : pairs) read_pair(table);
    if (clumps && !clumps->is_table()) clumps->fail("must be named tables, such as [clumps.rock], in single brackets");
    if (clumps) read_clumps(clumps->table());
    if (view) {
        TomlTable table = view->table();
        read_keys(table, scene_.look);
        table.finish();
    }

    read_colliders(std::move(colliders));
    colliders_ = scene_.colliders;
    for (TomlTable& table : particles) {
        scene_.particles.push_back(read_particle_set(table));
        table.finish();
    }
    read_emitters(std::move(emitters));
    read_script(std::move(script));
    const ColliderSubtrees subtrees(scene_.colliders);
    for (TomlTable& table : measurements) read_measurement(table, subtrees);
    if (view && std::ranges::count(scene_.measurements, Measurement::Kind::map, &Measurement::kind) == 0)
        warn_of_no_effect(view->table(), {"map"}, "without a [[measurements]] table with kind = \"map\"");
    for (TomlTable& table : expectations) {
        scene_.expectations.push_back(read_expectation(table));
        table.finish();
    }
}

void SceneReader::read_world(TomlTable table) {
    WorldSettings& settings = scene_.settings;
    if (const auto duration = table.find("duration")) scene_.duration = duration->number(allow::up_to_infinity);
    if (const auto axis = table.find("up")) scene_.look.z_up = axis->choice(up_names) == 1;
    if (scene_.look.z_up) std::swap(settings.gravity.y, settings.gravity.z);
    read_keys(table, settings);
    if (const auto interval = table.find("sample_interval"))
        scene_.sample_interval = interval->number(allow::above_zero);
    table.finish();
}

void SceneReader::read_materials(const TomlTable& table) {
    std::vector<Material>& materials = scene_.settings.materials;
    std::vector<TomlValue> entries = table.entries();
    // The default fills in what the others omit, wherever it stands in the file.
    std::ranges::stable_partition(entries, [](const TomlValue& entry) { return entry.key() == "default"; });
    bool default_gives_diffuse = false;
    for (const TomlValue& entry : entries) {
        if (!entry.is_table()) entry.fail("must stand in a named material's table, such as [materials.default]");
        if (entry.key() != "default") {
            if (materials.size() == limits::materials)
                entry.fail(fmt::format("is past the limit of {} materials", limits::materials));
            names_.materials.add(entry.key(), std::uint32_t(materials.size()));
            materials.push_back(materials.front());
            materials.back().name = entry.key();
        }
        TomlTable values = entry.table();
        Material& material = materials.back();
        read_keys(values, material);
        for (const MaterialKey& key : material_keys) {
            if (values.has(key.name)) give(material, key, material.*key.member);
        }
        // A warm wall is diffuse, unless it or the default material says how much.
        if (entry.key() == "default") default_gives_diffuse = values.has("diffuse");
        if (values.has("temperature") && material.temperature > 0 && !values.has("diffuse") && !default_gives_diffuse)
            material.diffuse = 1;
        scene_.look.materials.resize(materials.size());
        scene_.look.materials.back() = read_paint(values);
        values.finish();
    }
}

void SceneReader::read_pair(TomlTable& table) {
    MaterialPair pair;
    read_keys(table, pair);
    std::ranges::sort(pair.materials);
    if (std::ranges::count(scene_.settings.pairs, pair.materials, &MaterialPair::materials) != 0)
        table.require("materials").fail("names the same two as an earlier [[pairs]] table");
    table.finish();
    scene_.settings.pairs.push_back(pair);
}

Paint SceneReader::read_paint(TomlTable& table) {
    Paint paint;
    read_keys(table, paint);
    return paint;
}

void SceneReader::warn_of_no_effect(const TomlTable& table, std::initializer_list<std::string_view> keys,
                                    std::string_view why) {
    if (std::ranges::none_of(keys, [&](std::string_view key) { return table.has(key); })) return;
    for (const TomlValue& value : table.entries()) {
        if (std::ranges::count(keys, value.key()) == 0) continue;
        scene_.warnings.push_back(fmt::format("{}: '{}' has no effect {}", to_string(value.place()), value.key(), why));
    }
}

std::string SceneReader::read_new_name(const TomlValue& value) const {
    std::string name = value.text();
    if (const auto fault = fault_in_name(name)) value.fail(fmt::format("is {}, but {}", in_quotes(name), *fault));
    if (names_.colliders.find(name) || names_.emitters.find(name) || names_.named_sets.find(name)) {
        value.fail("must be unique, but " + in_quotes(name) + " is already taken");
    }
    return name;
}

std::filesystem::path SceneReader::read_path(const TomlValue& value) const {
    std::filesystem::path path = scene_.file.parent_path() / value.text();
    if (!mirror_.empty()) path = mirror_ / path.lexically_normal().relative_path();
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) value.fail("is " + in_quotes(value.text()) + ", which is a folder");
    if (error) value.fail(fmt::format("cannot be read: {}: {}", path.string(), error.message()));
    return path;
}

}  // namespace carom
