#pragma once

#include <chrono>

#include "carom/sim/world.hpp"
#include "sim/src/measure/tallies.hpp"
#include "sim/src/solver/contact_cache.hpp"
#include "sim/src/spawn/spawn.hpp"

namespace carom::engine {

class Stepper;
namespace cuda {
class BackEnd;
}

/// Indexes `WorldState::phase_times`.
enum class Phase : std::uint8_t { emit, find_contacts, solve_contacts, move, publish };

/// All that a world holds. Each part keeps its own rules, and a `Stepper` takes them through time.
struct WorldState {
    // What shapes the future.
    Environment environment;
    Execution execution;
    ParticleSet particles{};
    ColliderSet colliders{};
    EmitterSet emitters{};
    ContactCache contact_cache{};
    Totals totals{};
    Tallies tallies{};

    // What the last steps left to read.
    std::vector<Event> events{};
    std::array<PhaseTime, 5> phase_times{{{"emit"}, {"find contacts"}, {"solve contacts"}, {"fly"}, {"publish"}}};
    std::optional<Phase> timed_phase{};
    std::chrono::steady_clock::time_point timed_from{};

    // These hold nothing of the world, so a copy makes its own.
    std::shared_ptr<Stepper> stepper{};
    std::shared_ptr<cuda::BackEnd> device{};  ///< None on the CPU. It may hold a newer copy of the particles.

    /// Call when these slots' particles, or the colliders around them, have appeared without a sweep.
    void check_against_absorbers(std::size_t first, std::size_t end) {
        if (colliders.has_absorbers()) particles.mark_unchecked(first, end);
    }

    /// Drops the particles whose status is `gone`.
    void remove_gone() {
        contact_cache.forget_gone(particles.view());
        particles.close_gaps();
        particles.count_balls();
    }

    /// Counts the time from now toward a phase, until the next one starts.
    void start_timing(std::optional<Phase> phase) {
        const auto now = std::chrono::steady_clock::now();
        if (timed_phase)
            phase_times[std::size_t(*timed_phase)].seconds += std::chrono::duration<double>(now - timed_from).count();
        timed_phase = phase, timed_from = now;
    }
    void stop_timing() { start_timing(std::nullopt); }
};

}  // namespace carom::engine

struct carom::World::State : engine::WorldState {};
