#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "carom/io/event_filter.hpp"

namespace carom::app {

/// The events of an unbroken stretch of steps, as many as fit. One thread adds to it while others read.
class EventLog {
public:
    struct Entry {
        Event event;
        std::uint64_t step = 0;  ///< The one that ends after the event.
    };

    /// Rows of the log that pass a filter. A row keeps its number when earlier ones are dropped.
    struct Matches {
        EventFilter filter{};
        std::deque<std::uint64_t> rows{};
        std::uint64_t searched = 0, edition = 0;
    };

    explicit EventLog(std::size_t budget_bytes) : capacity_(budget_bytes / sizeof(Entry)) {}

    /// Takes the events of the steps after `from` up to `to`. If those do not join on, the log starts again with them.
    void add(std::uint64_t from, std::uint64_t to, std::span<const Event> events, double dt);
    void forget_after(std::uint64_t step);

    [[nodiscard]] bool full() const;
    /// Whether events may have been left out.
    [[nodiscard]] bool partial() const;
    [[nodiscard]] std::uint64_t last_step() const;

    /// An even sample of those between two times, which changes little as the times move on.
    [[nodiscard]] std::vector<Event> sample(double from, double to, std::size_t most) const;
    /// The nearest match after or before a time.
    [[nodiscard]] std::optional<Event> next(const EventFilter& filter, double time) const;
    [[nodiscard]] std::optional<Event> previous(const EventFilter& filter, double time) const;

    /// Brings the matches up to date, searching no more than `effort` rows. Returns whether that was all.
    bool update(Matches& matches, std::size_t effort) const;
    /// None if the row has been dropped.
    [[nodiscard]] std::optional<Event> row(std::uint64_t number) const;
    /// The number of the first row at or after a time.
    [[nodiscard]] std::uint64_t row_at(double time) const;

private:
    using Entries = std::deque<Entry>;
    [[nodiscard]] Entries::const_iterator first_from(double time) const;
    [[nodiscard]] Entries::const_iterator first_after(double time) const;

    mutable std::mutex mutex_;
    Entries entries_;
    std::size_t capacity_;
    std::uint64_t first_step_ = 0, last_step_ = 0;
    std::uint64_t dropped_ = 0;
    std::uint64_t edition_ = 1;  ///< Rises when rows are taken back, and their numbers may be used again.
};

}  // namespace carom::app
