#include <fmt/core.h>

#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

/// Cards down the middle of the part of the picture that the toolbar and the inspector leave free.
class CardStack {
public:
    explicit CardStack(const Viewer& viewer) {
        const float left = viewer.viewport.Min.x + em(4);
        const float right = viewer.viewport.Max.x - em(viewer.selected == Selected{} ? 4 : inspector_width + 1.4F);
        place_ = {(left + right) / 2, viewer.viewport.Min.y + em(0.7F)};
        width_ = std::clamp(right - left, em(12), em(40));
    }

    /// Leaves the card open for buttons, until `end`.
    void begin(const char* name, std::string_view heading, ImU32 colour, std::string_view words) const {
        const auto width_of = [](std::string_view text) {
            return ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
        };
        ui::begin_card(name, place_, {0.5F, 0}, std::min(std::max(width_of(heading), width_of(words)) + em(2), width_));
        if (!heading.empty()) ui::paragraph(heading, colour);
        if (!words.empty()) ui::paragraph(words, colours::text);
    }

    void end() {
        place_.y += ImGui::GetWindowHeight() + em(0.4F);
        ImGui::End();
    }

private:
    ImVec2 place_;
    float width_;
};

void failure_card(Viewer& viewer, CardStack& stack) {
    const auto is_now = [&](const Failure& failure) {
        return abs(failure.time - viewer.instant().time) <= viewer.dt();
    };
    const auto failure = std::ranges::find_if(viewer.state.failures, is_now);
    if (failure == viewer.state.failures.end() || viewer.state.playing) return;
    const std::string heading = fmt::format("{}  The expectation on line {} fails", icon::warning, failure->place.line);
    stack.begin("failure", heading, colours::bad, failure->message);
    stack.end();
}

void overlay_card(Viewer& viewer, CardStack& stack) {
    const PlayerState& state = viewer.state;
    stack.begin("overlay", fmt::format("The pale balls are those of {}", state.overlay.filename().string()),
                colours::selection, state.difference ? state.difference->message : "");
    if (state.difference) {
        if (ImGui::Button("First difference")) viewer.go_to(*state.difference);
        ImGui::SameLine();
    }
    if (ImGui::Button("End the overlay")) viewer.post([](Player& player) { player.end_overlay(); });
    stack.end();
}

}  // namespace

void messages(Viewer& viewer) {
    CardStack stack(viewer);
    if (!viewer.state.fault.empty()) {
        stack.begin("fault", fmt::format("{}  Error", icon::warning), colours::bad, viewer.state.fault);
        if (ImGui::Button("Dismiss")) viewer.post([](Player& player) { player.clear_fault(); });
        stack.end();
    }
    if (viewer.state.stale) {
        stack.begin("stale", "The file has changed on disk, and you have unsaved edits.", colours::selection, "");
        if (ImGui::Button("Reload, and drop the edits")) viewer.post([](Player& player) { player.reload(); });
        stack.end();
    }
    if (!viewer.state.overlay.empty()) overlay_card(viewer, stack);
    failure_card(viewer, stack);

    std::erase_if(viewer.notices, [](const Notice& notice) { return notice.until <= Clock::now(); });
    for (int number = 0; const Notice& notice : viewer.notices) {
        stack.begin(fmt::format("notice {}", number++).c_str(), "", colours::text, notice.text);
        stack.end();
    }
}

}  // namespace carom::app::panel
