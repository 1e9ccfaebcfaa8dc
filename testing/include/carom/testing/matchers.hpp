#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "carom/io/event_table.hpp"
#include "carom/io/expectation.hpp"
#include "carom/run/run.hpp"

// GoogleTest matchers over events:
//
//     const EventLog log = play(world, 1.0);
//     EXPECT_THAT(log, HasEvent(Impact().of(ball).with("floor").at(0.44009, 1e-4)));
//     EXPECT_THAT(log, HasEvents(0, Absorb()));
namespace carom {

// GoogleTest finds these by argument lookup.
void PrintTo(const NamedEvent& event, std::ostream* out);
void PrintTo(const Event& event, std::ostream* out);

}  // namespace carom

namespace carom::matchers {

/// A container of events, so `Contains`, `Each` and `ElementsAre` work on it too.
struct EventLog : std::vector<NamedEvent> {
    std::vector<std::string> colliders;  ///< Every label in the world, so that a misspelt one cannot pass unnoticed.
};

void PrintTo(const EventLog& log, std::ostream* out);

/// Advances by the whole steps that cover `seconds`, and returns what happened.
[[nodiscard]] EventLog play(World& world, double seconds);
/// Advances to the scene's end.
[[nodiscard]] EventLog play(Run& run);

/// Matches one event. Each method adds a condition.
class EventMatcher {
public:
    using is_gtest_matcher = void;

    explicit EventMatcher(std::optional<EventKind> kind = {}) : kind_(kind) {}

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
    void DescribeTo(std::ostream* out) const { *out << "is " << description(); }
    void DescribeNegationTo(std::ostream* out) const { *out << "is not " << description(); }

    [[nodiscard]] std::string description() const;
    /// How far an event is from matching, for sorting: the wrong kind and participants it has, then seconds.
    [[nodiscard]] std::pair<int, double> distance(const NamedEvent& event) const;
    [[nodiscard]] const std::optional<std::string>& collider() const { return collider_; }

private:
    template <typename Member, typename Value>
    [[nodiscard]] EventMatcher changed(Member member, Value value) const {
        EventMatcher copy = *this;
        copy.*member = std::move(value);
        return copy;
    }

    std::optional<EventKind> kind_;
    std::optional<ParticleId> particle_, other_;
    std::optional<std::string> collider_;
    std::optional<Interval> time_, speed_, impulse_;
    std::optional<Vicinity> point_, normal_;
};

[[nodiscard]] inline EventMatcher AnyEvent() { return EventMatcher(); }
[[nodiscard]] inline EventMatcher Impact() { return EventMatcher(EventKind::impact); }
[[nodiscard]] inline EventMatcher Rest() { return EventMatcher(EventKind::rest); }
[[nodiscard]] inline EventMatcher Leave() { return EventMatcher(EventKind::leave); }
[[nodiscard]] inline EventMatcher Absorb() { return EventMatcher(EventKind::absorb); }
[[nodiscard]] inline EventMatcher Cross() { return EventMatcher(EventKind::cross); }
[[nodiscard]] inline EventMatcher Crush() { return EventMatcher(EventKind::crush); }

/// At least one event matches. A failure shows the nearest ones, and what is wrong with each.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEvent(const EventMatcher& event);
/// The number of matching events is `count`: a number, or a matcher such as `Ge(3)`.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEvents(const ::testing::Matcher<std::size_t>& count,
                                                            const EventMatcher& event);
/// Each happens, and none before those ahead of it in the list, as for `order` in a scene.
[[nodiscard]] ::testing::Matcher<const EventLog&> HasEventsInOrder(std::vector<EventMatcher> events);

[[nodiscard]] ::testing::Matcher<const Vec3d&> IsNear(const Vec3d& value, double tolerance);

/// Does what `carom test` does for one scene: `EXPECT_TRUE(ScenePasses("drop.toml"))`.
[[nodiscard]] ::testing::AssertionResult ScenePasses(const std::filesystem::path& scene);

}  // namespace carom::matchers
