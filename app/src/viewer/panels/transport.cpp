#include <fmt/core.h>

#include "app/src/viewer/panels/panels.hpp"
#include "app/src/viewer/ui_commands.hpp"

namespace carom::app::panel {
namespace {

std::string speed_in_words(double speed) {
    return speed < 1 ? fmt::format("1/{} ×", ui::count(std::uint64_t(std::round(1 / speed))))
                     : fmt::format("{:g} ×", speed);
}

void speed_field(Viewer& viewer) {
    ImGui::SetNextItemWidth(em(5.5F));
    ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, ImGui::GetStyle().FramePadding + ImVec2(0, em(0.2F) / 2));
    const bool open = ImGui::BeginCombo("##speed", speed_in_words(viewer.state.speed).c_str(),
                                        ImGuiComboFlags_HeightLargest | ImGuiComboFlags_NoArrowButton);
    ImGui::PopStyleVar();
    if (!open) return ui::tip("The speed of play   (Up, Down)");
    for (const double speed : speeds) {
        if (ImGui::Selectable(speed_in_words(speed).c_str(), speed == viewer.state.speed)) {
            viewer.post([speed](Player& player) { player.set_speed(speed); });
        }
    }
    ImGui::EndCombo();
}

void clock_text(const Viewer& viewer) {
    const PlayerState& state = viewer.state;
    ImGui::AlignTextToFramePadding();
    ui::title(ui::seconds(viewer.instant().time, viewer.dt()) + " s");
    ImGui::SameLine(0, em(0.8F));
    std::string status = "step " + ui::count(steps_in(viewer.instant().time, viewer.dt()));
    const double achieved = state.playback.real_time;
    if (state.seeking) {
        status += "  ·  seeking…";
    } else if (viewer.kept_waiting()) {
        status += "  ·  working…";
    } else if (state.playing && achieved > 0 && achieved < 0.9 * state.speed) {
        status += fmt::format("  ·  {:.2g} × real time", achieved);
    }
    ui::text(status, colours::faint);
}

void controls(Viewer& viewer) {
    const std::array<std::pair<std::string_view, const char*>, 6> buttons{
        {{"Reset, with the edits", icon::reset},
         {"Previous contact", icon::earlier},
         {"Step back", icon::step_back},
         {"Play or pause", viewer.state.playing ? icon::pause : icon::play},
         {"Step", icon::step_on},
         {"Next contact", icon::later}}};
    for (const auto& [command, face] : buttons) {
        command_button(viewer, command, face);
        ImGui::SameLine(0, em(0.1F));
    }
    ImGui::SameLine(0, em(0.8F));
    speed_field(viewer);
    ImGui::SameLine(0, em());
    clock_text(viewer);

    const std::string events = fmt::format("{}  Events", icon::table), plots = fmt::format("{}  Plots", icon::plot);
    const std::string measured = viewer.state.scene->measurements.empty() ? "" : "Measurements";
    const float padding = 2 * ImGui::GetStyle().FramePadding.x + em(0.2F);
    const float width = ImGui::CalcTextSize((events + plots + measured).c_str()).x +
                        (measured.empty() ? 2.0F : 3.0F) * padding - em(0.2F);
    ImGui::SameLine(ImGui::GetContentRegionMax().x - width);
    command_button(viewer, "Events", events.c_str());
    ImGui::SameLine(0, em(0.2F));
    command_button(viewer, "Plots", plots.c_str());
    if (measured.empty()) return;
    ImGui::SameLine(0, em(0.2F));
    command_button(viewer, "Measurements", measured.c_str());
}

/// The strip along which time runs.
struct Track {
    ImDrawList& canvas;
    ImRect area;
    double start, end;

    [[nodiscard]] float x_of(double time) const {
        return std::round(area.Min.x + area.GetWidth() * float(clamp((time - start) / (end - start), 0.0, 1.0)));
    }
    [[nodiscard]] double time_at(float x) const {
        return start + (end - start) * ImSaturate((x - area.Min.x) / area.GetWidth());
    }
};

/// Draws a histogram of the events over time. Heights follow the square root of the count, or one busy instant would
/// flatten all the rest.
void draw_density(const Track& track, const Viewer& viewer) {
    const float pitch = em(0.27F);
    std::vector<double> bins(std::size_t(track.area.GetWidth() / pitch));
    if (bins.empty()) return;
    const auto bin_at = [&](std::uint64_t step) {
        return (double(step) * viewer.dt() - track.start) / (track.end - track.start) * double(bins.size());
    };
    const std::vector<Sample>& history = viewer.state.history;
    for (std::size_t index = 1; index < history.size(); ++index) {
        const double from = bin_at(history[index - 1].step), to = bin_at(history[index].step);
        const auto events = double(history[index].event_count() - history[index - 1].event_count());
        for (auto bin = std::size_t(max(from, 0.0)); double(bin) < to && bin < bins.size(); ++bin) {
            bins[bin] += events * (min(to, double(bin + 1)) - max(from, double(bin))) / (to - from);
        }
    }

    const double most = std::ranges::max(bins);
    const float now = track.x_of(viewer.instant().time), room = track.area.GetHeight() - em(0.3F);
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
        if (bins[bin] <= 0) continue;
        const float x = std::round(track.area.Min.x + track.area.GetWidth() * float(bin) / float(bins.size()));
        const float height = std::max(room * float(sqrt(bins[bin] / most)), em(0.12F));
        track.canvas.AddRectFilled({x, track.area.Max.y - height}, {x + pitch - 1, track.area.Max.y},
                                   x <= now ? colours::accent : colours::chosen);
    }
}

void draw_ticks(const Track& track) {
    const double least = (track.end - track.start) * em(6) / track.area.GetWidth();
    double gap = std::pow(10, std::ceil(std::log10(least)));
    gap /= gap / 5 >= least ? 5 : gap / 2 >= least ? 2 : 1;
    for (auto tick = std::int64_t(std::ceil(track.start / gap)); double(tick) * gap <= track.end * (1 + 1e-9); ++tick) {
        const double time = double(tick) * gap;
        const std::string words = time == 0 ? "0" : fmt::format("{:.6g} s", time);
        const float x = track.x_of(time), width = ImGui::CalcTextSize(words.c_str()).x * 0.85F;
        const float left =
            std::clamp(x - width / 2, track.area.Min.x, std::max(track.area.Min.x, track.area.Max.x - width));
        track.canvas.AddText(nullptr, em(0.85F), ImFloor({left, track.area.Max.y + em(0.2F)}), colours::faint,
                             words.c_str());
    }
}

/// Marks a failure on the track. Returns whether the pointer is on the mark.
bool draw_flag(const Track& track, const Failure& failure, ImU32 colour) {
    const ImVec2 top(track.x_of(failure.time), track.area.Min.y - em(0.15F));
    const float size = em(0.42F);
    track.canvas.AddLine(top, {top.x, track.area.Max.y}, colour, em(0.1F));
    track.canvas.AddTriangleFilled(top - ImVec2(size, 0), top + ImVec2(size, 0), top + ImVec2(0, 1.6F * size), colour);
    return ImGui::IsItemHovered() && abs(ImGui::GetMousePos().x - top.x) <= size;
}

void timeline(Viewer& viewer) {
    ImGui::InvisibleButton("timeline", {std::max(ImGui::GetContentRegionAvail().x, 1.0F), em(1.7F)});
    const PlayerState& state = viewer.state;
    const Track track{
        *ImGui::GetWindowDrawList(), {ImGui::GetItemRectMin(), ImGui::GetItemRectMax()}, state.start, viewer.horizon()};
    track.canvas.AddRectFilled(track.area.Min, track.area.Max, colours::card, em(0.2F));
    track.canvas.AddRectFilled(track.area.Min, {track.x_of(state.frontier), track.area.Max.y}, colours::field,
                               em(0.2F));
    track.canvas.AddRect(track.area.Min, track.area.Max, colours::line, em(0.2F));
    draw_density(track, viewer);
    draw_ticks(track);

    const Failure* pointed = nullptr;
    for (const Failure& failure : state.failures) {
        if (draw_flag(track, failure, colours::bad)) pointed = &failure;
    }
    if (state.difference && draw_flag(track, *state.difference, colours::selection)) pointed = &*state.difference;

    const float now = track.x_of(viewer.instant().time);
    track.canvas.AddRectFilled({now - em(0.07F), track.area.Min.y - em(0.15F)},
                               {now + em(0.07F), track.area.Max.y + em(0.15F)}, colours::text);

    const double time = track.time_at(ImGui::GetMousePos().x);
    if (ImGui::IsItemActivated() && pointed != nullptr) {
        viewer.go_to(*pointed);
    } else if (ImGui::IsItemActivated() || (ImGui::IsItemActive() && ImGui::GetIO().MouseDelta.x != 0)) {
        viewer.post([time](Player& player) {
            player.play(false);
            player.seek(time);
        });
    }
    ui::tip(pointed != nullptr ? pointed->message : ui::seconds(time, viewer.dt()) + " s");
}

}  // namespace

void transport(Viewer& viewer) {
    controls(viewer);
    timeline(viewer);
}

}  // namespace carom::app::panel
