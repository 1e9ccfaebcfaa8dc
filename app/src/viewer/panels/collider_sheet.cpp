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

}  // namespace

void collider_sheet(Viewer& viewer, Collider& collider) {
    ImGui::BeginDisabled(!collider.motion.keyframes.empty());
    bool changed = placement_fields(viewer, collider.transform);
    ImGui::EndDisabled();
    changed |= ui::number("Scale", collider.transform.scale, "", allow::positive);
    changed |= key_fields(viewer, collider);

    if (!std::holds_alternative<shape::Group>(collider.shape)) ui::heading(shape_name(collider.shape));
    changed |= std::visit([&](auto& shape) { return key_fields(viewer, shape); }, collider.shape);
    if (changed) viewer.commit_selected();
    motion_fields(viewer, collider.motion);
}

}  // namespace carom::app::panel
