#include "carom/io/event_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "carom/io/letters.hpp"
#include "io/src/scalar_bytes.hpp"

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

NamedEvent read_event_row(const CsvRows& row) {
    NamedEvent event{{.time = row.number(event_column::time),
                      .kind = read_kind_cell(row),
                      .particle = read_whole_cell<ParticleId>(row, event_column::particle),
                      .point = read_vector_cells(row, event_column::point),
                      .normal = read_vector_cells(row, event_column::normal),
                      .speed = row.number(event_column::speed),
                      .impulse = row.number(event_column::impulse)},
                     row.text(event_column::other),
                     row.line()};
    if (!row.blank(event_column::feature)) event.feature = read_whole_cell<std::int32_t>(row, event_column::feature);
    if (std::ranges::all_of(event.collider, is_digit)) {
        event.pair = true;
        event.other = read_whole_cell<ParticleId>(row, event_column::other);
        event.collider.clear();
    }
    return event;
}

}  // namespace

std::string collider_label(std::span<const Collider> colliders, ColliderId id) {
    return id < colliders.size() && !colliders[id].name.empty() ? colliders[id].name : fmt::format("#{}", id);
}

NamedEvent named(const Event& event, std::span<const Collider> colliders) {
    return {event, event.pair ? std::string() : collider_label(colliders, event.other)};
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
        // A reversed normal often has components of -0. Adding zero turns them into 0.
        text.vector(event.point + Vec3d{});
        text.vector(event.normal + Vec3d{});
        text.number(event.speed + 0.0);
        text.number(event.impulse + 0.0);
    });
}

EventReader::EventReader(const std::filesystem::path& path, Workers workers)
    : file_(std::make_unique<CsvFile>(InputFile(path), event_columns)), ahead_(std::move(workers)) {}

std::optional<NamedEvent> EventReader::next() {
    while (true) {
        if (NamedEvent* event = ahead_.next()) return std::move(*event);
        std::vector<CsvRows> blocks = file_->next_blocks(ahead_.width());
        if (blocks.empty()) return std::nullopt;
        ahead_.read(blocks.size(), [&](std::size_t block, std::vector<NamedEvent>& events) {
            for (CsvRows rows = std::move(blocks[block]); rows.next();) events.push_back(read_event_row(rows));
        });
    }
}

}  // namespace carom
