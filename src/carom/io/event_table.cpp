#include "carom/io/event_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>
#include <utility>

#include "carom/io/letters.hpp"
#include "carom/io/scalar_bytes.hpp"

namespace carom {
namespace {

constexpr std::array<CsvColumn, 13> event_columns{{
    {"time", "s", true},
    {.name = "kind", .required = true, .is_text = true},
    {"particle", "", true},
    {.name = "other", .required = true, .is_text = true},
    {"feature", "", true},
    {"x", "m", true},
    {"y", "m", true},
    {"z", "m", true},
    {"nx", "", true},
    {"ny", "", true},
    {"nz", "", true},
    {"speed", "m/s", true},
    {"impulse", "", true},
}};

namespace event_column {
constexpr std::size_t time = 0, kind = 1, particle = 2, other = 3, feature = 4, point = 5, normal = 8, speed = 11,
                      impulse = 12;
}

template <typename Whole>
Whole read_whole_cell(const CsvRows& row, std::size_t column) {
    const double value = row.number(column);
    if (!is_index(value, std::size_t{std::numeric_limits<Whole>::max()} + 1)) row.fail(column, "which is not an index");
    return Whole(value);
}

Vec3d read_vector_cells(const CsvRows& row, std::size_t first) {
    return {row.number(first), row.number(first + 1), row.number(first + 2)};
}

EventKind read_kind_cell(const CsvRows& row) {
    const std::string name = lowered(row.text(event_column::kind));
    const auto* found = std::ranges::find(event_kind_names, name);
    if (found == event_kind_names.end()) {
        row.fail(event_column::kind, "which is no kind of event" + suggestion(name, event_kind_names));
    }
    return EventKind(found - event_kind_names.begin());
}

}  // namespace

std::string collider_label(std::span<const Collider> colliders, ColliderId id) {
    return id < colliders.size() && !colliders[id].name.empty() ? colliders[id].name : fmt::format("#{}", id);
}

EventWriter::EventWriter(OutputFile& file, Workers workers) : writer_(file, event_columns, std::move(workers)) {}

void EventWriter::write(std::span<const Event> events, std::span<const Collider> colliders) {
    writer_.write(events.size(), [&](std::size_t row, CsvText& text) {
        const Event& event = events[row];
        text.number(event.time);
        text.text(name_of(event.kind));
        text.whole(event.particle);
        event.pair ? text.whole(event.other) : text.text(collider_label(colliders, event.other));
        event.feature == no_feature ? text.text("") : text.whole(std::uint64_t(event.feature));
        // Adding zero turns -0, which a flipped normal is full of, into 0.
        text.vector(event.point + Vec3d{});
        text.vector(event.normal + Vec3d{});
        text.number(event.speed + 0.0);
        text.number(event.impulse + 0.0);
    });
}

struct EventReader::State {
    explicit State(const std::filesystem::path& path) : file(path, event_columns) {}

    void read_other(const CsvRows& row, Event& event) {
        if (row.blank(event_column::other)) row.fail(event_column::other, "but must be a name or an id");
        std::string other = row.text(event_column::other);
        event.pair = std::ranges::all_of(other, is_digit);
        if (event.pair) {
            event.other = read_whole_cell<std::uint32_t>(row, event_column::other);
            return;
        }
        const auto [entry, is_new] = label_indices.try_emplace(other, std::uint32_t(labels.size()));
        if (is_new) labels.push_back(std::move(other));
        event.other = entry->second;
    }

    CsvFile file;
    std::vector<CsvRows> run;  ///< One, or none.
    std::vector<std::string> labels;
    std::unordered_map<std::string, std::uint32_t> label_indices;
};

EventReader::EventReader(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {}
EventReader::EventReader(EventReader&& other) noexcept = default;
EventReader& EventReader::operator=(EventReader&& other) noexcept = default;
EventReader::~EventReader() = default;

std::optional<Event> EventReader::next() {
    while (state_->run.empty() || !state_->run.front().next()) {
        state_->run = state_->file.next_runs(1);
        if (state_->run.empty()) return std::nullopt;
    }
    const CsvRows& row = state_->run.front();
    Event event{.time = row.number(event_column::time),
                .kind = read_kind_cell(row),
                .particle = read_whole_cell<ParticleId>(row, event_column::particle),
                .point = read_vector_cells(row, event_column::point),
                .normal = read_vector_cells(row, event_column::normal),
                .speed = row.number(event_column::speed),
                .impulse = row.number(event_column::impulse)};
    state_->read_other(row, event);
    if (!row.blank(event_column::feature)) event.feature = read_whole_cell<std::int32_t>(row, event_column::feature);
    return event;
}

const std::vector<std::string>& EventReader::labels() const { return state_->labels; }

std::uint64_t EventReader::line() const { return state_->run.empty() ? 0 : state_->run.front().line(); }

}  // namespace carom
