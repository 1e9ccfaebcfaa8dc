#include <fmt/core.h>

#include <algorithm>

#include "carom/check/monitors.hpp"
#include "carom/check/wording.hpp"

namespace carom {
namespace {

std::string run_event_in_words(const Event& event, const Run& run) {
    return event_in_words(named(event, run.world().colliders()));
}

/// A failure at the time of the event if there is one, and otherwise at the end of the run.
Failure failure_at(const Event* event, const Run& run, std::string message) {
    if (event == nullptr) return {.message = std::move(message), .time = run.world().time()};
    return {.message = std::move(message), .time = event->time, .particle = event->particle};
}

double time_of_interest(const EventFilter& filter, const ExpectedEvents& expected) {
    if (!expected.time) return std::max(filter.after, 0.0);
    return expected.time->nominal.value_or(std::max(expected.time->low, 0.0));
}

}  // namespace

void Mismatches::check(std::string_view name, const std::optional<Interval>& expected, double found,
                       std::string_view unit) {
    if (!expected || expected->contains(found)) return;
    add(fmt::format("expected {} {}, found {:.9g}", name, words_for(*expected, unit), found));
}

void Mismatches::check(std::string_view name, const std::optional<Vicinity>& expected, const Vec3d& found,
                       std::string_view unit) {
    if (!expected || expected->contains(found)) return;
    add(fmt::format("expected {} {}, found {}, which is {:.3g} away", name, words_for(*expected, unit),
                    words_for(found), length(found - expected->nominal)));
}

void NearestEvents::offer(const Event& event, bool matches, std::span<const IdRange> named_sets) {
    constexpr std::size_t most = 3;
    Candidate candidate{{matches ? 0 : 1, abs(event.time - time_)}, event};
    const auto too_far = [&] { return kept_.size() == most && candidate.distance >= kept_.back().distance; };
    if (too_far()) return;
    if (!matches) {
        // The wrong particle makes an event less like the wanted one than any other single fault does.
        const auto misses = [&](const EventFilter& part) { return part.matches(event, named_sets) ? 0 : 1; };
        candidate.distance.first = std::max(1, 2 * misses({.particle = filter_.particle}) +
                                                   misses({.kinds = filter_.kinds}) + misses({.other = filter_.other}) +
                                                   misses({.after = filter_.after, .before = filter_.before}) +
                                                   misses({.min_speed = filter_.min_speed}));
        if (too_far()) return;
    }
    kept_.insert(std::ranges::upper_bound(kept_, candidate.distance, {}, &Candidate::distance), candidate);
    if (kept_.size() > most) kept_.pop_back();
}

void NearestEvents::explain(Failure& failure, const Run& run) const {
    if (kept_.empty())
        return failure.details.push_back(fmt::format("Nothing else happened up to {:.9g} s.", run.world().time()));
    std::vector<Candidate> listed = kept_;
    std::ranges::stable_sort(listed, {}, [](const Candidate& candidate) { return candidate.event.time; });
    failure.details.emplace_back("The nearest events:");
    for (const Candidate& candidate : listed)
        failure.details.push_back("  " + run_event_in_words(candidate.event, run));
}

EventsMonitor::EventsMonitor(const EventFilter& filter, const ExpectedEvents& expected)
    : filter_(filter), expected_(&expected), nearest_(filter, time_of_interest(filter, expected)) {}

void EventsMonitor::observe(const Run& run) {
    const std::uint64_t nth = expected_->nth.value_or(1);
    const auto named_sets = run.named_sets();
    for (const Event& event : run.events()) {
        const bool matches = filter_.matches(event, named_sets);
        nearest_.offer(event, matches, named_sets);
        if (!matches) continue;
        if (++count_ == nth || nth == 0) chosen_ = event;
        if (!first_surplus_ && expected_->count && double(count_) > expected_->count->high) first_surplus_ = event;
    }
}

std::optional<Failure> EventsMonitor::verdict(const Run& run) const {
    std::optional<Failure> failure = judge_count(run);
    if (!failure && expected_->checks_one_event()) failure = judge_chosen(run);
    if (failure) nearest_.explain(*failure, run);
    return failure;
}

std::optional<Failure> EventsMonitor::judge_count(const Run& run) const {
    Mismatches mismatches;
    mismatches.check("a count of", expected_->count, double(count_), "");
    if (mismatches.empty()) return std::nullopt;

    Failure failure = failure_at(first_surplus_ ? &*first_surplus_ : nearest_.best(), run,
                                 fmt::format("{}: {}", words_for(filter_, run.scene()), mismatches.text()));
    if (first_surplus_) failure.details = {"The first one too many:", "  " + run_event_in_words(*first_surplus_, run)};
    return failure;
}

std::optional<Failure> EventsMonitor::judge_chosen(const Run& run) const {
    const std::string wanted = words_for(filter_, run.scene());
    const std::uint64_t nth = expected_->nth.value_or(1);
    if (!chosen_) {
        const std::string found = count_ == 0 ? "none" : fmt::format("only {}", count_);
        return failure_at(
            nearest_.best(), run,
            fmt::format("{}: expected at least {}, found {}", wanted, std::max<std::uint64_t>(nth, 1), found));
    }
    Mismatches mismatches;
    mismatches.check("time", expected_->time, chosen_->time, "s");
    mismatches.check("point", expected_->point, chosen_->point, "m");
    mismatches.check("normal", expected_->normal, chosen_->normal, "");
    mismatches.check("speed", expected_->speed, chosen_->speed, "m/s");
    mismatches.check("impulse", expected_->impulse, chosen_->impulse, "N s");
    if (mismatches.empty()) return std::nullopt;

    const std::string which = nth > 1 ? fmt::format("{}, number {}", wanted, nth)
                                      : fmt::format("the {} {}", nth == 0 ? "last" : "first", wanted);
    return failure_at(&*chosen_, run, fmt::format("{}: {}", which, mismatches.text()));
}

OrderMonitor::OrderMonitor(const EventFilter& filter, const ExpectedOrder& expected)
    : filter_(filter), steps_(expected.steps), nearest_(steps_.front(), 0) {}

void OrderMonitor::observe(const Run& run) {
    const auto named_sets = run.named_sets();
    for (const Event& event : run.events()) {
        if (early_ || passed_.size() == steps_.size()) return;
        const bool counts = filter_.matches(event, named_sets);
        const auto step = step_in_order(passed_.size(), steps_.size(), [&](std::size_t index) {
            return counts && steps_[index].matches(event, named_sets);
        });
        if (step == passed_.size()) {
            passed_.push_back(event);
            if (passed_.size() < steps_.size()) nearest_ = NearestEvents(steps_[passed_.size()], event.time);
        } else if (step > passed_.size()) {
            early_.emplace(*step, event);
        } else {
            nearest_.offer(event, false, named_sets);
        }
    }
}

std::optional<Failure> OrderMonitor::verdict(const Run& run) const {
    if (passed_.size() == steps_.size()) return std::nullopt;
    const auto step_in_words = [&](std::size_t step) {
        return fmt::format("step {} ({})", step + 1, words_for(steps_[step], run.scene()));
    };
    const std::string awaited = step_in_words(passed_.size());
    Failure failure =
        early_ ? failure_at(&early_->second, run,
                            fmt::format("order of events: {} came before {}", step_in_words(early_->first), awaited))
               : failure_at(nearest_.best(), run, fmt::format("order of events: {} never came", awaited));
    for (std::size_t step = 0; step < passed_.size(); ++step) {
        failure.details.push_back(fmt::format("Step {} was at {}", step + 1, run_event_in_words(passed_[step], run)));
    }
    if (early_) {
        failure.details.push_back("Too early was " + run_event_in_words(early_->second, run));
    } else {
        nearest_.explain(failure, run);
    }
    return failure;
}

}  // namespace carom
