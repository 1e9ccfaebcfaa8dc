#pragma once

#include <imgui.h>
#include <imgui_internal.h>

#include <span>
#include <string>
#include <string_view>

#include "app/src/viewer/theme.hpp"
#include "carom/sim/material_keys.hpp"

// The pieces that panels are made of. A field has its label on the left, and returns whether it was changed.
namespace carom::app::ui {

/// A window that the layout places, with no frame of its own. End it with `ImGui::End`.
void begin_pane(const char* name, const ImRect& area, ImGuiWindowFlags flags = 0);
/// A rounded window over the picture, as tall as its contents, with its point `pivot` at `place`.
void begin_card(const char* name, ImVec2 place, ImVec2 pivot, float width = 0, float greatest_height = FLT_MAX);

/// A window in the middle that takes all input. Returns false if the user dismisses it. End it in either case.
[[nodiscard]] bool begin_dialog(const char* name, float width);
void end_dialog(bool close);

void text(std::string_view words, ImU32 colour = colours::text);
void paragraph(std::string_view words, ImU32 colour = colours::faint);
void right_aligned(std::string_view words, ImU32 colour = colours::text);
void title(std::string_view words, ImU32 colour = colours::text);
/// A title with a rule above it.
void heading(std::string_view words);
/// Explains the last item when the pointer rests on it.
void tip(std::string_view words);
/// Whether a tip may appear with no further input.
[[nodiscard]] bool tip_is_due();

/// Starts a row, and leaves the rest of its width to the next item.
void label(std::string_view name, std::string_view help = {});
void fact(std::string_view name, std::string_view value);

/// Each pixel of a drag changes the number by a fraction of itself.
bool number(const char* name, double& value, const char* unit, const Allowed& range = allow::not_negative,
            std::string_view help = {});
bool whole_number(const char* name, std::uint64_t& value, const Allowed& range, std::string_view help = {});
bool slider(const char* name, double& value, double least, double most, const char* format, std::string_view help = {});
/// `step` is the change for each pixel of a drag.
bool vector(const char* name, Vec3d& value, double step, std::string_view help = {});
bool toggle(const char* name, bool& value, std::string_view help = {});
bool choice(const char* name, int& index, std::span<const std::string_view> options, std::string_view help = {});

template <typename Enum>
bool choice(const char* name, Enum& value, std::span<const std::string_view> options, std::string_view help = {}) {
    int index = int(value);
    if (!choice(name, index, options, help)) return false;
    value = Enum(index);
    return true;
}

/// A flat button, lit while it is `on`. One that is only an icon is square.
bool tool_button(const char* face, bool on = false);
/// The button that Enter would press.
bool main_button(const char* face);

void arrow(ImDrawList& canvas, ImVec2 from, ImVec2 to, ImU32 colour);

/// A quantity to a few digits, with a prefix for its unit where that helps: "1.5 mm".
[[nodiscard]] std::string quantity(double value, std::string_view unit);
/// A time, with enough decimals to resolve a hundredth of a step.
[[nodiscard]] std::string seconds(double time, double dt);
/// "1,234,567".
[[nodiscard]] std::string count(std::uint64_t number);

}  // namespace carom::app::ui
