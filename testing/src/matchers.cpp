#include "carom/testing/matchers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "carom/check/monitors.hpp"
#include "carom/check/scene_test.hpp"
#include "carom/check/wording.hpp"
#include "testing/src/mistake.hpp"

namespace carom::matchers {
namespace {

/// A matcher that is made of a description and a test. The test writes its explanation to a stream.
template <typename Value>
struct DescribedMatcher {
    using is_gtest_matcher = void;

    std::string description;
    std::function<bool(const Value&, std::ostream&)> test;

    bool MatchAndExplain(const Value& value, std::ostream* why) const {
        std::ostream nowhere(nullptr);
        return test(value, why != nullptr ? *why : nowhere);
    }
    void DescribeTo(std::ostream* out) const { *out << description; }
    void DescribeNegationTo(std::ostream* out) const { *out << "not (" << description << ")"; }
};

/// See `checking_scope`.
struct ScopeCheckingMatcher {
    using is_gtest_matcher = void;

    ::testing::Matcher<const LoggedEvent&> event;
    ::testing::Matcher<const EventLog&> container;

    bool MatchAndExplain(const EventLog& log, ::testing::MatchResultListener* why) const {
        // An event matcher reports its mistakes whenever it is asked about an event, so a blank one will do.
        if (log.empty()) event.Matches({{}, std::make_shared<const LogScope>(log.scope)});
        return container.MatchAndExplain(log, why);
    }
    void DescribeTo(std::ostream* out) const { container.DescribeTo(out); }
    void DescribeNegationTo(std::ostream* out) const { container.DescribeNegationTo(out); }
};

/// The log's scope, widened by those of events that were inserted from other logs.
LogScope whole_scope(const EventLog& log) {
    LogScope scope = log.scope;
    for (const LogScope* last = nullptr; const LoggedEvent& event : log) {
        if (event.scope && event.scope.get() != last) scope.include(*event.scope);
        last = event.scope.get();
    }
    return scope;
}

void show_nearest(const EventLog& log, const EventMatcher& wanted, std::ostream& why) {
    if (!why || log.empty()) return;
    std::vector<LoggedEvent> nearest(std::min<std::size_t>(log.size(), 3));
    const auto distance = [&](const NamedEvent& event) { return wanted.distance(event); };
    std::ranges::partial_sort_copy(log, nearest, {}, distance, distance);
    why << "; the nearest events:";
    for (const NamedEvent& event : nearest) {
        std::ostringstream fault;
        why << "\n  " << event_in_words(event);
        if (!wanted.MatchAndExplain(event, &fault)) why << "\n    " << fault.str();
    }
}

DescribedMatcher<EventLog> counting(std::string description, const ::testing::Matcher<std::size_t>& count,
                                    const EventMatcher& wanted) {
    return {std::move(description), [count, wanted](const EventLog& log, std::ostream& why) {
                wanted.require_possible(whole_scope(log));
                const auto found = std::size_t(std::ranges::count_if(
                    log, [&](const NamedEvent& event) { return wanted.MatchAndExplain(event, nullptr); }));
                why << "where " << found << (found == 1 ? " matches" : " match");
                show_nearest(log, wanted, why);
                return count.Matches(found);
            }};
}

}  // namespace

std::optional<std::string> EventMatcher::why_impossible(const LogScope& scope) const {
    if (collider_ && !scope.colliders.contains(*collider_)) {
        std::vector<std::string_view> names;
        names.reserve(scope.colliders.size());
        for (const auto& [name, has_surface] : scope.colliders) names.emplace_back(name);
        return "there is no collider " + in_quotes(*collider_) + suggestion(*collider_, names);
    }
    if (collider_ && !scope.colliders.at(*collider_))
        return in_quotes(*collider_) + " is a group, which has no surface; name one of its children";
    for (const std::optional<ParticleId>& id : {particle_, other_}) {
        if (id >= scope.next_id)
            return fmt::format("particle {} never existed; the world had {}, with ids from 0", *id,
                               counted(scope.next_id, "particle"));
    }
    if (collider_ && other_) return "an event is with a collider or with a second particle, never both";
    if (particle_ && particle_ == other_) return fmt::format("particle {} cannot meet itself", *particle_);
    for (const std::optional<Interval>& range : {time_, speed_, impulse_}) {
        if (range && !(range->low <= range->high)) return "a range is empty, or a tolerance is negative";
    }
    for (const std::optional<Vicinity>& place : {point_, normal_}) {
        if (place && !place->contains(place->nominal)) return "a normal is zero, or a tolerance is negative";
    }
    if (time_ && (time_->high < scope.from || time_->low > scope.to))
        return fmt::format("the log only covers the time from {:.9g} s to {:.9g} s", scope.from, scope.to);
    return std::nullopt;
}

void EventMatcher::require_possible(const LogScope& scope) const {
    if (const auto reason = why_impossible(scope))
        report_mistake(made_at_, fmt::format("there can never be {}: {}", description(), *reason));
}

bool EventMatcher::MatchAndExplain(const LoggedEvent& event, std::ostream* why) const {
    if (event.scope) require_possible(*event.scope);
    return MatchAndExplain(static_cast<const NamedEvent&>(event), why);
}

std::pair<int, double> EventMatcher::distance(const NamedEvent& event) const {
    const auto misses = [&](ParticleId own, std::optional<ParticleId> other) {
        return int(particle_ && *particle_ != own) + int(other_ && other_ != other);
    };
    const int participants = event.pair
                                 ? std::min(misses(event.particle, event.other), misses(event.other, event.particle))
                                 : misses(event.particle, std::nullopt);
    return {participants + int(kind_ && *kind_ != event.kind) + int(collider_ && *collider_ != event.collider),
            time_ ? abs(event.time - clamp(event.time, time_->low, time_->high)) : event.time};
}

bool EventMatcher::MatchAndExplain(const NamedEvent& event, std::ostream* why) const {
    if (distance(event).first > 0) {
        if (why != nullptr) *why << "which is another contact";
        return false;
    }
    Mismatches mismatches;
    mismatches.check("time", time_, event.time, "s");
    mismatches.check("point", point_, event.point, "m");
    mismatches.check("normal", normal_, event.normal, "");
    mismatches.check("speed", speed_, event.speed, "m/s");
    mismatches.check("impulse", impulse_, event.impulse, "N s");
    if (why != nullptr) *why << mismatches.text();
    return mismatches.empty();
}

std::string EventMatcher::description() const {
    std::string text(kind_ ? name_of(*kind_) : "event");
    if (particle_) text += fmt::format(" of particle {}", *particle_);
    if (other_) text += fmt::format(" with particle {}", *other_);
    if (collider_) text += " with " + in_quotes(*collider_);
    if (time_) text += ", time " + words_for(*time_, "s");
    if (point_) text += ", point " + words_for(*point_, "m");
    if (normal_) text += ", normal " + words_for(*normal_);
    if (speed_) text += ", speed " + words_for(*speed_, "m/s");
    if (impulse_) text += ", impulse " + words_for(*impulse_, "N s");
    return (std::string_view("aei").find(text[0]) == std::string_view::npos ? "a " : "an ") + text;
}

::testing::Matcher<const EventLog&> HasEvent(const EventMatcher& event) {
    return counting("has " + event.description(), ::testing::Gt(std::size_t{0}), event);
}

::testing::Matcher<const EventLog&> HasEvents(const ::testing::Matcher<std::size_t>& count, const EventMatcher& event) {
    return counting(fmt::format("has {}, a number of times that {}", event.description(),
                                ::testing::DescribeMatcher<std::size_t>(count)),
                    count, event);
}

::testing::Matcher<const EventLog&> HasEventsInOrder(std::vector<EventMatcher> events, Caller caller) {
    if (events.empty()) report_mistake(caller, "every log has an empty list of events in order");
    std::string description = "has, in this order:";
    for (const EventMatcher& event : events) description += "\n  " + event.description();
    const auto test = [events = std::move(events)](const EventLog& log, std::ostream& why) {
        for (const EventMatcher& event : events) event.require_possible(whole_scope(log));
        std::size_t awaited = 0;
        for (auto event = log.begin(); event != log.end() && awaited < events.size(); ++event) {
            const auto fits = [&](std::size_t step) {
                return events[step].MatchAndExplain(static_cast<const NamedEvent&>(*event), nullptr);
            };
            const std::optional<std::size_t> step = step_in_order(awaited, events.size(), fits);
            if (step > awaited) {
                why << "where step " << *step + 1 << " came before step " << awaited + 1 << ":\n  "
                    << event_in_words(*event);
                return false;
            }
            if (step == awaited) ++awaited;
        }
        if (awaited == events.size()) return true;
        why << "where step " << awaited + 1 << " never came";
        show_nearest(log, events[awaited], why);
        return false;
    };
    return DescribedMatcher<EventLog>{description, test};
}

::testing::Matcher<const EventLog&> checking_scope(const ::testing::Matcher<const LoggedEvent&>& event,
                                                   const ::testing::Matcher<const EventLog&>& container) {
    return ScopeCheckingMatcher{event, container};
}

::testing::Matcher<const Vec3d&> IsNear(const Vec3d& value, double tolerance) {
    const Vicinity wanted{value, tolerance};
    return DescribedMatcher<Vec3d>{"is " + words_for(wanted), [wanted](const Vec3d& found, std::ostream& why) {
                                       why << fmt::format("which is {}, {:.3g} away", words_for(found, 10),
                                                          length(found - wanted.nominal));
                                       return wanted.contains(found);
                                   }};
}

::testing::AssertionResult ScenePasses(const std::filesystem::path& scene) {
    const TestResult result = test_scene(scene);
    if (result.outcome == TestResult::Outcome::passed) return ::testing::AssertionSuccess() << result.summary;
    return ::testing::AssertionFailure() << "\n" << report_of(result);
}

}  // namespace carom::matchers
