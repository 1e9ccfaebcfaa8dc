#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "carom/io/csv_writer.hpp"
#include "carom/io/input_error.hpp"
#include "carom/sim/collider.hpp"
#include "carom/sim/event.hpp"
#include "carom/parallel/workers.hpp"

// Events as CSV, with the columns time,kind,particle,other,feature,x,y,z,nx,ny,nz,speed,impulse.
namespace carom {

/// How logs and messages call a collider: by its name or, if it has none, as "#7".
[[nodiscard]] std::string collider_label(std::span<const Collider> colliders, ColliderId id);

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
    explicit EventReader(const std::filesystem::path& path);
    EventReader(EventReader&& other) noexcept;
    EventReader& operator=(EventReader&& other) noexcept;
    ~EventReader();

    /// Nothing at the end of the file. Unless the event is a pair's, its `other` is an index into `labels()`.
    [[nodiscard]] std::optional<Event> next();
    /// The colliders met so far, in order of appearance.
    [[nodiscard]] const std::vector<std::string>& labels() const;
    /// The line of the row that `next` last gave.
    [[nodiscard]] std::uint64_t line() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace carom
