#include "sim/src/solver/iterations.hpp"

#include "sim/src/solver/phases.hpp"
#include "sim/src/solver/scheduler.hpp"

namespace carom::engine {
namespace {

SubStep sub_step_of(const Stage& stage) {
    const double duration = stage.duration / tuning::sub_steps;
    const double exposure = stage.fall(duration).gain * stage.duration / tuning::sub_steps;
    return {.duration = float(duration),
            .gravity = cast<float>(stage.gravity * exposure),
            .drag = float(stage.drag * exposure),
            .least_push = float(stage.push_out_speed(0)),
            .push_per_slop = float(tolerance::push_out / tolerance::slop / stage.dt),
            .converged = float(tuning::converged / stage.duration)};
}

/// What an iteration leaves unsolved acts as a spring, and makes a struck chain rebound. So a tile that has not
/// converged is iterated again: a few times if it is full, and to the end if it has few contacts, since that is cheap.
void solve_tile(Pass pass, const SubStep& step, const SolverTile& tile, SolverBody* bodies) {
    const double cost = (pass == Pass::biased ? tuning::biased_iteration_cost : tuning::relaxed_iteration_cost) *
                        square(double(tile.contacts));
    for (unsigned iteration = 1; iteration <= tuning::most_iterations; ++iteration) {
        const unsigned unconverged = with_simd([&](auto simd) {
            return solve_contacts<simd()>(pass, step, tile.groups.all(), tile.rolling.all(), bodies);
        });
        if (unconverged <= cost * iteration) return;
        if (pass == Pass::relax) pass = Pass::again;
    }
}

}  // namespace

void iterate(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    const SubStep step = sub_step_of(context.stage);
    SubStep last_step = step;
    last_step.release = tuning::last_release / step.duration;
    constexpr unsigned passes = 2 + 2 * tuning::sub_steps;  // The warm start, the sub-steps, and the restitution pass.
    SolverBody* const moving = bodies.moving.data();

    const auto integrate = [&](const SolverTile& tile, Integration what) {
        const std::span histories = bodies.histories.all().subspan(tile.first, tile.end - tile.first);
        with_simd([&](auto simd) { integrate_bodies<simd()>(what, step, moving + tile.first, histories); });
    };
    // A tile's bodies are integrated by the first or the last task of a pass that touches them.
    const auto perform = [&](const TileScheduler::Task& task, unsigned pass) {
        SolverTile& tile = tiles[task.tile];
        for (const TileScheduler::Ticket& ticket : task.tickets) {
            if (pass == 0 && ticket.is_first()) integrate(tiles[ticket.tile], Integration::first_velocities);
        }
        if (pass + 1 == passes) {
            apply_restitution(tile, moving);
            return classify_tile(context, bodies, tile);
        }

        const Pass kind = pass == 0 ? Pass::warm_start : pass % 2 == 1 ? Pass::biased : Pass::relax;
        const bool last = pass + 2 == passes;
        if (kind == Pass::biased && pass > 1) add_near_pairs(context, bodies, tile);
        solve_tile(kind, last ? last_step : step, tile, moving);
        if (kind == Pass::relax) add_to_impulse_sums(tile);
        for (const TileScheduler::Ticket& ticket : task.tickets) {
            if (ticket.is_last() && kind == Pass::biased) integrate(tiles[ticket.tile], Integration::positions);
            if (ticket.is_last() && kind == Pass::relax && !last)
                integrate(tiles[ticket.tile], Integration::next_velocities);
        }
    };

    std::vector<std::span<const std::uint32_t>> touched;
    for (const SolverTile& tile : tiles) touched.emplace_back(tile.touched);
    TileScheduler(touched).run(passes, TileScheduler::Perform::to(perform), context.workers);
}

}  // namespace carom::engine
