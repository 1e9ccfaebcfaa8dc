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

/// How logs and messages call a collider: by its name or, if it has none, as "#7".
[[nodiscard]] std::string collider_label(std::span<const Collider> colliders, ColliderId id);

/// An event that can be understood without its world.
struct NamedEvent : Event {
    std::string collider{};  ///< Its label, or empty for a pair. A file keeps this, and not the id in `other`.
    std::uint64_t line = 0;  ///< If it was read from a table.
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

    /// Nothing at the end of the file.
    [[nodiscard]] std::optional<NamedEvent> next();

private:
    std::unique_ptr<CsvFile> file_;
    ReadAhead<NamedEvent> ahead_;
};

}  // namespace carom
