#include <algorithm>
#include <bit>

#include "app/src/viewer/panels/panels.hpp"
#include "carom/render/image.hpp"

namespace carom::app::panel {
namespace {

/// The scenes that were installed with the program, or else those in the source tree that it was built from.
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

render::gl::Texture texture_of(const render::Image& image) {
    render::gl::Texture texture;
    glBindTexture(GL_TEXTURE_2D, texture.name());
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB8, image.size.width, image.size.height, 0, GL_RGB, GL_UNSIGNED_BYTE,
                 image.pixels.data());
    glGenerateMipmap(GL_TEXTURE_2D);
    return texture;
}

}  // namespace

Gallery::Entry Gallery::read_entry(const std::filesystem::path& file) {
    Entry entry{file, file.stem().string()};
    try {
        const Scene scene = read_scene(file);
        if (!scene.title.empty()) entry.title = scene.title;
        entry.description = scene.description;
    } catch (const Error& error) {
        entry.description = error.what();
    }
    const auto image = render::read_png(file.parent_path() / "thumbnails" / file.filename().replace_extension(".png"));
    if (image) entry.thumbnail = texture_of(*image);
    return entry;
}

bool Gallery::draw_card(const Entry& entry) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    const ImVec2 state(ImGui::GetContentRegionAvail().x, std::round(ImGui::GetContentRegionAvail().x * 0.625F));
    const bool pressed = ImGui::Button(("##" + entry.file.string()).c_str(), state + ImVec2(0, em(2)));
    ui::tip(entry.description);

    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    if (entry.thumbnail) {
        canvas.AddImageRounded(std::bit_cast<ImTextureID>(std::uintptr_t{entry.thumbnail->name()}), corner,
                               corner + state, {0, 0}, {1, 1}, IM_COL32_WHITE, ImGui::GetStyle().FrameRounding,
                               ImDrawFlags_RoundCornersTop);
    }
    canvas.AddText(bold_font(), em(), corner + ImVec2(em(0.7F), state.y + em(0.45F)), colours::text,
                   entry.title.c_str());
    return pressed;
}

void Gallery::draw(Viewer& viewer) {
    if (!entries_) {
        entries_.emplace();
        for (const std::filesystem::path& file : bundled_scenes()) entries_->push_back(read_entry(file));
    }
    if (entries_->empty()) return ui::paragraph("The bundled scenes are not installed.");

    ImGui::PushStyleVar(ImGuiStyleVar_CellPadding, {em(0.3F), em(0.3F)});
    const int columns = std::max(int(ImGui::GetContentRegionAvail().x / em(14)), 1);
    if (ImGui::BeginTable("scenes", columns, ImGuiTableFlags_SizingStretchSame)) {
        for (const Entry& entry : *entries_) {
            ImGui::TableNextColumn();
            if (!draw_card(entry)) continue;
            viewer.dialog = Dialog::none;
            viewer.open(entry.file);
        }
        ImGui::EndTable();
    }
    ImGui::PopStyleVar();
}

}  // namespace carom::app::panel
