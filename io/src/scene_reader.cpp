#include "carom/io/scene_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace carom {
namespace {

Colour read_colour(const TomlValue& value) {
    const std::string text = value.text();
    const char* end = text.data() + text.size();
    std::uint32_t bits = 0;
    if (text.size() != 7 || text[0] != '#' || std::from_chars(text.data() + 1, end, bits, 16).ptr != end) {
        value.fail("must be like \"#e07b39\", not " + in_quotes(text));
    }
    return {std::uint8_t(bits >> 16), std::uint8_t(bits >> 8), std::uint8_t(bits)};
}

void read_gas_and_wear(TomlTable& table, Material& material, bool diffuse_given) {
    table.read("temperature", material.temperature, allow::not_negative);
    // A warm wall is diffuse, unless it or the default material says how much.
    if (table.find("temperature") && material.temperature > 0 && !diffuse_given) material.diffuse = 1;
    table.read("sticking", material.sticking, allow::fraction);
    table.read("molar_mass", material.molar_mass, allow::positive);
    if (material.molar_mass > 1) table.require("molar_mass").fail("is in kg/mol, and at most 1: nitrogen has 0.028");
    table.read("hardness", material.hardness, allow::positive);
    if (material.hardness < 1e4) table.require("hardness").fail("is in Pa: 150 Vickers is about 1.5e9");
    table.read("finnie", material.finnie, allow::not_negative);
    table.read("archard", material.archard, allow::not_negative);
}

SceneCamera read_camera(TomlTable table) {
    SceneCamera camera;
    const TomlValue position = table.require("position");
    camera.position = position.vector();
    table.read("target", camera.target);
    table.read("fov_degrees", camera.fov_degrees, {.low = 1, .high = 150});
    table.read("orthographic", camera.orthographic);
    table.finish();
    if (camera.position == camera.target) position.fail("must differ from 'target'");
    return camera;
}

}  // namespace

void SceneReader::read(TomlTable root) {
    // A misspelt table would otherwise show itself as a missing name somewhere else.
    const auto title = root.find("title"), description = root.find("description");
    const auto world = root.find("world"), materials = root.find("materials"), view = root.find("view");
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
    if (view) read_view(view->table());

    read_colliders(std::move(colliders));
    colliders_ = scene_.colliders;
    for (TomlTable& table : particles) {
        scene_.particles.push_back(read_particle_set(table));
        table.finish();
    }
    read_emitters(std::move(emitters));
    const ColliderSubtrees subtrees(scene_.colliders);
    for (TomlTable& table : measurements) read_measurement(table, subtrees);
    read_script(std::move(script));
    for (TomlTable& table : expectations) {
        scene_.expectations.push_back(read_expectation(table, names_));
        table.finish();
    }
}

void SceneReader::read_world(TomlTable table) {
    WorldSettings& settings = scene_.settings;
    table.read("dt", settings.dt, allow::positive);
    table.read("duration", scene_.duration, allow::up_to_infinity);
    if (const auto axis = table.find("up"))
        scene_.look.z_up = axis->choice(std::array<std::string_view, 2>{"y", "z"}) == 1;
    if (scene_.look.z_up) std::swap(settings.gravity.y, settings.gravity.z);
    table.read("gravity", settings.gravity);
    table.read("drag", settings.drag, allow::not_negative);
    table.read("rest_speed", settings.rest_speed, allow::not_negative);
    if (const auto seed = table.find("seed")) settings.seed = seed->whole();
    table.read("particle_collisions", settings.particle_collisions);
    table.read("periodic", settings.periodic, allow::not_negative);
    if (const auto bounds = table.find("bounds")) settings.bounds = bounds->box();
    table.read("sample_interval", scene_.sample_interval, allow::positive);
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
        read_material_values(values, materials.back());
        const bool gives_diffuse = values.find("diffuse").has_value();
        if (entry.key() == "default") default_gives_diffuse = gives_diffuse;
        read_gas_and_wear(values, materials.back(), gives_diffuse || default_gives_diffuse);
        scene_.look.materials.resize(materials.size());
        scene_.look.materials.back() = read_paint(values);
        values.finish();
    }
}

void SceneReader::read_pair(TomlTable& table) {
    const TomlValue both = table.require("materials");
    const std::vector<TomlValue> sides = both.list();
    if (sides.size() != 2) both.fail("must name two materials");
    MaterialPair pair{{MaterialId(names_.materials.id(sides[0])), MaterialId(names_.materials.id(sides[1]))}};
    std::ranges::sort(pair.materials);
    if (std::ranges::count(scene_.settings.pairs, pair.materials, &MaterialPair::materials) != 0) {
        both.fail("names the same two as an earlier [[pairs]] table");
    }
    read_material_values(table, pair);
    table.finish();
    scene_.settings.pairs.push_back(pair);
}

void SceneReader::read_view(TomlTable table) {
    Look& look = scene_.look;
    if (const auto camera = table.find("camera")) look.camera = read_camera(camera->table());
    if (const auto by = table.find("colour_by")) look.colour_by = ColourBy(by->choice(colour_by_names));
    if (const auto background = table.find("background")) look.background = read_colour(*background);
    table.read("trails", look.trails, allow::not_negative);
    if (const auto map = table.find("map")) look.map = MapQuantity(map->choice(map_quantity_names));
    table.finish();
}

std::string SceneReader::read_new_name(const TomlValue& value) const {
    std::string name = value.text();
    if (const auto fault = fault_in_name(name)) value.fail(fmt::format("is {}, but {}", in_quotes(name), *fault));
    if (names_.colliders.find(name) || names_.emitters.find(name) || names_.named_sets.find(name)) {
        value.fail("must be unique, but " + in_quotes(name) + " is already taken");
    }
    return name;
}

std::optional<MaterialId> SceneReader::read_material_name(TomlTable& table) const {
    const auto name = table.find("material");
    if (!name) return std::nullopt;
    return MaterialId(names_.materials.id(*name));
}

std::filesystem::path SceneReader::read_path(const TomlValue& value) const {
    std::filesystem::path path = scene_.file.parent_path() / value.text();
    if (!mirror_.empty()) path = mirror_ / path.lexically_normal().relative_path();
    std::error_code error;
    if (std::filesystem::is_directory(path, error)) value.fail("is " + in_quotes(value.text()) + ", which is a folder");
    if (error) value.fail(fmt::format("cannot be read: {}: {}", path.string(), error.message()));
    return path;
}

Mask read_layers(TomlTable& table) {
    const auto layers = table.find("layers");
    if (!layers) return all_layers;
    Mask mask = 0;
    for (const TomlValue& layer : layers->one_or_more()) mask |= Mask{1} << layer.whole(0, 31);
    return mask;
}

Paint read_paint(TomlTable& table) {
    Paint paint;
    if (const auto colour = table.find("colour")) paint.colour = read_colour(*colour);
    table.read("opacity", paint.opacity, allow::fraction);
    return paint;
}

}  // namespace carom
