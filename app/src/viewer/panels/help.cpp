#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"

namespace carom::app::panel {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 9> mouse_uses{{
    {"Orbit", "Drag"},
    {"Pan", "Right drag, Shift+drag"},
    {"Zoom", "Wheel"},
    {"Select", "Click"},
    {"Frame", "Double click"},
    {"Move the selected particle", "Drag it"},
    {"Move or turn a collider", "Drag its handles"},
    {"Show the derivation against", "Ctrl+click"},
    {"Open a file, add a mesh", "Drop it here"},
}};

void list_keys(std::string_view menu) {
    ImGui::Spacing();
    ui::title(menu, colours::accent);
    for (const UiCommand& command : ui_commands()) {
        if (command.menu == menu && command.key != 0) ui::fact(command.name, command.shortcut());
    }
    ImGui::Spacing();
}

}  // namespace

void help() {
    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {em(), 0});
    if (ImGui::BeginTable("help", 3, ImGuiTableFlags_SizingStretchSame)) {
        ImGui::TableNextColumn();
        ImGui::Spacing();
        ui::title("Mouse", colours::accent);
        for (const auto& [use, gesture] : mouse_uses) ui::fact(use, gesture);
        ImGui::Spacing();
        list_keys("File");
        ImGui::TableNextColumn();
        list_keys("Time");
        list_keys("Edit");
        ImGui::TableNextColumn();
        list_keys("View");
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
}

}  // namespace carom::app::panel
