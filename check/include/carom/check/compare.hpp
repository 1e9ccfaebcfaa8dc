#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "carom/check/event_diff.hpp"
#include "carom/check/failure.hpp"

namespace carom {

[[nodiscard]] bool holds_recording(const std::filesystem::path& file);

/// The events of a CSV file or a recording.
[[nodiscard]] EventSource open_events(const std::filesystem::path& file, const Workers& workers);

/// Describes the first difference, which must exist: the events around it, its size, and then the counts of all
/// differences. `a` and `b` are the names by which the text calls the two lists.
[[nodiscard]] Failure explain(const EventDiff& diff, std::string_view a, std::string_view b, double tolerance);

struct Comparison {
    EventDiff events{};
    /// Empty if the files agree. If two recordings are compared with no tolerance, their states must also agree after
    /// every step.
    std::optional<Failure> difference{};
};

/// Compares two event files or recordings, in bounded memory. Throws `Error` if either cannot be read.
[[nodiscard]] Comparison compare_files(const std::filesystem::path& a, const std::filesystem::path& b,
                                       double tolerance = 0);

}  // namespace carom
