#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "carom/check/failure.hpp"
#include "carom/run/meter.hpp"
#include "carom/run/run.hpp"

// A monitor checks one expectation as a run goes, in bounded memory. Call `observe` after each advance, and `verdict`
// at the end. The expectation must outlive its monitor.
namespace carom {

/// Keeps the few events that come closest to matching a filter at a time, to show in a failure's report.
class NearestEvents {
public:
    NearestEvents(const EventFilter& filter, double time) : filter_(filter), time_(time) {}

    void offer(const Event& event, bool matches, std::span<const IdRange> named_sets);
    /// Lists them in the failure's details.
    void explain(Failure& failure, const Run& run) const;
    [[nodiscard]] const Event* best() const { return kept_.empty() ? nullptr : &kept_.front().event; }

private:
    struct Candidate {
        /// How many of the filter's conditions it misses, and then how many seconds it is off.
        std::pair<int, double> distance;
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

/// Which of the `count` items of an expected order an event counts as. That is the awaited item if the event fits it,
/// and otherwise the first item that it fits.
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
    std::optional<std::pair<std::size_t, Event>> early_;  ///< An item of the order that came too early, with its event.
    NearestEvents nearest_;                               ///< The events that come closest to the awaited item.
};

class StateMonitor {
public:
    StateMonitor(const Participant& particles, const ExpectedState& expected, const Run& run);

    /// The step after which `observe` must be called. There is none once the state has been checked, or if it is
    /// checked at the end of the run.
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

    /// The next step after which `observe` must be called.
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
