#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {

void unsaved_edits(Viewer& viewer) {
    ui::paragraph(
        "A scene keeps the edited colliders, emitters, materials and gravity. A recording replays all that you did.");
    ImGui::Spacing();
    if (ui::main_button("Save as a scene…") || ImGui::IsKeyPressedMap(ImGuiKey_Enter, false))
        viewer.dialog = Dialog::save_scene;
    ImGui::SameLine();
    if (ImGui::Button("Save as a recording…")) viewer.dialog = Dialog::save_recording;
    ImGui::SameLine();
    if (ImGui::Button("Discard the edits")) {
        viewer.dialog = Dialog::none;
        std::exchange(viewer.postponed, {})();
    }
}

}  // namespace carom::app::panel
