#include <fmt/core.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "app/src/viewer/panels/panels.hpp"
#include "carom/io/mesh_file.hpp"

namespace carom::app::panel {
namespace {

namespace fs = std::filesystem;

/// The extension of the file that a dialog saves. It is empty for a dialog that opens a file.
std::string_view saved_extension(Dialog purpose) {
    if (purpose == Dialog::save_recording) return ".carom";
    return purpose == Dialog::save_scene || purpose == Dialog::save_present ? ".toml" : "";
}

bool suits(const fs::path& file, Dialog purpose) {
    if (!saved_extension(purpose).empty()) return file.extension() == saved_extension(purpose);
    if (is_mesh_file(file)) return purpose != Dialog::overlay;
    return purpose != Dialog::add_mesh && (file.extension() == ".toml" || file.extension() == ".carom");
}

/// A name that no file has yet, so that pressing Enter replaces nothing.
std::string unused_name(const fs::path& folder, const fs::path& source, std::string_view extension) {
    const std::string stem = source.empty() ? "untitled" : source.stem().string();
    std::string name = fmt::format("{}{}", stem, extension);
    std::error_code unreadable;
    for (int number = 2; fs::exists(folder / name, unreadable); ++number)
        name = fmt::format("{}_{}{}", stem, number, extension);
    return name;
}

void save_as(Viewer& viewer, Dialog purpose, const fs::path& file) {
    viewer.post([purpose, file, camera = viewer.camera.for_scene()](Player& player) {
        if (purpose == Dialog::save_scene) player.document().save_scene(file, camera);
        if (purpose == Dialog::save_present) player.document().save_present(file, camera);
        if (purpose == Dialog::save_recording) player.document().save_recording(file);
        player.notify("Saved " + file.string());
    });
}

}  // namespace

void FileDialog::start(const Viewer& viewer) {
    const fs::path& file = viewer.state.file;
    std::error_code unreadable;
    purpose_ = viewer.dialog;
    enter(folder_.empty() ? fs::absolute(file.has_parent_path() ? file.parent_path() : ".", unreadable) : folder_);
    const std::string_view extension = saved_extension(purpose_);
    name_ = extension.empty() ? "" : unused_name(folder_, file, extension);
}

void FileDialog::enter(const fs::path& folder) {
    folder_ = (folder / "").lexically_normal();
    folders_.clear();
    files_.clear();
    std::error_code fault, unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, fault)) {
        const fs::path name = entry.path().filename();
        if (name.string().starts_with('.')) continue;
        if (entry.is_directory(unreadable)) {
            folders_.push_back(name);
        } else if (suits(name, purpose_)) {
            files_.push_back(name);
        }
    }
    std::ranges::sort(folders_);
    std::ranges::sort(files_);
    problem_ = fault ? fault.message() : "";
    asks_to_replace_ = false;
    wants_focus_ = true;
}

void FileDialog::draw(Viewer& viewer) {
    if (std::exchange(last_frame_, ImGui::GetFrameCount()) != ImGui::GetFrameCount() - 1) start(viewer);
    if (next_folder_) enter(*std::exchange(next_folder_, std::nullopt));

    if (ImGui::Button(icon::up)) next_folder_ = folder_ / "..";
    ui::tip("The folder above");
    ImGui::SameLine();
    ui::text(folder_.string(), colours::faint);
    draw_entries(viewer);

    ImGui::SetNextItemWidth(-em(6) - ImGui::GetStyle().ItemSpacing.x);
    if (std::exchange(wants_focus_, false)) ImGui::SetKeyboardFocusHere();
    const bool entered = ImGui::InputTextWithHint(
        "##name", "a name or a path", &name_, ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
    if (ImGui::IsItemEdited()) asks_to_replace_ = false, problem_.clear();
    ImGui::SameLine();
    if (ui::main_button(saved_extension(purpose_).empty() ? "Open" : "Save") || entered) choose(viewer, false);

    if (!problem_.empty()) ui::paragraph(problem_, colours::bad);
    if (asks_to_replace_ && ImGui::Button("Replace it")) choose(viewer, true);
}

void FileDialog::draw_entries(Viewer& viewer) {
    ImGui::PushStyleColor(ImGuiCol_ChildBg, colours::panel);
    ImGui::BeginChild("entries", {0, std::min(em(17), ImGui::GetIO().DisplaySize.y / 2)}, true);
    for (const fs::path& folder : folders_) {
        if (ImGui::Selectable(fmt::format("{}   {}", icon::folder, folder.string()).c_str()))
            next_folder_ = folder_ / folder;
    }
    for (const fs::path& file : files_) {
        if (!ImGui::Selectable(fmt::format("{}   {}", icon::file, file.string()).c_str(), file == name_,
                               ImGuiSelectableFlags_AllowDoubleClick))
            continue;
        name_ = file.string();
        asks_to_replace_ = false;
        if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) choose(viewer, false);
    }
    ImGui::EndChild();
    ImGui::PopStyleColor();
}

void FileDialog::choose(Viewer& viewer, bool may_replace) {
    wants_focus_ = true;
    fs::path file = folder_ / name_;
    std::error_code unreadable;
    if (fs::is_directory(file, unreadable)) {
        name_.clear();
        next_folder_ = file;
        return;
    }

    const std::string_view extension = saved_extension(purpose_);
    if (!extension.empty() && file.extension() != extension) file += extension;
    const bool exists = fs::exists(file, unreadable);
    asks_to_replace_ = !extension.empty() && exists && !may_replace;
    if (asks_to_replace_) {
        problem_ = fmt::format("{} exists. Replacing it loses {}.", file.filename().string(),
                               extension == ".toml" ? "its comments and its layout" : "what it recorded");
        return;
    }
    if (extension.empty() && !exists) {
        problem_ = "There is no such file.";
        return;
    }

    viewer.dialog = Dialog::none;
    if (!extension.empty()) return save_as(viewer, purpose_, file);
    if (purpose_ == Dialog::overlay) return viewer.post([file](Player& player) { player.overlay(file); });
    viewer.open(file);
}

}  // namespace carom::app::panel
