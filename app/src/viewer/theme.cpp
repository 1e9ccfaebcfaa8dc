#include "app/src/viewer/theme.hpp"

#include <backends/imgui_impl_opengl3.h>

#include <array>
#include <cmath>
#include <filesystem>

#include "carom/sim/error.hpp"

namespace carom::app {
namespace {

constexpr float text_points = 15;

void add_font(const char* file, float pixels, const ImWchar* glyphs, bool merge = false) {
    if (!std::filesystem::exists(file)) throw Error(std::string("the font ") + file + " is missing");
    ImFontConfig config;
    config.MergeMode = merge;
    config.GlyphMinAdvanceX = merge ? pixels : 0;
    ImGui::GetIO().Fonts->AddFontFromFileTTF(file, pixels, &config, glyphs);
}

void load_fonts(float pixels) {
    // Latin, Greek and Cyrillic; punctuation and superscripts; mathematics.
    static constexpr std::array<ImWchar, 9> letters{0x20, 0x17f, 0x370, 0x4ff, 0x2010, 0x209c, 0x2202, 0x2265, 0};
    static constexpr std::array<ImWchar, 3> icons{0xf000, 0xf250, 0};
    ImGui::GetIO().Fonts->Clear();
    add_font(CAROM_TEXT_FONT, pixels, letters.data());
    add_font(CAROM_ICON_FONT, std::round(0.87F * pixels), icons.data(), true);
    add_font(CAROM_BOLD_FONT, pixels, letters.data());
    ImGui_ImplOpenGL3_DestroyDeviceObjects();
    ImGui_ImplOpenGL3_CreateDeviceObjects();
}

ImGuiStyle base_style() {
    ImGuiStyle style;
    style.WindowPadding = {12, 10};
    style.FramePadding = {7, 4};
    style.ItemSpacing = {7, 5};
    style.ItemInnerSpacing = {5, 4};
    style.CellPadding = {6, 2};
    style.IndentSpacing = 14;
    style.ScrollbarSize = 11;
    style.WindowRounding = style.PopupRounding = style.ChildRounding = 7;
    style.FrameRounding = style.GrabRounding = style.TabRounding = 4;
    style.DisabledAlpha = 0.4F;

    const auto paint = [&](ImU32 colour, std::initializer_list<ImGuiCol> parts) {
        for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(colour);
    };
    paint(colours::text, {ImGuiCol_Text});
    paint(colours::faint, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabActive});
    paint(colours::panel, {ImGuiCol_WindowBg, ImGuiCol_MenuBarBg, ImGuiCol_Tab, ImGuiCol_TableHeaderBg});
    paint(colours::card | IM_COL32_A_MASK, {ImGuiCol_PopupBg, ImGuiCol_TitleBg, ImGuiCol_TitleBgActive});
    paint(colours::field, {ImGuiCol_FrameBg, ImGuiCol_Button});
    paint(colours::line, {ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_TableBorderLight, ImGuiCol_TableBorderStrong});
    paint(colours::hover,
          {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_ButtonHovered, ImGuiCol_HeaderHovered,
           ImGuiCol_TabHovered, ImGuiCol_TabActive, ImGuiCol_ScrollbarGrab, ImGuiCol_ScrollbarGrabHovered});
    paint(colours::chosen, {ImGuiCol_ButtonActive, ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_SliderGrab,
                            ImGuiCol_SliderGrabActive, ImGuiCol_TextSelectedBg, ImGuiCol_PlotHistogram});
    paint(colours::accent, {ImGuiCol_CheckMark, ImGuiCol_NavHighlight});
    paint(IM_COL32(255, 255, 255, 6), {ImGuiCol_TableRowBgAlt});
    paint(IM_COL32(5, 7, 10, 150), {ImGuiCol_ModalWindowDimBg});
    paint(0, {ImGuiCol_ScrollbarBg});
    return style;
}

}  // namespace

Theme::Theme() {
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui::GetIO().ConfigInputTextCursorBlink = false;  // Blinking would force redraws of an idle window.
    ImGui::GetIO().ConfigDragClickToInputText = true;
    ImGui_ImplOpenGL3_Init("#version 330 core");
}

Theme::~Theme() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui::DestroyContext();
}

void Theme::rescale(float zoom, float density) {
    if (zoom == zoom_ && density == density_) return;
    zoom_ = zoom;
    density_ = density;
    load_fonts(std::round(text_points * zoom * density));
    ImGui::GetIO().FontGlobalScale = 1 / density;
    ImGui::GetStyle() = base_style();
    ImGui::GetStyle().ScaleAllSizes(zoom);
}

float em(float count) { return std::round(count * ImGui::GetFontSize()); }

float dot_size() { return ImGui::GetFontSize() / text_points; }

ImFont* bold_font() { return ImGui::GetIO().Fonts->Fonts[1]; }

}  // namespace carom::app
