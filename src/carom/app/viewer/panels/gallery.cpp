#include <algorithm>

#include "carom/app/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

/// Those installed with the program, or else those of the source that it was built from.
std::vector<std::filesystem::path> bundled_scenes() {
    std::error_code missing;
    std::filesystem::path folder =
        std::filesystem::read_symlink("/proc/self/exe", missing).parent_path() / "../share/carom/scenes";
    if (!std::filesystem::is_directory(folder, missing)) folder = CAROM_SCENES;

    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
        if (entry.path().extension() == ".toml") files.push_back(entry.path().lexically_normal());
    }
    std::ranges::sort(files);
    return files;
}

bool scene_card(const std::string& title, const std::string& description, Colour colour) {
    const ImVec2 corner = ImGui::GetCursorScreenPos(), size(ImGui::GetContentRegionAvail().x, em(7));
    const bool pressed = ImGui::Button(("##" + title).c_str(), size);
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    const ImVec4 inside(corner.x, corner.y, corner.x + size.x, corner.y + size.y - em(0.5F));
    canvas.AddCircleFilled(corner + ImVec2(em(1.1F), em(1.15F)), em(0.36F), ink_of(colour));
    canvas.AddText(bold_font(), em(), corner + ImVec2(em(1.9F), em(0.6F)), ink::text, title.c_str(), nullptr, 0,
                   &inside);
    canvas.AddText(nullptr, 0, corner + ImVec2(em(0.7F), em(2.1F)), ink::faint, description.c_str(), nullptr,
                   size.x - em(1.4F), &inside);
    return pressed;
}

}  // namespace

void Gallery::draw(Viewer& viewer) {
    if (!entries_) {
        entries_.emplace();
        for (const std::filesystem::path& file : bundled_scenes()) {
            try {
                const Scene scene = read_scene(file);
                entries_->push_back(
                    {file, scene.title.empty() ? file.stem().string() : scene.title, scene.description});
            } catch (const Error& error) {
                entries_->push_back({file, file.stem().string(), error.what()});
            }
        }
    }
    if (entries_->empty()) return ui::paragraph("The bundled scenes are not installed.");

    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {em(0.25F), em(0.25F)});
    if (ImGui::BeginTable("scenes", std::max(int(ImGui::GetContentRegionAvail().x / em(18)), 1),
                          ImGuiTableFlags_SizingStretchSame)) {
        for (std::size_t number = 0; const auto& [file, title, description] : *entries_) {
            ImGui::TableNextColumn();
            if (!scene_card(title, description, render::distinct(number++))) continue;
            viewer.dialog = Dialog::none;
            viewer.open(file);
        }
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
}

}  // namespace carom::app::panel
