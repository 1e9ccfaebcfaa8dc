#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "carom/io/csv_writer.hpp"
#include "carom/io/input_error.hpp"
#include "carom/io/read_ahead.hpp"
#include "carom/parallel/workers.hpp"
#include "carom/sim/collider.hpp"
#include "carom/sim/event.hpp"

// Events as CSV, with the columns time,kind,particle,other,feature,x,y,z,nx,ny,nz,speed,impulse.
namespace carom {

/// The label of a collider in logs and messages: its name or, if it has none, its id as in "#7".
[[nodiscard]] std::string collider_label(std::span<const Collider> colliders, ColliderId id);

/// An event with the label of its collider, so that it can be shown or compared without a world.
struct NamedEvent : Event {
    std::string collider{};  ///< Empty for a pair of particles. A file stores this label, not the id in `other`.
    std::uint64_t line = 0;  ///< Its line in the table that it was read from, or 0.
};

[[nodiscard]] NamedEvent named(const Event& event, std::span<const Collider> colliders);

/// Writes the header at once, then rows as they come. The caller commits the file, which must outlive the writer.
class EventWriter {
public:
    EventWriter(OutputFile& file, Workers workers);

    void write(std::span<const Event> events, std::span<const Collider> colliders);

private:
    CsvWriter writer_;
};

/// Reads an event file row by row, in bounded memory. Throws `InputError`.
class EventReader {
public:
    explicit EventReader(const std::filesystem::path& path, Workers workers = Workers(1));

    /// The next event, or nothing at the end of the file.
    [[nodiscard]] std::optional<NamedEvent> next();

private:
    std::unique_ptr<CsvFile> file_;
    ReadAhead<NamedEvent> ahead_;
};

}  // namespace carom
