#include <fmt/core.h>

#include "app/src/viewer/panels/key_fields.hpp"
#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

constexpr double rpm_per_radian = 60 / (2 * pi);

void motion_fields(Viewer& viewer, Motion& motion) {
    ui::heading("Motion");
    if (!motion.keyframes.empty()) return ui::fact("Keyframes", ui::count(motion.keyframes.size()));

    // An edited motion starts at once and at full speed.
    bool changed = key_fields(viewer, motion, {"loop", "start", "ramp"});
    if (Vec3d rpm = motion.spin * rpm_per_radian; ui::vector("Spin", rpm, 0.2, "Turns a minute about x, y and z.")) {
        motion.spin = rpm / rpm_per_radian;
        changed = true;
    }
    if (!changed) return;
    viewer.edit([id = viewer.selected.id, motion](Player& player) { player.document().set_motion(id, motion); });
}

/// Returns whether the user changed a value.
bool joint_fields(const Viewer& viewer, Joint& joint) {
    const bool turns = joint.kind == Joint::Kind::hinge;
    const auto travel = [&](double value) {
        return turns ? fmt::format("{:.4g}°", to_degrees(value)) : fmt::format("{:.4g} m", value);
    };
    const char* speed_unit = turns ? "rad/s" : "m/s";

    ui::heading(turns ? "Hinge" : "Slider");
    const std::vector<JointState>& states = viewer.instant().joints;
    if (const auto state = std::ranges::find(states, viewer.selected.id, &JointState::collider); state != states.end())
        ui::fact("Travel, speed", fmt::format("{}, {:.4g} {}", travel(state->travel), state->speed, speed_unit));
    if (joint.low > -infinity || joint.high < infinity)
        ui::fact("Limits", fmt::format("{} to {}", travel(joint.low), travel(joint.high)));

    // The key table gives the units of both kinds at once, which would not fit a field.
    const auto number = [&](KeyInfo key, double& value, const char* unit) {
        key.unit = unit;
        return key_field(viewer, key, value, value);
    };
    bool changed = key_field(viewer, key_of<Joint>("axis"), joint.axis, {});
    changed |= number(key_of<Joint>("mass"), joint.mass, "kg");
    if (turns) changed |= number(key_of<Joint>("inertia"), joint.inertia, "kg m²");
    changed |= number(key_of<Joint>("force"), joint.force, turns ? "N m" : "N");
    changed |= number(key_of<Joint>("stiffness"), joint.stiffness, turns ? "N m/rad" : "N/m");
    changed |= number(key_of<Joint>("damping"), joint.damping, turns ? "N m s/rad" : "N s/m");
    if (joint.motor_speed) changed |= number(key_of<Joint>("motor_speed"), *joint.motor_speed, speed_unit);
    return changed;
}

}  // namespace

void collider_sheet(Viewer& viewer, Collider& collider) {
    ImGui::BeginDisabled(!collider.motion.keyframes.empty());
    bool changed = placement_fields(viewer, collider.transform);
    ImGui::EndDisabled();
    changed |= ui::number("Scale", collider.transform.scale, "", allow::positive);
    changed |= key_fields(viewer, collider);

    if (!std::holds_alternative<shape::Group>(collider.shape)) ui::heading(shape_name(collider.shape));
    changed |= std::visit([&](auto& shape) { return key_fields(viewer, shape); }, collider.shape);
    if (collider.joint) changed |= joint_fields(viewer, *collider.joint);
    if (changed) viewer.commit_selected();
    if (!collider.joint) motion_fields(viewer, collider.motion);
}

}  // namespace carom::app::panel
