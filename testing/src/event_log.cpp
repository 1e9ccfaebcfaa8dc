#include "carom/testing/event_log.hpp"

#include <fmt/core.h>

#include "carom/check/wording.hpp"
#include "testing/src/mistake.hpp"

namespace carom {

void PrintTo(const Vec3d& vector, std::ostream* out) {
    *out << fmt::format("({}, {}, {})", vector.x, vector.y, vector.z);
}
void PrintTo(const NamedEvent& event, std::ostream* out) { *out << event_in_words(event); }
void PrintTo(const Event& event, std::ostream* out) { PrintTo(named(event, {}), out); }

}  // namespace carom

namespace carom::matchers {
namespace {

void give_events_their_scope(EventLog& log) {
    const auto scope = std::make_shared<const LogScope>(log.scope);
    for (LoggedEvent& event : log) event.scope = scope;
}

/// Calls `advance` until it returns false, and gathers the events of each call.
template <typename Advance>
EventLog log_of(const World& world, const Advance& advance, const std::source_location& caller) {
    if (!world.execution().keep_events)
        report_mistake(caller, "this world does not keep its events, so none could match");
    EventLog log;
    log.scope.include(world);
    while (advance()) {
        for (const Event& event : world.events()) log.push_back({named(event, world.colliders())});
    }
    log.scope.include(world);
    give_events_their_scope(log);
    return log;
}

}  // namespace

void LogScope::include(const World& world) {
    for (ColliderId id = 0; id < world.colliders().size(); ++id) {
        const bool has_surface = !std::holds_alternative<shape::Group>(world.colliders()[id].shape);
        colliders[collider_label(world.colliders(), id)] |= has_surface;
    }
    include({.next_id = world.next_id(), .from = world.time(), .to = world.time()});
}

void LogScope::include(const LogScope& other) {
    for (const auto& [label, has_surface] : other.colliders) colliders[label] |= has_surface;
    next_id = std::max(next_id, other.next_id);
    from = std::min(from, other.from);
    to = std::max(to, other.to);
}

EventLog& EventLog::operator+=(const EventLog& later) {
    const std::vector<LoggedEvent> added(later.begin(), later.end());  // `later` may be this log.
    insert(end(), added.begin(), added.end());
    scope.include(later.scope);
    give_events_their_scope(*this);
    return *this;
}

void PrintTo(const LoggedEvent& event, std::ostream* out) { *out << event_in_words(event); }

void PrintTo(const EventLog& log, std::ostream* out) {
    constexpr std::size_t most_shown = 8;
    *out << counted(log.size(), "event");
    if (log.size() > most_shown) return;
    for (const NamedEvent& event : log) *out << "\n  " << event_in_words(event);
    if (!log.empty()) *out << "\n";
}

EventLog play(World& world, double seconds, std::source_location caller) {
    if (!(seconds > 0)) report_mistake(caller, fmt::format("nothing can happen in {} s", seconds));
    const std::uint64_t last = world.steps() + steps_in(seconds, world.settings().dt);
    const auto advance = [&] {
        if (world.steps() == last) return false;
        world.step();
        return true;
    };
    return log_of(world, advance, caller);
}

EventLog play(Run& run, std::source_location caller) {
    if (run.finished()) report_mistake(caller, "this run has finished already, so nothing more can happen");
    return log_of(
        run.world(), [&] { return !run.finished() && run.advance() > 0; }, caller);
}

}  // namespace carom::matchers
