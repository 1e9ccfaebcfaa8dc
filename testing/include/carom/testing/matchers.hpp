#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "carom/io/expectation.hpp"
#include "carom/testing/event_log.hpp"

// GoogleTest matchers over events:
//
//     const EventLog log = play(world, 1.0);
//     EXPECT_THAT(log, HasEvent(Impact().of(ball).with("floor").at(0.44009, 1e-4)));
//     EXPECT_THAT(log, HasEvents(0, Absorb()));
namespace carom::matchers {

using Caller = std::source_location;

/// Matches one event. Each method adds a condition.
///
/// A matcher that no event of a log could ever match, such as one with a misspelt collider, fails the test at the line
/// where it was made. It does so even where no match is wanted.
class EventMatcher {
public:
    using is_gtest_matcher = void;

    explicit EventMatcher(std::optional<EventKind> kind = {}, Caller caller = Caller::current())
        : kind_(kind), made_at_(caller) {}

    /// Either side of a pair.
    [[nodiscard]] EventMatcher of(ParticleId particle) const { return changed(&EventMatcher::particle_, particle); }
    [[nodiscard]] EventMatcher with(std::string collider) const {
        return changed(&EventMatcher::collider_, std::move(collider));
    }
    [[nodiscard]] EventMatcher with_particle(ParticleId other) const { return changed(&EventMatcher::other_, other); }
    [[nodiscard]] EventMatcher at(double time, double tolerance) const {
        return changed(&EventMatcher::time_, Interval::around(time, tolerance));
    }
    [[nodiscard]] EventMatcher between(double from, double to) const {
        return changed(&EventMatcher::time_, Interval{from, to});
    }
    [[nodiscard]] EventMatcher point(const Vec3d& value, double tolerance) const {
        return changed(&EventMatcher::point_, Vicinity{value, tolerance});
    }
    [[nodiscard]] EventMatcher normal(const Vec3d& value, double tolerance) const {
        return changed(&EventMatcher::normal_, Vicinity{normalized(value), tolerance});
    }
    [[nodiscard]] EventMatcher speed(double value, double tolerance) const {
        return changed(&EventMatcher::speed_, Interval::around(value, tolerance));
    }
    [[nodiscard]] EventMatcher impulse(double value, double tolerance) const {
        return changed(&EventMatcher::impulse_, Interval::around(value, tolerance));
    }

    bool MatchAndExplain(const NamedEvent& event, std::ostream* why) const;
    bool MatchAndExplain(const LoggedEvent& event, std::ostream* why) const;
    void DescribeTo(std::ostream* out) const { *out << "is " << description(); }
    void DescribeNegationTo(std::ostream* out) const { *out << "is not " << description(); }

    [[nodiscard]] std::string description() const;
    /// How far an event is from matching, for sorting: the wrong kind and participants it has, then seconds.
    [[nodiscard]] std::pair<int, double> distance(const NamedEvent& event) const;
    /// Fails the test if nothing within this scope could match.
    void require_possible(const LogScope& scope) const;

private:
    [[nodiscard]] std::optional<std::string> why_impossible(const LogScope& scope) const;

    template <typename Member, typename Value>
    [[nodiscard]] EventMatcher changed(Member member, Value value) const {
        EventMatcher copy = *this;
        copy.*member = std::move(value);
        return copy;
    }

    std::optional<EventKind> kind_;
    Caller made_at_;
    std::optional<ParticleId> particle_, other_;
    std::optional<std::string> collider_;
    std::optional<Interval> time_, speed_, impulse_;
    std::optional<Vicinity> point_, normal_;
};

[[nodiscard]] inline EventMatcher AnyEvent(Caller at = Caller::current()) { return EventMatcher({}, at); }
[[nodiscard]] inline EventMatcher Impact(Caller at = Caller::current()) { return EventMatcher(EventKind::impact, at); }
[[nodiscard]] inline EventMatcher Rest(Caller at = Caller::current()) { return EventMatcher(EventKind::rest, at); }
[[nodiscard]] inline EventMatcher Leave(Caller at = Caller::current()) { return EventMatcher(EventKind::leave, at); }
[[nodiscard]] inline EventMatcher Absorb(Caller at = Caller::current()) { return EventMatcher(EventKind::absorb, at); }
[[nodiscard]] inline EventMatcher Cross(Caller at = Caller::current()) { return EventMatcher(EventKind::cross, at); }
[[nodiscard]] inline EventMatcher Crush(Caller at = Caller::current()) { return EventMatcher(EventKind::crush, at); }

/// At least one event matches. A failure shows the nearest ones, and what is wrong with each.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEvent(const EventMatcher& event);
/// The number of matching events is `count`: a number, or a matcher such as `Ge(3)`.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEvents(const ::testing::Matcher<std::size_t>& count,
                                                            const EventMatcher& event);
/// Each happens, and none before those ahead of it in the list, as for `order` in a scene.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEventsInOrder(std::vector<EventMatcher> events,
                                                                   Caller caller = Caller::current());

/// Matches as `container` does, and lets `event` see the scope of a log that has no event to show it.
[[nodiscard]] ::testing::Matcher<const EventLog&> checking_scope(const ::testing::Matcher<const LoggedEvent&>& event,
                                                                 const ::testing::Matcher<const EventLog&>& container);

/// One of GoogleTest's container matchers, which also checks its event matcher against the scope of an empty log.
template <typename EventTest, typename ContainerTest>
class ScopedContainerMatcher {
public:
    ScopedContainerMatcher(EventTest event, ContainerTest container)
        : event_(std::move(event)), container_(std::move(container)) {}

    template <typename Container>
    operator ::testing::Matcher<Container>() const {
        if constexpr (std::is_same_v<Container, const EventLog&>) {
            return checking_scope(::testing::SafeMatcherCast<const LoggedEvent&>(event_), container_);
        } else {
            return container_;
        }
    }

    [[nodiscard]] auto Times(const ::testing::Matcher<std::size_t>& count) const {
        return matchers::ScopedContainerMatcher(event_, container_.Times(count));
    }

private:
    EventTest event_;
    ContainerTest container_;
};

// Argument-dependent lookup prefers these to GoogleTest's own, which never consult their matcher if a log is empty.
[[nodiscard]] inline auto Contains(const EventMatcher& event) {
    return ScopedContainerMatcher(event, ::testing::Contains(event));
}
[[nodiscard]] inline auto Each(const EventMatcher& event) {
    return ScopedContainerMatcher(event, ::testing::Each(event));
}
[[nodiscard]] inline auto Each(const decltype(::testing::Not(AnyEvent()))& event) {
    return ScopedContainerMatcher(event, ::testing::Each(event));
}

[[nodiscard]] ::testing::Matcher<const Vec3d&> IsNear(const Vec3d& value, double tolerance);

/// Does what `carom test` does for one scene: `EXPECT_TRUE(ScenePasses("drop.toml"))`.
[[nodiscard]] ::testing::AssertionResult ScenePasses(const std::filesystem::path& scene);

}  // namespace carom::matchers
