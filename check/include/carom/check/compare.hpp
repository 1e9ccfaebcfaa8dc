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

/// The first difference in words, with its context and size, then the counts. `a` and `b` are what to call the lists.
/// There must be a difference.
[[nodiscard]] Failure explain(const EventDiff& diff, std::string_view a, std::string_view b, double tolerance);

struct Comparison {
    EventDiff events{};
    /// Nothing if the files agree. Two recordings held to equal numbers must agree in each step's state too.
    std::optional<Failure> difference{};
};

/// Compares two event files or recordings, in bounded memory. Throws `Error` if either cannot be read.
[[nodiscard]] Comparison compare_files(const std::filesystem::path& a, const std::filesystem::path& b,
                                       double tolerance = 0);

}  // namespace carom
