#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"

namespace carom::app::panel {

void menu_bar(Viewer& viewer) {
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    const bool shown = ImGui::BeginMainMenuBar();
    ImGui::PopStyleVar();
    if (!shown) return;
    for (const char* menu : menus) {
        if (!ImGui::BeginMenu(menu)) continue;
        for (const UiCommand& command : ui_commands()) {
            if (command.menu == menu && ImGui::MenuItem(command.name, command.shortcut().c_str(), command.on(viewer),
                                                        command.possible(viewer))) {
                command.perform(viewer);
            }
        }
        ImGui::EndMenu();
    }

    const std::string name = viewer.document_name();
    ImGui::SetCursorPosX(
        std::max(ImGui::GetCursorPosX(), (ImGui::GetWindowWidth() - ImGui::CalcTextSize(name.c_str()).x) / 2));
    ui::text(name, colours::faint);
    ui::tip(viewer.state.file.string());
    ImGui::EndMainMenuBar();
}

}  // namespace carom::app::panel
