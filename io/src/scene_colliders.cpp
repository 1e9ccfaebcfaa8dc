// Reads `[[colliders]]`: their shapes, poses and motions.
#include <fmt/format.h>

#include "carom/math/euler.hpp"
#include "io/src/scene_joints.hpp"
#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

template <std::size_t Count>
std::array<double, Count> read_array(const TomlValue& value) {
    std::array<double, Count> result{};
    std::ranges::copy(value.numbers(Count), result.begin());
    return result;
}

// What is left to do once a shape's keys have been read: defaults and rules that join several keys. Most need none.
void complete(TomlTable& /*table*/, auto& /*shape*/) {}

void complete(TomlTable& table, shape::Convex& convex) {
    const TomlValue planes = table.require("planes");
    if (convex.planes.empty() || convex.planes.size() > limits::convex_planes)
        planes.fail(fmt::format("must hold from 1 to {} planes, not {}", limits::convex_planes, convex.planes.size()));
    for (std::size_t index = 0; const auto& [x, y, z, offset] : convex.planes) {
        if (Vec3d{x, y, z} == Vec3d{}) planes.list()[index].fail("holds a plane whose normal is zero");
        ++index;
    }
}

void complete(TomlTable& table, shape::Wall& wall) {
    if (wall.from == wall.to) table.require("to").fail("must differ from 'from'");
}

void complete(TomlTable& table, shape::Tube& tube) {
    if (!table.has("top_radius")) tube.top_radius = tube.radius;
    if (tube.radius == 0 && tube.top_radius == 0)
        table.require("radius").fail("must be greater than 0, unless 'top_radius' is");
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
    if (const auto about = table.find("about")) motion.about = about->vector();
    table.finish();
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

void read_pose(TomlTable& table, Transformd& transform) {
    if (const auto position = table.find("position")) transform.position = position->vector();
    if (const auto rotation = table.find_one_of(rotation_keys)) transform.rotation = read_rotation(*rotation);
}

Oscillation SceneReader::read_oscillation(TomlTable table) {
    Oscillation oscillation;
    read_keys(table, oscillation);
    if (table.find("axis") || table.find("degrees")) {
        const Vec3d axis = normalized(table.require("axis").direction());
        oscillation.swing = axis * to_radians(table.require("degrees").number());
    }
    table.finish();
    if (!table.has("amplitude") && !table.has("axis"))
        table.fail("'oscillation' needs 'amplitude', or 'axis' and 'degrees'");
    return oscillation;
}

Motion SceneReader::read_motion(TomlTable& table, const Transformd& transform) {
    Motion motion;
    read_keys(table, motion);
    if (const auto spin = table.find("spin")) read_spin(spin->table(), motion);
    if (const auto oscillation = table.find("oscillation")) motion.oscillation = read_oscillation(oscillation->table());
    if (const auto keyframes = table.find("keyframes")) motion.keyframes = read_keyframes(*keyframes, transform);
    if (motion.loop && motion.keyframes.empty()) table.require("loop").fail("needs 'keyframes' to repeat");

    if (motion.about || motion.start != 0 || motion.ramp != 0) warn_of_unused_motion_keys(table);
    return motion;
}

void SceneReader::warn_of_unused_motion_keys(TomlTable& table) {
    if (!table.has("spin") && !(table.has("oscillation") && table.require("oscillation").table().has("axis"))) {
        warn_of_no_effect(table, {"about"},
                          table.has("joint") ? "here; for a hinge, put it inside 'joint'"
                                             : "without 'spin', or an 'oscillation' with an 'axis'");
    } else if (table.has("spin") && table.require("spin").table().has("about")) {
        warn_of_no_effect(table, {"about"}, "here, as 'spin' has its own");
    }
    const auto has = [&](std::string_view key) { return table.has(key); };
    if (std::ranges::none_of(std::array{"velocity", "spin", "oscillation", "keyframes", "surface_velocity"}, has))
        warn_of_no_effect(table, {"start", "ramp"}, "without a motion; to switch a collider on later, use [[script]]");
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
    refuse_nested_joints(tables);
    warn_of_hinge_masses(scene_, tables);
}

Collider SceneReader::read_collider(TomlTable& table) {
    Collider collider;
    if (const auto name = table.find("name")) collider.name = name->text();
    collider.shape = read_shape(table);
    read_pose(table, collider.transform);
    if (const auto scale = table.find("scale")) read_scale(*scale, collider);
    read_keys(table, collider);
    collider.motion = read_motion(table, collider.transform);
    if (collider.joint && moves(collider.motion))
        table.require("joint").fail(
            "does not go with a motion on one collider; give the motion to a parent or a child");
    if (std::holds_alternative<shape::Group>(collider.shape))
        warn_of_no_effect(table, {"material", "response", "layers"}, "on a group; give it to each of the children");
    if (collider.response == Response::sense)
        warn_of_no_effect(table, {"hollow"}, "on a sensor, which has no solid side");
    return collider;
}

Shape SceneReader::read_shape(TomlTable& table) {
    Shape shape = alternatives<Shape>()[table.require("shape").choice(scene_names<Shape>)];
    if (std::holds_alternative<shape::Surface>(shape) && given_mesh_) return shape::Surface{given_mesh_};
    if (auto* plane = std::get_if<shape::Plane>(&shape)) plane->normal = up();
    std::visit(
        [&](auto& kind) {
            this->read_keys(table, kind);
            complete(table, kind);
        },
        shape);
    return shape;
}

}  // namespace carom
