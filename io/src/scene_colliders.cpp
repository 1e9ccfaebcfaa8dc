#include <fmt/format.h>

#include "carom/io/mesh_file.hpp"
#include "carom/io/scene_reader.hpp"
#include "carom/math/euler.hpp"

namespace carom {
namespace {

template <std::size_t Count>
std::array<double, Count> read_array(const TomlValue& value) {
    std::array<double, Count> result{};
    std::ranges::copy(value.numbers(Count), result.begin());
    return result;
}

bool read_flag(TomlTable& table, std::string_view key) {
    const auto value = table.find(key);
    return value && value->flag();
}

Quatd read_rotation(const TomlValue& value) {
    if (value.key() == "euler_degrees") {
        const auto [yaw, pitch, roll] = read_array<3>(value);
        return to_quaternion(EulerDegrees<double>{yaw, pitch, roll});
    }
    if (value.key() == "quaternion") {
        const auto [x, y, z, w] = read_array<4>(value);
        const Quatd rotation{x, y, z, w};
        if (!std::isnormal(dot(rotation, rotation))) value.fail("must not be zero");
        return normalized(rotation);
    }
    TomlTable table = value.table();
    const Vec3d axis = table.require("axis").direction();
    const double degrees = table.require("degrees").number();
    table.finish();
    return from_axis_degrees(axis, degrees);
}

shape::Convex read_convex(TomlTable& table) {
    shape::Convex convex;
    const TomlValue planes = table.require("planes");
    for (const TomlValue& item : planes.list()) {
        const std::array<double, 4> plane = read_array<4>(item);
        if (plane[0] == 0 && plane[1] == 0 && plane[2] == 0) item.fail("holds a plane whose normal is zero");
        convex.planes.push_back(plane);
    }
    if (convex.planes.empty() || convex.planes.size() > limits::convex_planes) {
        planes.fail(fmt::format("must hold from 1 to {} planes, not {}", limits::convex_planes, convex.planes.size()));
    }
    convex.hollow = read_flag(table, "hollow");
    return convex;
}

shape::Triangle read_triangle(TomlTable& table) {
    const TomlValue vertices = table.require("vertices");
    const std::vector<TomlValue> corners = vertices.list();
    if (corners.size() != 3) vertices.fail(fmt::format("must hold 3 points, not {}", corners.size()));
    return {{corners[0].vector(), corners[1].vector(), corners[2].vector()}};
}

shape::Wall read_wall(TomlTable& table) {
    const shape::Wall wall{read_array<2>(table.require("from")), read_array<2>(table.require("to"))};
    if (wall.from == wall.to) table.require("to").fail("must differ from 'from'");
    return wall;
}

shape::Tube read_tube(TomlTable& table) {
    shape::Tube tube;
    const TomlValue radius = table.require("radius");
    tube.radius = tube.top_radius = radius.number(allow::not_negative);
    table.read("top_radius", tube.top_radius, allow::not_negative);
    if (tube.radius == 0 && tube.top_radius == 0) radius.fail("must be greater than 0, unless 'top_radius' is");
    tube.height = table.require("height").number(allow::positive);
    if (const auto segments = table.find("segments"))
        tube.segments = std::uint32_t(segments->whole(3, limits::tube_segments));
    tube.caps = read_flag(table, "caps");
    return tube;
}

void read_scale(const TomlValue& scale, Collider& collider) {
    if (!scale.is_list()) {
        collider.transform.scale = scale.number(allow::positive);
        return;
    }
    auto* surface = std::get_if<shape::Surface>(&collider.shape);
    if (surface == nullptr) scale.fail("must be one number, as only a mesh takes three");
    surface->stretch = scale.vector(allow::positive);
}

void read_spin(TomlTable table, Motion& motion) {
    const Vec3d axis = normalized(table.require("axis").direction());
    motion.spin = axis * (table.require("rpm").number() * radians_a_second_per_rpm);
    table.read("about", motion.about);
    table.finish();
}

Oscillation read_oscillation(TomlTable table) {
    Oscillation oscillation;
    oscillation.frequency = table.require("frequency").number(allow::positive);
    table.read("amplitude", oscillation.amplitude);
    if (table.find("axis") || table.find("degrees")) {
        const Vec3d axis = normalized(table.require("axis").direction());
        oscillation.swing = axis * to_radians(table.require("degrees").number());
    }
    if (const auto phase = table.find("phase_degrees")) oscillation.phase = to_radians(phase->number());
    table.finish();
    if (!table.find("amplitude") && !table.find("axis"))
        table.fail("'oscillation' needs 'amplitude', or 'axis' and 'degrees'");
    return oscillation;
}

std::vector<Keyframe> read_keyframes(const TomlValue& list, Transformd pose) {
    std::vector<Keyframe> keyframes;
    for (const TomlValue& item : list.list()) {
        TomlTable table = item.table();
        const TomlValue time = table.require("time");
        read_pose(table, pose);
        table.finish();
        if (!keyframes.empty() && time.number() <= keyframes.back().time)
            time.fail("must increase from keyframe to keyframe");
        keyframes.push_back({time.number(), pose.position, pose.rotation});
    }
    if (keyframes.empty()) list.fail("must not be an empty list");
    return keyframes;
}

/// A collider that is its own ancestor, if there is one. Each is visited once.
std::optional<ColliderId> find_cycle(const std::vector<Collider>& colliders) {
    constexpr ColliderId unvisited = ~ColliderId{0};
    std::vector<ColliderId> visitor(colliders.size(), unvisited);
    for (ColliderId start = 0; start < colliders.size(); ++start) {
        std::optional<ColliderId> at = start;
        while (at && visitor[*at] == unvisited) {
            visitor[*at] = start;
            at = colliders[*at].parent;
        }
        if (at && visitor[*at] == start) return at;
    }
    return std::nullopt;
}

}  // namespace

void read_pose(TomlTable& table, Transformd& transform) {
    table.read("position", transform.position);
    constexpr std::array<std::string_view, 3> forms{"rotation", "euler_degrees", "quaternion"};
    if (const auto rotation = table.find_one_of(forms)) transform.rotation = read_rotation(*rotation);
}

Motion read_motion(TomlTable& table, Transformd transform) {
    Motion motion;
    table.read("velocity", motion.velocity);
    table.read("about", motion.about);
    if (const auto spin = table.find("spin")) read_spin(spin->table(), motion);
    if (const auto oscillation = table.find("oscillation")) motion.oscillation = read_oscillation(oscillation->table());
    if (const auto keyframes = table.find("keyframes")) motion.keyframes = read_keyframes(*keyframes, transform);
    table.read("loop", motion.loop);
    if (motion.loop && motion.keyframes.empty()) table.require("loop").fail("needs 'keyframes' to repeat");
    table.read("surface_velocity", motion.surface_velocity);
    table.read("start", motion.start);
    table.read("ramp", motion.ramp, allow::not_negative);
    return motion;
}

void SceneReader::read_colliders(std::vector<TomlTable> tables) {
    if (tables.size() > limits::colliders) {
        tables[limits::colliders].fail(fmt::format("a scene may have at most {} colliders", limits::colliders));
    }
    // A parent may come after its children.
    scene_.colliders.reserve(tables.size());
    for (ColliderId id = 0; id < tables.size(); ++id) {
        if (const auto name = tables[id].find("name")) names_.colliders.add(read_new_name(*name), id);
    }
    // Regions are colliders too, and come after all the others.
    for (auto id = ColliderId(tables.size()); TomlTable & table : tables) {
        for (TomlTable& region : table.tables("regions"))
            names_.colliders.add(read_new_name(region.require("name")), id++);
    }
    for (TomlTable& table : tables) {
        scene_.colliders.push_back(read_collider(table));
        scene_.look.colliders.push_back(read_paint(table));
        scene_.collider_places.push_back(table.place());
        table.finish();
    }
    for (ColliderId id = 0; id < tables.size(); ++id) read_regions(id, tables[id].tables("regions"));
    if (const auto id = find_cycle(scene_.colliders)) {
        const ColliderId listed = *id < tables.size() ? *id : scene_.colliders[*id].parent.value_or(0);
        tables[listed].require("parent").fail("makes " + in_quotes(scene_.colliders[listed].name) +
                                              " its own ancestor");
    }
}

Collider SceneReader::read_collider(TomlTable& table) {
    Collider collider;
    if (const auto name = table.find("name")) collider.name = name->text();
    collider.shape = read_shape(table);
    read_pose(table, collider.transform);
    if (const auto scale = table.find("scale")) read_scale(*scale, collider);
    if (const auto parent = table.find("parent")) collider.parent = names_.colliders.id(*parent);
    collider.material = read_material_name(table);
    if (const auto response = table.find("response"))
        collider.response = Response(response->choice(scene_words::responses));
    collider.mask = read_layers(table);
    collider.motion = read_motion(table, collider.transform);
    table.read("enabled", collider.enabled);
    return collider;
}

Shape SceneReader::read_shape(TomlTable& table) {
    const std::string_view kind = scene_words::shapes[table.require("shape").choice(scene_words::shapes)];
    if (kind == "plane") {
        const auto normal = table.find("normal");
        return shape::Plane{normal ? normal->direction() : up()};
    }
    if (kind == "sphere")
        return shape::Sphere{table.require("radius").number(allow::positive), read_flag(table, "hollow")};
    if (kind == "box") return shape::Box{table.require("size").vector(allow::positive), read_flag(table, "hollow")};
    if (kind == "convex") return read_convex(table);
    if (kind == "capsule") {
        return shape::Capsule{table.require("from").vector(), table.require("to").vector(),
                              table.require("radius").number(allow::positive)};
    }
    if (kind == "triangle") return read_triangle(table);
    if (kind == "wall") return read_wall(table);
    if (kind == "tube") return read_tube(table);
    if (kind == "mesh") return shape::Surface{given_mesh_ ? given_mesh_ : read_mesh_file(table.require("file"))};
    return shape::Group{};
}

std::shared_ptr<const Mesh> SceneReader::read_mesh_file(const TomlValue& file) {
    const std::filesystem::path path = read_path(file);
    std::shared_ptr<const Mesh>& mesh = meshes_[path];
    if (!mesh) {
        MeshNotes notes;
        mesh = std::make_shared<const Mesh>(read_mesh(path, &notes));
        mesh_parts_[mesh] = std::move(notes.parts);
        scene_.other_files.insert(scene_.other_files.end(), notes.buffers.begin(), notes.buffers.end());
        scene_.mesh_files.push_back({mesh, path});
    }
    return mesh;
}

}  // namespace carom
