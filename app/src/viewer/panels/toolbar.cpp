#include "app/src/viewer/panels/key_fields.hpp"
#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"

namespace carom::app::panel {
namespace {

void bullet_card(Viewer& viewer, ImVec2 corner) {
    ui::begin_card("bullet", corner, {0, 0}, em(15));
    ui::text(viewer.tool == Tool::shoot ? "Click to shoot." : "Click to drop.", colours::faint);
    ui::number("Radius", viewer.bullet.radius, "m");
    if (viewer.tool == Tool::shoot) ui::number("Speed", viewer.bullet_speed, "m/s", allow::positive);
    key_field(viewer, key_of<Particle>("material"), viewer.bullet.material, {});
    key_field(viewer, key_of<Particle>("clump"), viewer.bullet.clump, {});
    ImGui::End();
}

}  // namespace

void toolbar(Viewer& viewer) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.25F), em(0.25F)});
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.15F)});
    ui::begin_card("toolbar", viewer.viewport.Min + ImVec2(em(0.7F), em(0.7F)), {0, 0});
    command_button(viewer, "Select and drag", icon::pointer);
    command_button(viewer, "Shoot particles", icon::shoot);
    command_button(viewer, "Drop particles", icon::drop);
    ImGui::Separator();
    command_button(viewer, "Frame", icon::frame);
    command_button(viewer, "Follow the selection", icon::follow);
    command_button(viewer, "Orthographic", icon::cube);
    command_button(viewer, "Force chains", icon::chain);
    const ImVec2 beside = ImGui::GetWindowPos() + ImVec2(ImGui::GetWindowWidth() + em(0.4F), 0);
    ImGui::End();
    ImGui::PopStyleVar(2);

    if (viewer.tool != Tool::select) bullet_card(viewer, beside);
}

}  // namespace carom::app::panel
