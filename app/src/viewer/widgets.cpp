#include "app/src/viewer/widgets.hpp"

#include <fmt/core.h>

#include <array>

namespace carom::app::ui {
namespace {

constexpr ImGuiWindowFlags fixed_window = ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoResize |
                                          ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoFocusOnAppearing;
constexpr float tip_delay = 0.45F;

std::string hidden(const char* name) { return std::string("##") + name; }

}  // namespace

void begin_pane(const char* name, const ImRect& area, ImGuiWindowFlags flags) {
    ImGui::SetNextWindowPos(area.Min);
    ImGui::SetNextWindowSize(area.GetSize());
    ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, 0);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    ImGui::Begin(name, nullptr, fixed_window | ImGuiWindowFlags_NoBringToFrontOnFocus | flags);
    ImGui::PopStyleVar(2);
    ImGui::GetWindowDrawList()->PushClipRect(area.Min, area.Max);
    ImGui::GetWindowDrawList()->AddLine(area.Min, area.GetTR(), colours::line);
    ImGui::GetWindowDrawList()->PopClipRect();
}

void begin_card(const char* name, ImVec2 place, ImVec2 pivot, float width, float greatest_height) {
    ImGui::SetNextWindowPos(place, ImGuiCond_Always, pivot);
    ImGui::SetNextWindowSizeConstraints({width, 0}, {width > 0 ? width : FLT_MAX, greatest_height});
    ImGui::PushStyleColor(ImGuiCol_WindowBg, colours::card);
    ImGui::Begin(name, nullptr, fixed_window | ImGuiWindowFlags_AlwaysAutoResize);
    ImGui::PopStyleColor();
}

bool begin_dialog(const char* name, float width) {
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    width = std::min(width, screen.x - em(2));
    if (!ImGui::IsPopupOpen("dialog")) ImGui::OpenPopup("dialog");
    ImGui::SetNextWindowPos(screen / 2, ImGuiCond_Always, {0.5F, 0.5F});
    ImGui::SetNextWindowSizeConstraints({width, 0}, {width, screen.y - em(2)});
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(1.2F), em(0.9F)});
    ImGui::BeginPopupModal("dialog", nullptr, fixed_window | ImGuiWindowFlags_AlwaysAutoResize);
    ImGui::PopStyleVar();
    GImGui->DimBgRatio = 1;  // A fade would force redraws of an idle window.

    ImGui::AlignTextToFramePadding();
    title(name);
    ImGui::SameLine(ImGui::GetContentRegionMax().x - ImGui::GetFrameHeight() - em(0.4F));
    return !tool_button(icon::close) && !ImGui::IsKeyPressedMap(ImGuiKey_Escape, false);
}

void end_dialog(bool close) {
    if (close) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
}

void text(std::string_view words, ImU32 colour) {
    ImGui::PushStyleColor(ImGuiCol_Text, colour);
    ImGui::TextUnformatted(words.data(), words.data() + words.size());
    ImGui::PopStyleColor();
}

void paragraph(std::string_view words, ImU32 colour) {
    ImGui::PushTextWrapPos();
    text(words, colour);
    ImGui::PopTextWrapPos();
}

void right_aligned(std::string_view words, ImU32 colour) {
    const float spare =
        ImGui::GetContentRegionAvail().x - ImGui::CalcTextSize(words.data(), words.data() + words.size()).x;
    ImGui::SetCursorPosX(ImGui::GetCursorPosX() + std::max(spare, 0.0F));
    text(words, colour);
}

void title(std::string_view words, ImU32 colour) {
    ImGui::PushFont(bold_font());
    text(words, colour);
    ImGui::PopFont();
}

void heading(std::string_view words) {
    ImGui::Spacing();
    ImGui::Separator();
    ImGui::Spacing();
    title(words);
}

void tip(std::string_view words) {
    if (words.empty() || !ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled) || ImGui::IsAnyMouseDown()) return;
    if (GImGui->HoveredId != 0 && GImGui->HoveredIdNotActiveTimer < tip_delay) return;
    ImGui::PushStyleVar(ImGuiStyleVar_Alpha, 1);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.6F), em(0.4F)});
    ImGui::BeginTooltip();
    ImGui::PushTextWrapPos(em(22));
    text(words);
    ImGui::PopTextWrapPos();
    ImGui::EndTooltip();
    ImGui::PopStyleVar(2);
}

// A tooltip needs one frame to find its size, so the window keeps drawing for a short time after the delay.
bool tip_is_due() { return GImGui->HoveredId != 0 && GImGui->HoveredIdTimer < tip_delay + 0.3F; }

void label(std::string_view name, std::string_view help) {
    const float start = ImGui::GetCursorPosX();
    ImGui::AlignTextToFramePadding();
    text(name, colours::faint);
    tip(help);
    ImGui::SameLine(start + std::max(em(6), ImGui::GetItemRectSize().x + em(0.5F)));
    ImGui::SetNextItemWidth(-FLT_MIN);
}

void fact(std::string_view name, std::string_view value) {
    text(name, colours::faint);
    const float needed = ImGui::GetItemRectSize().x + ImGui::CalcTextSize(value.data(), value.data() + value.size()).x;
    if (needed + em(0.5F) < ImGui::GetContentRegionAvail().x) ImGui::SameLine();
    right_aligned(value);
}

bool number(const char* name, double& value, const char* unit, const Allowed& range, std::string_view help) {
    label(name, help);
    const double step = std::isnormal(value) ? abs(value) / 200 : 0.01;
    return ImGui::DragScalar(hidden(name).c_str(), ImGuiDataType_Double, &value, float(step), &range.low, &range.high,
                             fmt::format("%.4g {}", unit).c_str(),
                             ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat);
}

bool whole_number(const char* name, std::uint64_t& value, const Allowed& range, std::string_view help) {
    label(name, help);
    const auto least = std::uint64_t(max(range.low, 0.0)), most = std::uint64_t(min(range.high, limits::magnitude));
    return ImGui::DragScalar(hidden(name).c_str(), ImGuiDataType_U64, &value, 0.25F, &least, &most, nullptr,
                             ImGuiSliderFlags_AlwaysClamp);
}

bool slider(const char* name, double& value, double least, double most, const char* format, std::string_view help) {
    label(name, help);
    return ImGui::SliderScalar(hidden(name).c_str(), ImGuiDataType_Double, &value, &least, &most, format,
                               ImGuiSliderFlags_AlwaysClamp | ImGuiSliderFlags_NoRoundToFormat);
}

bool vector(const char* name, Vec3d& value, double step, std::string_view help) {
    label(name, help);
    std::array parts{value.x, value.y, value.z};
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.1F), ImGui::GetStyle().FramePadding.y});
    const bool changed = ImGui::DragScalarN(hidden(name).c_str(), ImGuiDataType_Double, parts.data(), 3, float(step),
                                            nullptr, nullptr, "%.4g", ImGuiSliderFlags_NoRoundToFormat);
    ImGui::PopStyleVar();
    value = {parts[0], parts[1], parts[2]};
    return changed;
}

bool toggle(const char* name, bool& value, std::string_view help) {
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.1F), em(0.1F)});
    const bool changed = ImGui::Checkbox(name, &value);
    ImGui::PopStyleVar();
    tip(help);
    return changed;
}

bool choice(const char* name, int& index, std::span<const std::string_view> options, std::string_view help) {
    if (name[0] != '#') label(name, help);
    const int before = index;
    if (ImGui::BeginCombo(hidden(name).c_str(), std::string(options[index]).c_str(), ImGuiComboFlags_HeightLarge)) {
        for (int option = 0; option < int(options.size()); ++option) {
            ImGui::PushID(option);
            if (ImGui::Selectable(std::string(options[option]).c_str(), option == before)) index = option;
            ImGui::PopID();
        }
        ImGui::EndCombo();
    }
    return index != before;
}

bool tool_button(const char* face, bool on) {
    const float height = ImGui::GetFrameHeight() + em(0.2F);
    const bool only_icon = ImGui::CalcTextSize(face, nullptr, true).x < em(1.3F);
    ImGui::PushStyleColor(ImGuiCol_Button, on ? colours::chosen : 0);
    ImGui::PushStyleColor(ImGuiCol_ButtonHovered, on ? colours::chosen : colours::hover);
    const bool pressed = ImGui::Button(face, {only_icon ? height + em(0.2F) : 0, height});
    ImGui::PopStyleColor(2);
    return pressed;
}

bool main_button(const char* face) {
    ImGui::PushStyleColor(ImGuiCol_Button, colours::chosen);
    const bool pressed = ImGui::Button(face, {std::max(em(6), ImGui::CalcTextSize(face).x + em()), 0});
    ImGui::PopStyleColor();
    return pressed;
}

void arrow(ImDrawList& canvas, ImVec2 from, ImVec2 to, ImU32 colour) {
    const ImVec2 along = (to - from) * ImInvLength(to - from, 0) * em(0.6F), across = ImVec2(-along.y, along.x) * 0.45F;
    canvas.AddLine(from, to - along, colour, em(0.14F));
    canvas.AddTriangleFilled(to, to - along + across, to - along - across, colour);
}

std::string quantity(double value, std::string_view unit) {
    constexpr std::array prefixes{"p", "n", "µ", "m", "", "k", "M", "G"};
    const int thousands = value == 0 ? 0 : int(std::floor(std::log10(abs(value) * 1.0005) / 3));
    if (thousands < -4 || thousands > 3) return fmt::format("{:.3g} {}", value, unit);
    return fmt::format("{:.3g} {}{}", value / std::pow(1000, thousands), prefixes[thousands + 4], unit);
}

std::string seconds(double time, double dt) {
    return fmt::format("{:.{}f}", time, std::max(0, int(std::ceil(2 - std::log10(dt)))));
}

std::string count(std::uint64_t number) {
    return number < 1000 ? fmt::format("{}", number) : fmt::format("{},{:03}", count(number / 1000), number % 1000);
}

}  // namespace carom::app::ui
