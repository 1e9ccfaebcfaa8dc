#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"
#include "carom/math/euler.hpp"

namespace carom::app::panel {

void inspector(Viewer& viewer, float bottom) {
    if (viewer.selected == Selected{}) return;
    const float margin = em(0.7F);
    ui::begin_card("inspector", viewer.viewport.GetTR() + ImVec2(-margin, margin), {1, 0}, em(inspector_width),
                   bottom - viewer.viewport.Min.y - 2 * margin);
    ImGui::AlignTextToFramePadding();
    ui::title(viewer.name_of(viewer.selected), colours::selection);

    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, ImGui::GetStyle().ItemSpacing.y});
    const float button = ImGui::GetFrameHeight() + em(0.4F);
    ImGui::SameLine(ImGui::GetContentRegionMax().x - 2 * button);
    command_button(viewer, "Delete", icon::trash);
    ImGui::SameLine();
    command_button(viewer, "Deselect", icon::close);
    ImGui::PopStyleVar();

    if (viewer.selected.kind == Selected::Kind::particle) particle_sheet(viewer);
    ImGui::BeginDisabled(!viewer.state.editable);
    if (Collider* collider = viewer.selected_collider()) collider_sheet(viewer, *collider);
    if (Emitter* emitter = viewer.selected_emitter()) emitter_sheet(viewer, *emitter);
    ImGui::EndDisabled();
    ImGui::End();
}

bool placement_fields(const Viewer& viewer, Transformd& transform) {
    const bool moved =
        ui::vector("Position", transform.position, viewer.length_step(), "Metres, in the parent's frame.");
    const auto [yaw, pitch, roll] = to_euler(transform.rotation);
    const auto tidy = [](double degrees) { return std::round(degrees * 1e6) / 1e6 + 0.0; };
    Vec3d angles{tidy(yaw), tidy(pitch), tidy(roll)};
    const bool turned = ui::vector("Rotation", angles, 0.5, "Degrees of yaw, pitch and roll: about y, x and z.");
    if (turned) transform.rotation = to_quaternion(EulerDegrees<double>{angles.x, angles.y, angles.z});
    return moved || turned;
}

}  // namespace carom::app::panel
