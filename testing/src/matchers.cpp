#include "carom/testing/matchers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <sstream>

#include "carom/check/monitors.hpp"
#include "carom/check/scene_test.hpp"
#include "carom/check/wording.hpp"

namespace carom {

void PrintTo(const NamedEvent& event, std::ostream* out) { *out << event_in_words(event); }
void PrintTo(const Event& event, std::ostream* out) { PrintTo(named(event, {}), out); }

}  // namespace carom

namespace carom::matchers {
namespace {

/// A matcher made of its description and its test, which explains itself to a stream.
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

template <typename Advance>
EventLog log_of(const World& world, const Advance& advance) {
    if (!world.execution().keep_events) throw Error("this world does not keep its events, so none could match");
    EventLog log;
    while (advance()) {
        for (const Event& event : world.events()) log.push_back(named(event, world.colliders()));
    }
    for (ColliderId id = 0; id < world.colliders().size(); ++id)
        log.colliders.push_back(collider_label(world.colliders(), id));
    return log;
}

/// Throws, as a mere mismatch would pass under `Not` or a count of 0.
void require_known_collider(const EventLog& log, const EventMatcher& event) {
    const std::optional<std::string>& name = event.collider();
    if (!name || std::ranges::find(log.colliders, *name) != log.colliders.end()) return;
    const std::vector<std::string_view> names(log.colliders.begin(), log.colliders.end());
    throw Error("there is no collider " + in_quotes(*name) + suggestion(*name, names));
}

void show_nearest(const EventLog& log, const EventMatcher& wanted, std::ostream& why) {
    if (!why || log.empty()) return;
    std::vector<NamedEvent> nearest(std::min<std::size_t>(log.size(), 3));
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
                require_known_collider(log, wanted);
                const auto found = std::size_t(std::ranges::count_if(
                    log, [&](const NamedEvent& event) { return wanted.MatchAndExplain(event, nullptr); }));
                why << "where " << found << (found == 1 ? " matches" : " match");
                show_nearest(log, wanted, why);
                return count.Matches(found);
            }};
}

}  // namespace

void PrintTo(const EventLog& log, std::ostream* out) {
    constexpr std::size_t most_shown = 8;
    *out << counted(log.size(), "event");
    if (log.size() > most_shown) return;
    for (const NamedEvent& event : log) *out << "\n  " << event_in_words(event);
    if (!log.empty()) *out << "\n";
}

EventLog play(World& world, double seconds) {
    const std::uint64_t last = world.steps() + steps_in(seconds, world.settings().dt);
    return log_of(world, [&] {
        if (world.steps() == last) return false;
        world.step();
        return true;
    });
}

EventLog play(Run& run) {
    return log_of(run.world(), [&] { return !run.finished() && run.advance() > 0; });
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

::testing::Matcher<const EventLog&> HasEventsInOrder(std::vector<EventMatcher> events) {
    std::string description = "has, in this order:";
    for (const EventMatcher& event : events) description += "\n  " + event.description();
    const auto test = [events = std::move(events)](const EventLog& log, std::ostream& why) {
        for (const EventMatcher& event : events) require_known_collider(log, event);
        std::size_t awaited = 0;
        for (auto event = log.begin(); event != log.end() && awaited < events.size(); ++event) {
            const auto fits = [&](std::size_t step) { return events[step].MatchAndExplain(*event, nullptr); };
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
