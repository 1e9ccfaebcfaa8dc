#pragma once

#include <map>
#include <memory>
#include <ostream>
#include <source_location>
#include <string>
#include <vector>

#include "carom/io/event_table.hpp"
#include "carom/run/run.hpp"

namespace carom {

// GoogleTest finds these by argument-dependent lookup.
void PrintTo(const Vec3d& vector, std::ostream* out);
void PrintTo(const NamedEvent& event, std::ostream* out);
void PrintTo(const Event& event, std::ostream* out);

}  // namespace carom

namespace carom::matchers {

/// What there was while a log was made. A matcher that asks about anything else could never match, so it is a mistake.
struct LogScope {
    std::map<std::string, bool> colliders{};  ///< By label, whether it had a surface.
    ParticleId next_id = 0;                   ///< All lower ids have existed.
    double from = infinity, to = -infinity;

    void include(const World& world);
    void include(const LogScope& other);
};

/// An event that knows its log's scope, as GoogleTest's container matchers show a matcher only one event at a time.
struct LoggedEvent : NamedEvent {
    std::shared_ptr<const LogScope> scope{};
};

/// A container of events, so `Contains`, `Each` and `ElementsAre` work on it too.
struct EventLog : std::vector<LoggedEvent> {
    LogScope scope{};

    /// Appends the log of a later `play` of the same world.
    EventLog& operator+=(const EventLog& later);
};

[[nodiscard]] inline EventLog operator+(EventLog earlier, const EventLog& later) { return std::move(earlier += later); }

void PrintTo(const LoggedEvent& event, std::ostream* out);
void PrintTo(const EventLog& log, std::ostream* out);

// A call that could log nothing, whatever the physics did, fails the test at the caller's line.

/// Advances by the whole steps that cover `seconds`, and returns what happened.
[[nodiscard]] EventLog play(World& world, double seconds,
                            std::source_location caller = std::source_location::current());
/// Advances to the scene's end.
[[nodiscard]] EventLog play(Run& run, std::source_location caller = std::source_location::current());

}  // namespace carom::matchers
