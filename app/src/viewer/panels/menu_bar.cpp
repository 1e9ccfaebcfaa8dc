#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/verbs.hpp"

namespace carom::app::panel {

void menu_bar(Viewer& viewer) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    const bool shown = ImGui::BeginMainMenuBar();
    ImGui::PopStyleVar();
    if (!shown) return;
    for (const char* menu : menus) {
        if (!ImGui::BeginMenu(menu)) continue;
        for (const Verb& verb : verbs()) {
            if (verb.menu == menu &&
                ImGui::MenuItem(verb.name, verb.shortcut().c_str(), verb.on(viewer), verb.possible(viewer))) {
                verb.perform(viewer);
            }
        }
        ImGui::EndMenu();
    }

    const std::string name = viewer.document_name();
    ImGui::SetCursorPosX(
        std::max(ImGui::GetCursorPosX(), (ImGui::GetWindowWidth() - ImGui::CalcTextSize(name.c_str()).x) / 2));
    ui::text(name, ink::faint);
    ui::tip(viewer.picture.file.string());
    ImGui::EndMainMenuBar();
}

}  // namespace carom::app::panel
