// Reads and writes a collider's `joint`.
#include "io/src/scene_joints.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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

/// A `set_joint` of the script.
struct JointChange {
    const action::SetJoint* set;
    TomlTable* table;
    std::size_t entry;
    std::optional<std::uint64_t> step;  ///< Known only if its trigger is a time.

    /// Whether it is sure to happen first. Those of one step happen in the order of the script.
    [[nodiscard]] bool precedes(const JointChange& other) const {
        return step && other.step && std::pair(*step, entry) < std::pair(*other.step, other.entry);
    }
    [[nodiscard]] bool gives_force() const { return set->force.has_value(); }
    [[nodiscard]] bool gives_negative_force() const { return set->force.value_or(0) < 0; }
};

/// Whether the joint's force may be negative when `change` happens.
bool may_meet_negative_force(const JointChange& change, const Joint& joint, std::span<const JointChange> changes) {
    const JointChange* last = nullptr;
    for (const JointChange& other : changes) {
        if (other.gives_force() && other.precedes(change) && (last == nullptr || last->precedes(other))) last = &other;
    }
    return last != nullptr ? last->gives_negative_force() : joint.force < 0;
}

void check_motor(const Joint& joint, std::span<const JointChange> changes) {
    const auto has_speed = [](const JointChange& change) { return change.set->motor_speed.has_value(); };
    if (!joint.motor_speed && std::ranges::none_of(changes, has_speed)) return;

    // A motor stays one, so each negative force must come before all that make it one.
    for (const JointChange& change : changes) {
        if (!change.gives_negative_force()) continue;
        const auto may_be_first = [&](const JointChange& other) { return has_speed(other) && !change.precedes(other); };
        if (joint.motor_speed || std::ranges::any_of(changes, may_be_first)) {
            change.table->require("force").fail(
                "must not be negative while the joint may be a motor, as it is the most that a motor can exert");
        }
    }
    const bool has_force = joint.force != 0 || std::ranges::any_of(changes, &JointChange::gives_force);
    for (const JointChange& change : changes) {
        if (!has_speed(change) || change.gives_force()) continue;
        const TomlValue speed = change.table->require("motor_speed");
        if (!has_force) speed.fail("makes a motor with no 'force', which is the most that it can exert");
        if (may_meet_negative_force(change, joint, changes))
            speed.fail(
                "may find the joint's force negative; give a 'force' with it: the most that the motor can exert");
    }
}

}  // namespace

void warn_of_hinge_masses(Scene& scene, std::span<TomlTable> tables) {
    for (ColliderId id = 0; id < tables.size(); ++id) {
        const Collider& collider = scene.colliders[id];
        if (!collider.joint || collider.joint->kind != Joint::Kind::hinge || collider.joint->mass == 0) continue;
        const Joint& joint = *collider.joint;
        const auto warn = [&](std::string_view key, const std::string& words) {
            const Place place = tables[id].require("joint").table().require(key).place();
            scene.warnings.push_back(fmt::format("{}: '{}' {}", to_string(place), key, words));
        };
        const Vec3d arm = collider.transform.position - joint.about.value_or(collider.transform.position);
        double distance = length(cross(arm, normalized(joint.axis)));
        if (distance <= 1e-9 * length(arm)) {
            warn("mass",
                 "has no effect, as it lies on the hinge's axis; put the collider's 'position' at the centre of mass, "
                 "and the joint's 'about' on the axis");
            continue;
        }
        for (std::optional<ColliderId> at = collider.parent; at; at = scene.colliders[*at].parent)
            distance *= scene.colliders[*at].transform.scale;
        constexpr double rounding = 0.01;  // Of an inertia that is written with three digits.
        if (const double least = joint.mass * square(distance); joint.inertia < least * (1 - rounding)) {
            warn("inertia", fmt::format("is less than mass x distance^2 = {:g}; it must be about the hinge's axis, so "
                                        "add that to an inertia about the centre of mass",
                                        least));
        }
    }
}

void check_scripted_motors(const Scene& scene, std::span<TomlTable> tables) {
    std::map<ColliderId, std::vector<JointChange>> by_collider;
    for (std::size_t index = 0; index < tables.size(); ++index) {
        const ScriptEntry& entry = scene.script[index];
        const auto* set = std::get_if<action::SetJoint>(&entry.action);
        if (set == nullptr) continue;
        std::optional<std::uint64_t> step;
        if (const auto* timed = std::get_if<trigger::Time>(&entry.trigger))
            step = steps_in(timed->time + entry.delay, scene.settings.dt);
        by_collider[set->id].push_back({set, &tables[index], index, step});
    }
    for (const auto& [id, changes] : by_collider) {
        if (const std::optional<Joint>& joint = scene.colliders[id].joint) check_motor(*joint, changes);
    }
}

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
