#include <fmt/core.h>
#include <imgui_stdlib.h>

#include <algorithm>
#include <charconv>

#include "app/src/viewer/panels/panels.hpp"

namespace carom::app::panel {
namespace {

/// Rows that the filter reads in one frame: about a millisecond's worth.
constexpr std::size_t rows_a_frame = 150'000;

struct Column {
    const char* name;
    float weight;
};
constexpr std::array<Column, 8> event_columns{{{"Time (s)", 5.5F},
                                               {"Kind", 4},
                                               {"Particle", 4},
                                               {"Other", 7},
                                               {"Point (m)", 13},
                                               {"Normal", 10},
                                               {"Speed (m/s)", 5.5F},
                                               {"Impulse (N s)", 6}}};

/// The filter for what the user typed: a particle's id, a collider's name, or the start of a collider's name.
EventFilter filter_for(const std::string& participant, const std::vector<Collider>& colliders) {
    if (participant.empty()) return {};
    ParticleId id = 0;
    const char* end = participant.data() + participant.size();
    if (std::from_chars(participant.data(), end, id).ptr == end) return {.particle = {Participant::Kind::particle, id}};

    auto found = std::ranges::find(colliders, participant, &Collider::name);
    if (found == colliders.end()) {
        found = std::ranges::find_if(colliders,
                                     [&](const Collider& collider) { return collider.name.starts_with(participant); });
    }
    return {.other = {Participant::Kind::collider, ColliderId(found - colliders.begin())}};
}

std::string to_decimals(const Vec3d& vector, int decimals) {
    // Rounding first, and adding 0, keeps a minus sign off a number that shows as 0.
    const auto part = [scale = std::pow(10, decimals)](double value) {
        return std::round(value * scale) / scale + 0.0;
    };
    return fmt::format("{1:.{0}f},  {2:.{0}f},  {3:.{0}f}", decimals, part(vector.x), part(vector.y), part(vector.z));
}

void event_row(Viewer& viewer, const Event& event) {
    const ImU32 colour = event.time <= viewer.instant().time ? colours::text : colours::faint;
    const auto cell = [&](const std::string& words) {
        ImGui::TableNextColumn();
        ui::text(words, colour);
    };
    ImGui::TableNextColumn();
    ImGui::PushStyleColor(ImGuiCol_Text, colour);
    if (ImGui::Selectable((ui::seconds(event.time, viewer.dt() / 10) + "###row").c_str(), viewer.state.focus == event,
                          ImGuiSelectableFlags_SpanAllColumns | int(ImGuiSelectableFlags_SelectOnClick))) {
        viewer.go_to(event);
    }
    ImGui::PopStyleColor();

    cell(std::string(name_of(event.kind)));
    cell(fmt::format("{}", event.particle));
    cell(viewer.name_of(other_of(event)) + (event.feature == no_feature ? "" : fmt::format(" [{}]", event.feature)));
    cell(to_decimals(event.point, std::max(0, int(std::ceil(-std::log10(viewer.length_step()))) + 1)));
    cell(to_decimals(event.normal, 2));
    cell(fmt::format("{:.4g}", event.speed));
    cell(fmt::format("{:.4g}", event.impulse));
}

}  // namespace

void EventTable::draw(Viewer& viewer) {
    draw_filter(viewer);

    EventFilter filter = only_selected_ ? viewer.selection_filter() : filter_for(participant_, viewer.draft.colliders);
    filter.kinds = kinds_;
    filter.min_speed = least_speed_;
    if (filter != matches_.filter || log_ != viewer.state.events) {
        log_ = viewer.state.events;
        matches_ = {.filter = filter};
        shown_time_ = -1;
    }
    busy_ = !log_->update(matches_, rows_a_frame);
    draw_rows(viewer);
}

void EventTable::draw_filter(const Viewer& viewer) {
    for (std::size_t kind = 0; kind < event_kind_names.size(); ++kind) {
        const std::uint32_t bit = EventFilter::bit(EventKind(kind));
        ImGui::PushStyleColor(ImGuiCol_Button, (kinds_ & bit) != 0 ? colours::hover : 0);
        ImGui::PushStyleColor(ImGuiCol_Text, (kinds_ & bit) != 0 ? colours::text : colours::faint);
        if (ImGui::Button(event_kind_names[kind].data())) kinds_ ^= bit;
        ImGui::PopStyleColor(2);
        ui::tip("Shows or hides events of this kind.");
        ImGui::SameLine(0, em(0.2F));
    }

    ImGui::SameLine(0, em());
    ImGui::BeginDisabled(only_selected_);
    ImGui::SetNextItemWidth(em(10));
    ImGui::InputTextWithHint("##participant", "particle id or collider", &participant_);
    ImGui::EndDisabled();
    ImGui::SameLine();
    ImGui::Checkbox("Selection", &only_selected_);
    ui::tip("Only the events of the selected particle or collider.");
    ImGui::SameLine(0, em());
    ImGui::SetNextItemWidth(em(7));
    const double none = 0, most = 1e15;
    ImGui::DragScalar("##speed", ImGuiDataType_Double, &least_speed_, float(viewer.length_step()), &none, &most,
                      "≥ %.3g m/s");
    ui::tip("The least speed of approach.");

    ImGui::SameLine();
    const bool partial = log_ && log_->partial();
    ui::right_aligned(ui::count(matches_.rows.size()) + (partial ? " events in memory" : " events"), colours::faint);
    if (partial) ui::tip("Not all fit. Go to another time to see the events there.");
}

// Dear ImGui keeps its scroll position in pixels as a float, which cannot tell a million rows apart. So this scrolls by
// whole rows.
void EventTable::scroll(const Viewer& viewer, std::int64_t visible) {
    const double time = viewer.instant().time;
    if (time != shown_time_ || busy_) {
        const std::int64_t now = std::ranges::lower_bound(matches_.rows, log_->row_at(time)) - matches_.rows.begin();
        if (now < top_ || now >= top_ + visible) top_ = now - (viewer.state.playing ? visible - 1 : visible / 2);
        shown_time_ = time;
    }
    if (ImGui::IsWindowHovered()) top_ -= std::lround(3 * ImGui::GetIO().MouseWheel);

    const std::int64_t total = std::ssize(matches_.rows);
    top_ = std::clamp<std::int64_t>(top_, 0, std::max<std::int64_t>(total - visible, 0));
    if (total <= visible) return;
    const ImVec2 corner = ImGui::GetWindowPos() + ImGui::GetContentRegionMax();
    const ImRect bar({corner.x - ImGui::GetStyle().ScrollbarSize, ImGui::GetCursorScreenPos().y}, corner);
    ImS64 position = top_;
    ImGui::KeepAliveID(ImGui::GetID("rows"));
    ImGui::ScrollbarEx(bar, ImGui::GetID("rows"), ImGuiAxis_Y, &position, visible, total, ImDrawFlags_RoundCornersAll);
    top_ = position;
}

void EventTable::draw_rows(Viewer& viewer) {
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const float row_height = ImGui::GetTextLineHeight() + 2 * ImGui::GetStyle().CellPadding.y;
    const std::int64_t visible = std::max(int(room.y / row_height) - 1, 1);
    scroll(viewer, visible);

    const ImVec2 size(room.x - ImGui::GetStyle().ScrollbarSize - em(0.3F), 0);
    if (!ImGui::BeginTable("events", event_columns.size(), ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX, size))
        return;
    for (const auto& [name, weight] : event_columns)
        ImGui::TableSetupColumn(name, ImGuiTableColumnFlags_WidthStretch, weight);
    for (const Column& column : event_columns) {
        ImGui::TableNextColumn();
        ui::title(column.name, colours::faint);
    }
    for (std::int64_t row = top_; row < std::min(top_ + visible, std::ssize(matches_.rows)); ++row) {
        ImGui::PushID(int(row - top_));
        if (const std::optional<Event> event = log_->row(matches_.rows[row])) event_row(viewer, *event);
        ImGui::PopID();
    }
    ImGui::EndTable();
}

}  // namespace carom::app::panel
