#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

constexpr double rpm_per_radian = 60 / (2 * pi);

/// The fields that a shape has, found by their names.
template <typename Form>
bool shape_fields(Form& form, double step) {
    bool changed = false;
    if constexpr (requires { form.size; }) changed |= ui::vector("Size", form.size, step);
    if constexpr (requires { form.normal; }) changed |= ui::vector("Normal", form.normal, 0.005);
    if constexpr (requires { form.from.x; }) {
        changed |= ui::vector("From", form.from, step);
        changed |= ui::vector("To", form.to, step);
    }
    if constexpr (requires { form.radius; }) changed |= ui::number("Radius", form.radius, "m");
    if constexpr (requires { form.top_radius; }) {
        changed |= ui::number("Top radius", form.top_radius, "m");
        changed |= ui::number("Height", form.height, "m");
        changed |= ui::toggle("Caps", form.caps);
    }
    if constexpr (requires { form.hollow; }) changed |= ui::toggle("Hollow", form.hollow, "Keeps particles inside.");
    if constexpr (requires { form.mesh; }) ui::fact("Triangles", ui::count(form.mesh->triangles.size()));
    return changed;
}

void motion_fields(Viewer& viewer, Motion& motion) {
    ui::heading("Motion");
    if (!motion.keyframes.empty()) return ui::fact("Keyframes", ui::count(motion.keyframes.size()));

    const double step = viewer.length_step();
    bool changed = ui::vector("Velocity", motion.velocity, step, "m/s, in the parent's frame.");
    if (Vec3d rpm = motion.spin * rpm_per_radian; ui::vector("Spin", rpm, 0.2, "Turns a minute about x, y and z.")) {
        motion.spin = rpm / rpm_per_radian;
        changed = true;
    }
    changed |= ui::vector("Belt", motion.surface_velocity, step, "m/s, of a surface that runs and stays in place.");
    if (!changed) return;
    viewer.edit([id = viewer.selected.id, motion](Player& player) { player.document().set_motion(id, motion); });
}

}  // namespace

void collider_sheet(Viewer& viewer, Collider& collider) {
    bool changed = ui::toggle("Switched on", collider.enabled);
    ImGui::BeginDisabled(!collider.motion.keyframes.empty());
    changed |= placement_fields(viewer, collider.transform);
    ImGui::EndDisabled();
    changed |= ui::number("Scale", collider.transform.scale, "", 0, 1e-12);
    changed |= material_field(viewer, collider.material);
    changed |= ui::choice("Response", collider.response, scene_words::responses);

    if (!std::holds_alternative<shape::Group>(collider.shape)) ui::heading(shape_name(collider.shape));
    changed |= std::visit([&](auto& form) { return shape_fields(form, viewer.length_step()); }, collider.shape);
    if (changed) viewer.commit_selected();
    motion_fields(viewer, collider.motion);
}

}  // namespace carom::app::panel
