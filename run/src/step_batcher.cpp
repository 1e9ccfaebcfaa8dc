#include "carom/run/step_batcher.hpp"

#include <algorithm>
#include <chrono>

namespace carom {
namespace {

constexpr double seconds_per_call = 0.2;
constexpr double events_per_call = 100'000;

// The last call says little about a far longer one: a cloud in free fall is cheap only until it lands.
constexpr double most_growth = 8, most_steps = 1024, most_logged_particle_steps = 8e6;

/// An emitter that starts makes all earlier timings worthless.
std::uint64_t steps_to_next_start(const World& world) {
    std::uint64_t next = endless;
    for (const Emitter& emitter : world.emitters()) {
        const std::uint64_t start = steps_in(emitter.start, world.settings().dt) + 1;
        if (start > world.steps()) next = std::min(next, start - world.steps());
    }
    return next;
}

}  // namespace

void StepBatcher::advance(Run& run, std::uint64_t last_step) {
    const World& world = run.world();
    const std::uint64_t wanted = std::min(std::uint64_t(steps_), last_step - world.steps());
    const auto start = std::chrono::steady_clock::now();
    const std::uint64_t taken = run.advance(std::min(wanted, steps_to_next_start(world)));
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    // An action or an emitter cut the call short, and may have changed the cost of a step altogether.
    const double growth =
        std::min({most_growth, seconds_per_call / seconds, events_per_call / double(run.events().size() + 1)});
    steps_ = taken < wanted ? 1 : min(double(taken) * growth, most_steps);
    if (run.execution().keep_events)
        steps_ = min(steps_, most_logged_particle_steps / double(world.particle_count() + 1));
    steps_ = max(steps_, 1.0);
}

}  // namespace carom
