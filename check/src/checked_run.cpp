#include "carom/check/checked_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "carom/check/wording.hpp"

namespace carom {
namespace {

std::vector<EventFilter> filters_of(const Expectation& expectation) {
    const auto* order = std::get_if<ExpectedOrder>(&expectation.check);
    std::vector<EventFilter> filters = order ? order->steps : std::vector<EventFilter>{};
    filters.push_back(expectation.filter);
    return filters;
}

void refuse_endless(const Scene& scene) {
    const auto stops = [](const ScriptEntry& entry) { return std::holds_alternative<action::Stop>(entry.action); };
    if (scene.duration == infinity && std::ranges::none_of(scene.script, stops)) {
        throw InputError(scene.world_place, "a scene that never ends cannot be tested; give it a duration");
    }
}

/// Refuses an expectation about something that the run cannot reach. With `count = 0`, it would pass whatever the
/// physics did.
void refuse_untriable(const Expectation& expectation, const Run& run) {
    const Scene& scene = run.scene();
    const auto refuse_past_end = [&](std::string_view key, double time) {
        if (time <= 0 || time == infinity || steps_in(time, scene.settings.dt) <= run.last_step()) return;
        throw InputError(expectation.place,
                         fmt::format("'{}' is {} s, but the scene ends at {} s", key, time, scene.duration));
    };
    if (const auto* state = std::get_if<ExpectedState>(&expectation.check)) refuse_past_end("at", state->at);
    if (const auto* measured = std::get_if<ExpectedMeasurement>(&expectation.check)) {
        refuse_past_end("after", measured->after);
        refuse_past_end("before", measured->before);
    }
    for (const EventFilter& filter : filters_of(expectation)) {
        refuse_past_end("after", filter.after);
        const Participant& other = filter.other;
        if (other.kind == Participant::Kind::collider && other.id < scene.colliders.size() &&
            std::holds_alternative<shape::Group>(scene.colliders[other.id].shape)) {
            throw InputError(
                expectation.place,
                fmt::format("{} is a group, which has no surface; name one of its children", words_for(other, scene)));
        }
    }
}

/// The id of the one particle that a participant stands for, if it is just one.
std::optional<ParticleId> lone_particle(const Participant& participant, const Run& run) {
    if (participant.kind == Participant::Kind::particle) return participant.id;
    if (participant.kind != Participant::Kind::named_set || run.named_sets()[participant.id].count != 1)
        return std::nullopt;
    return run.named_sets()[participant.id].first;
}

void refuse_untried(const Expectation& expectation, const Run& run) {
    for (const EventFilter& filter : filters_of(expectation)) {
        if (filter.after > run.world().time() && run.world().particle_count() > 0) {
            throw InputError(expectation.place,
                             fmt::format("'after' is {} s, but the script stopped the run at {:.9g} s", filter.after,
                                         run.world().time()));
        }
        for (const Participant& participant : {filter.particle, filter.other}) {
            const bool absent =
                (participant.kind == Participant::Kind::particle && participant.id >= run.world().next_id()) ||
                (participant.kind == Participant::Kind::named_set && run.named_sets()[participant.id].count == 0);
            if (!absent) continue;
            throw InputError(expectation.place, fmt::format("{} never existed; the run had {}, with ids from 0",
                                                            words_for(participant, run.scene()),
                                                            counted(run.world().next_id(), "particle")));
        }
        const std::optional<ParticleId> lone = lone_particle(filter.particle, run);
        if (lone && lone == lone_particle(filter.other, run)) {
            throw InputError(
                expectation.place,
                fmt::format("'particle' and 'other' are both particle {}, which cannot meet itself", *lone));
        }
    }
}

}  // namespace

CheckedRun::CheckedRun(Scene scene, unsigned threads)
    : CheckedRun(std::make_shared<const Scene>(std::move(scene)), threads) {}

CheckedRun::CheckedRun(std::shared_ptr<const Scene> scene, unsigned threads)
    : run_(std::move(scene), {.threads = threads}) {
    refuse_endless(run_.scene());
    for (const Expectation& expectation : run_.scene().expectations) {
        refuse_untriable(expectation, run_);
        if (const auto* events = std::get_if<ExpectedEvents>(&expectation.check)) {
            monitors_.emplace_back(EventsMonitor(expectation.filter, *events));
        } else if (const auto* order = std::get_if<ExpectedOrder>(&expectation.check)) {
            monitors_.emplace_back(OrderMonitor(expectation.filter, *order));
        } else if (const auto* measured = std::get_if<ExpectedMeasurement>(&expectation.check)) {
            monitors_.emplace_back(MeasurementMonitor(*measured, run_));
        } else {
            monitors_.emplace_back(
                StateMonitor(expectation.filter.particle, std::get<ExpectedState>(expectation.check), run_));
        }
    }
    observe();
}

bool CheckedRun::advance() {
    if (run_.finished()) return false;
    std::uint64_t until = run_.last_step();
    for (const auto& monitor : monitors_) {
        if (const auto* state = std::get_if<StateMonitor>(&monitor))
            until = std::min(until, state->due_step().value_or(until));
        if (const auto* measured = std::get_if<MeasurementMonitor>(&monitor))
            until = std::min(until, measured->due_step().value_or(until));
    }
    batcher_.advance(run_, until);
    observe();
    return true;
}

void CheckedRun::observe() {
    for (auto& monitor : monitors_) std::visit([&](auto& each) { each.observe(run_); }, monitor);
}

std::vector<Failure> CheckedRun::failures() const {
    std::vector<Failure> failures;
    for (std::size_t index = 0; index < monitors_.size(); ++index) {
        const Expectation& expectation = run_.scene().expectations[index];
        refuse_untried(expectation, run_);
        auto failure = std::visit([&](const auto& monitor) { return monitor.verdict(run_); }, monitors_[index]);
        if (!failure) continue;
        failure->place = expectation.place;
        failures.push_back(std::move(*failure));
    }
    return failures;
}

}  // namespace carom
