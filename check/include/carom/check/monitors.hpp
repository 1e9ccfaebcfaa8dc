#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "carom/check/failure.hpp"
#include "carom/run/meter.hpp"
#include "carom/run/run.hpp"

// Each of these follows a run for one expectation, in bounded memory. The expectation must outlive it.
namespace carom {

/// The few events that come closest to a filter and a time.
class NearestEvents {
public:
    NearestEvents(const EventFilter& filter, double time) : filter_(filter), time_(time) {}

    void offer(const Event& event, bool matches, std::span<const IdRange> named_sets);
    /// Lists them in the failure's details.
    void explain(Failure& failure, const Run& run) const;
    [[nodiscard]] const Event* best() const { return kept_.empty() ? nullptr : &kept_.front().event; }

private:
    struct Candidate {
        std::pair<int, double> distance;  ///< The filter's conditions that it misses, then seconds.
        Event event;
    };

    EventFilter filter_;
    double time_;
    std::vector<Candidate> kept_;
};

class EventsMonitor {
public:
    EventsMonitor(const EventFilter& filter, const ExpectedEvents& expected);

    void observe(const Run& run);
    [[nodiscard]] std::optional<Failure> verdict(const Run& run) const;

private:
    [[nodiscard]] std::optional<Failure> judge_count(const Run& run) const;
    [[nodiscard]] std::optional<Failure> judge_chosen(const Run& run) const;

    EventFilter filter_;
    const ExpectedEvents* expected_;
    std::uint64_t count_ = 0;
    std::optional<Event> chosen_, first_surplus_;
    NearestEvents nearest_;
};

/// The step of an order that an event stands for: the awaited one if it fits, or else the first that fits.
template <typename Fits>
[[nodiscard]] std::optional<std::size_t> step_in_order(std::size_t awaited, std::size_t count, const Fits& fits) {
    if (fits(awaited)) return awaited;
    for (std::size_t step = 0; step < count; ++step) {
        if (fits(step)) return step;
    }
    return std::nullopt;
}

class OrderMonitor {
public:
    OrderMonitor(const EventFilter& filter, const ExpectedOrder& expected);

    void observe(const Run& run);
    [[nodiscard]] std::optional<Failure> verdict(const Run& run) const;

private:
    EventFilter filter_;
    std::span<const EventFilter> steps_;
    std::vector<Event> passed_;
    std::optional<std::pair<std::size_t, Event>> early_;  ///< A step that came out of turn.
    NearestEvents nearest_;                               ///< To the step that is awaited.
};

class StateMonitor {
public:
    StateMonitor(const Participant& particles, const ExpectedState& expected, const Run& run);

    /// The step after which it must be shown the run, unless it has been or waits for the end.
    [[nodiscard]] std::optional<std::uint64_t> due_step() const { return judged_ ? std::nullopt : step_; }
    void observe(const Run& run);
    [[nodiscard]] std::optional<Failure> verdict(const Run& run) const;

private:
    [[nodiscard]] std::optional<Failure> judge(const Run& run) const;

    Participant particles_;
    const ExpectedState* expected_;
    std::optional<std::uint64_t> step_;
    bool judged_ = false;
    std::optional<Failure> failure_;
};

class MeasurementMonitor {
public:
    MeasurementMonitor(const ExpectedMeasurement& expected, const Run& run);

    /// The next step after which it must be shown the run.
    [[nodiscard]] std::optional<std::uint64_t> due_step() const;
    void observe(const Run& run);
    [[nodiscard]] std::optional<Failure> verdict(const Run& run) const;

private:
    const ExpectedMeasurement* expected_;
    Meter meter_;
    std::uint64_t first_step_, last_step_;
    std::optional<Reading> first_;
    Reading last_;
};

/// Collects the values that are not as expected.
class Mismatches {
public:
    void check(std::string_view name, const std::optional<Interval>& expected, double found, std::string_view unit);
    void check(std::string_view name, const std::optional<Vicinity>& expected, const Vec3d& found,
               std::string_view unit);
    void add(std::string text) { text_ += (text_.empty() ? "" : "; ") + std::move(text); }

    [[nodiscard]] bool empty() const { return text_.empty(); }
    [[nodiscard]] const std::string& text() const { return text_; }

private:
    std::string text_;
};

}  // namespace carom
