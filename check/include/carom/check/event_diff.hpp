#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "carom/io/event_table.hpp"

namespace carom {

/// Returns the next event in time order on each call, and nothing once there are no more.
using EventSource = std::function<std::optional<NamedEvent>()>;

/// The values of an event.
enum class EventField : std::uint8_t { time, feature, point, normal, speed, impulse };

/// Throws `Error` unless the tolerance is at least 0 and less than 1.
void validate_tolerance(double tolerance);

/// The fields that differ by more than `tolerance` times the larger of their two values. With 0, they must be equal.
[[nodiscard]] std::vector<EventField> differing_fields(const Event& a, const Event& b, double tolerance);

/// One difference: an event that only one of the lists has, or a contact that both have with different values.
struct EventDifference {
    std::optional<NamedEvent> a{}, b{};
    std::vector<NamedEvent> before{};  ///< The last few events on which the lists agreed.

    /// Whichever of the two came first.
    [[nodiscard]] const NamedEvent& earlier() const { return !b || (a && a->time <= b->time) ? *a : *b; }
};

struct EventDiff {
    std::uint64_t same = 0;
    std::uint64_t shifted = 0;  ///< The same kind and participants, with other values.
    std::uint64_t missing = 0;  ///< Only in the first list.
    std::uint64_t extra = 0;    ///< Only in the second.
    std::optional<EventDifference> first{};
};

/// How many other unmatched events may pass while an event waits for its counterpart. This bounds the memory.
inline constexpr std::size_t diff_window = std::size_t{1} << 17;

/// Pairs events by kind and participants, not by position, so an inserted event leaves the later ones matched.
[[nodiscard]] EventDiff diff_events(const EventSource& a, const EventSource& b, double tolerance);

}  // namespace carom
