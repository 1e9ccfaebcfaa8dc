#include "carom/check/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

#include "carom/check/wording.hpp"
#include "carom/io/recording.hpp"

namespace carom {
namespace {

EventSource recorded_events(const Recording& recording, const Workers& workers) {
    return
        [recording, ahead = ReadAhead<Event>(workers), done = std::size_t{0}]() mutable -> std::optional<NamedEvent> {
            while (true) {
                if (const Event* event = ahead.next()) return named(*event, recording.last_scenery().colliders);
                const std::size_t count = std::min(ahead.width(), recording.event_batches() - done);
                if (count == 0) return std::nullopt;
                ahead.read(count, [&](std::size_t batch, std::vector<Event>& events) {
                    events = recording.event_batch(done + batch);
                });
                done += count;
            }
        };
}

/// The significant digits that are needed to show `change` in a value as large as `size`.
int digits_to_tell(double change, double size) {
    int digits = 7;
    for (; digits < 17 && change < size * 1e-5; ++digits) change *= 10;
    return digits;
}

std::string change_in_words(double a, double b, std::string_view unit) {
    const int digits = digits_to_tell(abs(b - a), max(abs(a), abs(b)));
    return fmt::format("{:.{}g} -> {:.{}g} {}, by {:+.3g}{}", a, digits, b, digits, unit, b - a,
                       a == 0 ? "" : fmt::format(" ({:+.3g}%)", 100 * (b - a) / abs(a)));
}

std::string change_in_words(const Vec3d& a, const Vec3d& b) {
    const int digits = digits_to_tell(max_norm(b - a), max(max_norm(a), max_norm(b)));
    return fmt::format("{} -> {}, by {:.3g}", words_for(a, digits), words_for(b, digits), length(b - a));
}

constexpr std::array<std::string_view, 6> event_field_names{"time", "feature", "point", "normal", "speed", "impulse"};

std::string change_in_words(EventField field, const Event& a, const Event& b) {
    switch (field) {
        case EventField::time:
            return change_in_words(a.time, b.time, "s");
        case EventField::feature:
            return fmt::format("{} -> {}", a.feature, b.feature);
        case EventField::point:
            return change_in_words(a.point, b.point);
        case EventField::normal:
            return change_in_words(a.normal, b.normal);
        case EventField::speed:
            return change_in_words(a.speed, b.speed, "m/s");
        case EventField::impulse:
            break;
    }
    return change_in_words(a.impulse, b.impulse, "N s");
}

/// Finds the first step after which two recordings' states differ. That may be long before any event differs.
std::optional<Failure> first_state_difference(const Recording& a, const Recording& b) {
    if (a.dt() != b.dt()) return Failure{.message = fmt::format("the steps are {} s and {} s long", a.dt(), b.dt())};
    const auto at_step = [&](std::uint64_t step, std::string message) {
        return Failure{.message = std::move(message), .time = double(step) * a.dt()};
    };
    const std::uint64_t first = std::max(a.first_step(), b.first_step()), last = std::min(a.last_step(), b.last_step());
    for (std::uint64_t step = first; step <= last; ++step) {
        if (a.hash(step) == b.hash(step)) continue;
        if (step == first) {
            return at_step(step, fmt::format("the states differ from the start, at {:.9g} s", double(step) * a.dt()));
        }
        return at_step(step,
                       fmt::format("the states first differ after step {}, at {:.9g} s", step, double(step) * a.dt()));
    }
    if (a.first_step() == b.first_step() && a.last_step() == b.last_step()) return std::nullopt;
    return at_step(last, fmt::format("the recordings cover steps {} to {} and {} to {}", a.first_step(), a.last_step(),
                                     b.first_step(), b.last_step()));
}

}  // namespace

// A pipe can be read only once, so its first bytes must not be used up to find out what it holds.
bool holds_recording(const std::filesystem::path& file) {
    return !std::filesystem::is_fifo(file) && is_recording(file);
}

EventSource open_events(const std::filesystem::path& file, const Workers& workers) {
    if (holds_recording(file)) return recorded_events(Recording(file), workers);
    return [reader = std::make_shared<EventReader>(file, workers)] { return reader->next(); };
}

Failure explain(const EventDiff& diff, std::string_view a, std::string_view b, double tolerance) {
    const EventDifference& first = *diff.first;
    const NamedEvent& event = first.earlier();
    Failure failure{.time = event.time, .particle = event.particle};
    std::vector<std::string>& lines = failure.details;

    std::string how = fmt::format("is {} {}", first.a ? "missing from" : "extra in", b);
    if (first.a && first.b) {
        std::vector<std::string_view> names;
        for (const EventField field : differing_fields(*first.a, *first.b, tolerance)) {
            names.push_back(event_field_names[std::size_t(field)]);
            lines.push_back(fmt::format("  {:<8}{}", names.back(), change_in_words(field, *first.a, *first.b)));
        }
        how = names.empty() ? "is out of order" : fmt::format("changed its {}", fmt::join(names, ", "));
    }
    failure.message = fmt::format("the {} at {:.9g} s {}", contact_in_words(event), event.time, how);

    if (!first.before.empty()) lines.emplace_back("Before it, both have:");
    for (const NamedEvent& agreed : first.before) lines.push_back("  " + event_in_words(agreed));
    const auto show = [&](const std::optional<NamedEvent>& own, std::string_view name) {
        if (!own) return;
        lines.push_back(fmt::format("In {}:", to_string({std::string(name), own->line})));
        lines.push_back("  " + event_in_words(*own));
    };
    show(first.a, a);
    show(first.b, b);
    lines.push_back(fmt::format("Events in {}: {} the same, {} shifted, {} missing, {} extra.", b, diff.same,
                                diff.shifted, diff.missing, diff.extra));
    return failure;
}

Comparison compare_files(const std::filesystem::path& a, const std::filesystem::path& b, double tolerance) {
    const Workers workers;
    const EventSource events_a = open_events(a, workers), events_b = open_events(b, workers);
    Comparison comparison{diff_events(events_a, events_b, tolerance)};
    if (comparison.events.first) comparison.difference = explain(comparison.events, a.string(), b.string(), tolerance);
    if (tolerance > 0 || !holds_recording(a) || !holds_recording(b)) return comparison;

    const Recording recording_a(a), recording_b(b);
    const std::optional<Failure> states = first_state_difference(recording_a, recording_b);
    if (!comparison.difference) {
        comparison.difference = states;
    } else if (states) {
        comparison.difference->details.push_back(fmt::format("Besides, {}.", states->message));
    } else if (recording_a.event_filter() != recording_b.event_filter()) {
        comparison.difference->details.emplace_back(
            "The states agree; the events were stored through different filters.");
    }
    return comparison;
}

}  // namespace carom
