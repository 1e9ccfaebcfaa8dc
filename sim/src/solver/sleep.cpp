#include <map>

#include "sim/src/contact/stage_ends.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// The square of the speed under which a particle counts as still.
double sleep_speed_squared(const Stage& stage, double radius) {
    return square(tuning::sleep_speed) * stage.gravity_size * (radius > 0 ? radius : tolerance::point_radius);
}

}  // namespace

void find_moving_islands(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile) {
    const Stage& stage = context.stage;
    const auto per_time = float(1 / stage.duration);
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t /*slot*/) {
        const std::atomic_ref moves(bodies.islands[bodies.island_of[body]].moves);
        if (moves.load(std::memory_order_relaxed)) return;
        const BodyState& state = bodies.states[body];
        const SolverBody& solved = bodies.moving[body];
        const float fastest = max(max(length_squared(solved.velocity), length_squared(solved.rim)),
                                  length_squared(bodies.histories[body].travel * per_time));
        if (max(double(fastest), length_squared(state.velocity)) > sleep_speed_squared(stage, state.radius) ||
            bodies.flags[body].driven)
            moves.store(true, std::memory_order_relaxed);
    });
}

void time_stillness(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile) {
    const Stage& stage = context.stage;
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        Island& island = bodies.islands[bodies.island_of[body]];
        float& time = context.particles.island[slot].still_time;
        time = island.moves ? 0 : time + float(stage.duration);
        if (island.moves || std::atomic_ref(island.restless).load(std::memory_order_relaxed)) return;
        // Without gravity, only what does not move at all is still, and that can sleep at once.
        const BodyState& state = bodies.states[body];
        const double needed = tuning::sleep_time / tuning::sleep_speed * sqrt(sleep_speed_squared(stage, state.radius));
        if (time * stage.gravity_size < needed || disturbed(stage, {.radius = state.radius}, state.position))
            raise_flag(island.restless);
    });
}

void put_to_sleep(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    const ParticlesView& particles = context.particles;
    std::vector<std::vector<std::uint32_t>> ready(tiles.size());
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        bodies.for_each(tiles[tile], [&](std::uint32_t body, std::uint32_t /*slot*/) {
            const Island& island = bodies.islands[bodies.island_of[body]];
            if (!island.moves && !island.restless) ready[tile].push_back(body);
        });
    });

    std::map<std::uint32_t, std::vector<std::uint32_t>> slots_by_island;
    for (const std::vector<std::uint32_t>& list : ready) {
        for (const std::uint32_t body : list)
            slots_by_island[bodies.island_of[body]].push_back(bodies.infos[body].slot);
    }
    const auto was_hit = [&](std::uint32_t slot) {
        return particles.status[slot] == status::gone ||
               length_squared(particles.velocity_at(slot)) > sleep_speed_squared(context.stage, particles.radius[slot]);
    };
    for (const auto& [island, slots] : slots_by_island) {
        if (std::ranges::none_of(slots, was_hit)) context.cache.put_to_sleep(particles, slots);
    }
}

}  // namespace carom::engine
