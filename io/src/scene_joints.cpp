// Reads and writes a collider's `joint`.
#include "io/src/scene_reader.hpp"
#include "io/src/scene_writer.hpp"

namespace carom {
namespace {

void read_limits(const TomlValue& value, Joint& joint) {
    const bool in_degrees = value.key() == "limits_degrees";
    if (in_degrees && joint.kind == Joint::Kind::slider)
        value.fail("applies only to a hinge; give a slider 'limits' in metres");
    const std::vector<double> ends = value.numbers(2, {-infinity, infinity});
    if (ends[0] > 0 || ends[1] < 0)
        value.fail("counts from the starting pose, so it must be [low, high] with low <= 0 <= high");
    joint.low = in_degrees ? to_radians(ends[0]) : ends[0];
    joint.high = in_degrees ? to_radians(ends[1]) : ends[1];
}

}  // namespace

void SceneReader::read_value(const TomlValue& value, const Rule& /*rule*/, Joint& field) {
    TomlTable table = value.table();
    read_keys(table, field);
    if (const auto limits = table.find_one_of(std::array<std::string_view, 2>{"limits", "limits_degrees"}))
        read_limits(*limits, field);
    table.finish();

    if (field.kind == Joint::Kind::hinge) {
        if (!table.has("inertia")) table.fail("a hinge needs its 'inertia' about its axis, in kg m^2");
    } else {
        if (!table.has("mass")) table.fail("a slider needs a 'mass'");
        if (field.mass == 0) table.require("mass").fail("of a slider must not be 0");
        warn_of_no_effect(table, {"inertia", "about"}, "on a slider");
    }
    if (field.motor_speed && field.force <= 0)
        table.require("motor_speed").fail("needs a 'force' greater than 0: the most that the motor can exert");
}

/// The colliders must have no cycle. Each is visited once on the way up from a joint.
void SceneReader::refuse_nested_joints(std::span<TomlTable> tables) const {
    const std::vector<Collider>& colliders = scene_.colliders;
    std::vector<bool> visited(colliders.size());
    for (ColliderId id = 0; id < tables.size(); ++id) {
        if (!colliders[id].joint) continue;
        for (std::optional<ColliderId> at = colliders[id].parent; at && !visited[*at]; at = colliders[*at].parent) {
            if (colliders[*at].joint) {
                tables[id].require("joint").fail("cannot be under another joint, and the ancestor " +
                                                 in_quotes(colliders[*at].name) + " has one");
            }
            visited[*at] = true;
        }
    }
}

std::string SceneWriter::written(const Rule& /*rule*/, const Joint& joint) {
    TomlKeys keys;
    add_keys(keys, joint);
    if (joint.low != -infinity || joint.high != infinity) {
        const bool turns = joint.kind == Joint::Kind::hinge;
        keys.add_toml(turns ? "limits_degrees" : "limits",
                      written(turns ? Form::degrees : Form::plain, std::array{joint.low, joint.high}));
    }
    return TomlKeys::written(keys);
}

}  // namespace carom
