#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

struct Curve {
    std::string name;
    ImU32 colour;
    std::vector<double> values;  ///< One for each sample.
};

template <typename Measure>
Curve series(const Viewer& viewer, const char* name, ImU32 colour, const Measure& measure) {
    Curve made{name, colour, {}};
    for (const Sample& sample : viewer.state.history) made.values.push_back(measure(sample));
    return made;
}

/// The rate of impacts, averaged over several samples, as the count in one short step is mostly noise.
Curve impact_rate(const Viewer& viewer) {
    const std::vector<Sample>& history = viewer.state.history;
    return series(viewer, "", colours::good, [&](const Sample& sample) {
        const Sample& earlier =
            *(&sample - std::min<std::ptrdiff_t>(&sample - history.data(), 1 + std::ssize(history) / 60));
        const auto impacts = double(sample.totals[EventKind::impact] - earlier.totals[EventKind::impact]);
        return impacts > 0 ? impacts / (double(sample.step - earlier.step) * viewer.dt()) : 0;
    });
}

std::string short_number(double value) {
    if (std::isnan(value)) return "-";
    return abs(value) >= 1000 && abs(value) < 1e7 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

/// Each line has a value at each of the steps, and a gap where that is NaN.
void chart(const Viewer& viewer, std::string_view title, std::span<const std::uint64_t> steps,
           std::span<const Curve> all) {
    const auto after = std::ranges::upper_bound(steps, steps_in(viewer.instant().time, viewer.dt()));
    const auto now = std::size_t(std::max<std::ptrdiff_t>(after - steps.begin() - 1, 0));

    ImGui::TableNextColumn();
    ui::title(title);
    for (const Curve& line : all) {
        if (&line != all.data()) ImGui::SameLine();
        ui::text(fmt::format("{}{}", line.name, short_number(line.values[now])), line.colour);
    }

    double low = 0, high = 0;
    for (const Curve& line : all) {
        for (const double value : line.values) low = std::fmin(low, value), high = std::fmax(high, value);
    }
    low = -render::round_up(-low);
    high = high > low ? render::round_up(high) : 1;

    ImGui::Dummy(ImMax(ImGui::GetContentRegionAvail() - ImVec2(0, em(0.3F)), {1, 1}));
    const ImRect area(ImGui::GetItemRectMin(), ImGui::GetItemRectMax());
    const auto place = [&](double time, double value) {
        const double along = (time - viewer.state.start) / (viewer.horizon() - viewer.state.start);
        return ImVec2(area.Min.x + area.GetWidth() * float(along),
                      area.Max.y - 1 - (area.GetHeight() - 2) * float((value - low) / (high - low)));
    };
    ImDrawList& canvas = *ImGui::GetWindowDrawList();
    canvas.AddRectFilled(area.Min, area.Max, to_imgui(render::palette::background), em(0.2F));
    canvas.AddLine(place(viewer.state.start, 0), place(viewer.horizon(), 0), colours::hover);
    canvas.AddLine(place(viewer.instant().time, low), place(viewer.instant().time, high), colours::faint);
    for (const Curve& line : all) {
        for (std::size_t index = 1; index < steps.size(); ++index) {
            if (std::isnan(line.values[index - 1] + line.values[index])) continue;
            const auto point = [&](std::size_t at) { return place(double(steps[at]) * viewer.dt(), line.values[at]); };
            canvas.AddLine(point(index - 1), point(index), line.colour, 1.4F * dot_size());
        }
    }

    const auto caption = [&](double value, float y) {
        const std::string words = short_number(value + 0.0);
        const float x = area.Max.x - em(0.3F) - 0.85F * ImGui::CalcTextSize(words.c_str()).x;
        canvas.AddText(nullptr, em(0.85F), ImFloor({x, y}), colours::faint, words.c_str());
    };
    caption(high, area.Min.y + em(0.15F));
    caption(low, area.Max.y - em(1.1F));
}

void cost(const Viewer& viewer) {
    const auto& [real_time, phases] = viewer.state.playback;
    ImGui::TableNextColumn();
    ui::title("Time a step");
    if (real_time == 0) return ui::paragraph("It is measured during play.");

    double total = 0;
    for (const PhaseTime& phase : phases) total += phase.seconds;
    ui::text(fmt::format("{}, {:.2g} × real time", ui::quantity(total, "s"), real_time), colours::accent);
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {em(0.5F), em(0.1F)});
    for (const PhaseTime& phase : phases) {
        if (phase.seconds <= 0.005 * total) continue;
        const ImVec2 corner = ImGui::GetCursorScreenPos();
        const ImVec2 bar(ImGui::GetContentRegionAvail().x * float(phase.seconds / total), em());
        ImGui::GetWindowDrawList()->AddRectFilled(corner, corner + bar, colours::field, em(0.15F));
        ui::fact(phase.name, ui::quantity(phase.seconds, "s"));
    }
    ImGui::PopStyleVar();
}

/// Neighbouring quantities of one unit, such as the parts of a force, share a chart.
std::vector<std::pair<std::string, std::vector<Curve>>> measurement_charts(const Viewer& viewer, std::size_t chosen) {
    const std::span all(viewer.state.scene->measurements);
    std::size_t column = quantities_of(all.first(chosen)).size();
    std::vector<std::pair<std::string, std::vector<Curve>>> charts;
    std::string_view unit;
    for (const Quantity& quantity : quantities_of(all.subspan(chosen, 1), viewer.state.scene->colliders)) {
        const std::string name = quantity.name.substr(all[chosen].name.size() + 1);
        const bool part = name[name.size() - 2] == '_', shares = !unit.empty() && quantity.unit == unit;
        unit = quantity.unit;
        const std::string title = part ? name.substr(0, name.size() - 2) : name;
        if (!shares) charts.push_back({unit.empty() ? title : fmt::format("{} ({})", title, unit), {}});
        std::vector<Curve>& lines = charts.back().second;
        // A label leaves out what the chart's title says already.
        const std::size_t stem = name.rfind('_');
        const std::string label =
            charts.back().first.starts_with(name.substr(0, stem) + " ") ? name.substr(stem + 1) : name;
        Curve line{part || shares ? label + " " : "", shares ? colours::selection : colours::accent, {}};
        if (part) line.colour = colours::axes[lines.size()];
        for (const std::vector<double>& row : viewer.state.measurements->rows) line.values.push_back(row[column]);
        lines.push_back(std::move(line));
        ++column;
    }
    return charts;
}

}  // namespace

void measurements(Viewer& viewer, int& chosen) {
    const std::vector<Measurement>& all = viewer.state.scene->measurements;
    if (all.empty()) return ui::paragraph("This scene has no [[measurements]] table.");
    if (viewer.state.measurements->steps.empty()) return ui::paragraph("They are taken during play.");
    chosen = std::min(chosen, int(all.size()) - 1);
    ImGui::BeginChild("names", {em(10), 0});
    for (int index = 0; const Measurement& each : all) {
        const std::string name =
            fmt::format("{} {}###{}", each.name, measurement_kind_names[std::size_t(each.kind)], index);
        if (ImGui::Selectable(name.c_str(), index == chosen)) chosen = index;
        ++index;
    }
    ImGui::EndChild();
    ImGui::SameLine();

    const auto charts = measurement_charts(viewer, std::size_t(chosen));
    if (!ImGui::BeginTable("measurements", int(charts.size()), ImGuiTableFlags_SizingStretchSame)) return;
    for (const auto& [title, lines] : charts) chart(viewer, title, viewer.state.measurements->steps, lines);
    ImGui::EndTable();
}

void plots(Viewer& viewer) {
    if (viewer.state.history.empty() || !ImGui::BeginTable("plots", 5, ImGuiTableFlags_SizingStretchSame)) return;
    std::vector<std::uint64_t> steps;
    std::ranges::transform(viewer.state.history, std::back_inserter(steps), &Sample::step);
    const auto momentum = [&](const char* name, int axis) {
        return series(viewer, name, colours::axes[axis],
                      [axis](const Sample& sample) { return sample.momentum[axis]; });
    };
    chart(
        viewer, "Energy (J)", steps,
        std::array{series(viewer, "kinetic ", colours::selection, [](const Sample& sample) { return sample.kinetic; }),
                   series(viewer, "total ", colours::accent,
                          [](const Sample& sample) { return sample.kinetic + sample.potential; })});
    chart(viewer, "Momentum (kg m/s)", steps, std::array{momentum("x ", 0), momentum("y ", 1), momentum("z ", 2)});
    chart(viewer, "Particles", steps,
          std::array{series(viewer, "", colours::accent, [](const Sample& sample) { return double(sample.count); })});
    chart(viewer, "Impacts a second", steps, std::array{impact_rate(viewer)});
    cost(viewer);
    ImGui::EndTable();
}

}  // namespace carom::app::panel
