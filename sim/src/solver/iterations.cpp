#include "sim/src/solver/iterations.hpp"

#include <algorithm>

#include "sim/src/solver/scheduler.hpp"

namespace carom::engine {

namespace {

/// What a sweep leaves unsolved acts as a spring, and makes a struck chain rebound. So a restless tile is swept again
/// while it is in cache: a few times if it is full, and until it is quiet if it has few contacts, since that is cheap.
void sweep_tile(Pass pass, const SubStep& step, const SolverTile& tile, SolverBody* bodies) {
    constexpr unsigned most_rounds = 32;
    // A push follows a warm start, which always leaves it something to correct.
    const double price = (pass == Pass::push ? 3.5e-3 : 4.2e-4) * square(double(tile.contacts));
    for (unsigned round = 1; round <= most_rounds; ++round) {
        const unsigned restless = with_simd([&](auto simd) {
            return sweep_contacts<simd()>(pass, step, tile.groups.all(), tile.rolling.all(), bodies);
        });
        if (restless <= price * round) return;
        if (pass == Pass::relax) pass = Pass::again;
    }
}

}  // namespace

void solve_tiles(SolverBody* bodies, std::span<BodyHistory> histories, std::span<SolverTile> tiles, const SubStep& step,
                 unsigned sub_steps, const TileHooks& hooks, const Workers& workers) {
    SubStep last_step = step;
    last_step.release = 1e3F / step.duration;
    const unsigned passes = 2 + 2 * sub_steps;  // A warm start, the sub-steps, and the rebounds.
    const auto for_bodies = [&](std::size_t tile, Move move) {
        const std::size_t first = tile * SolverTile::size,
                          count = std::min<std::size_t>(histories.size() - first, SolverTile::size);
        with_simd([&](auto simd) { move_bodies<simd()>(move, step, bodies + first, histories.subspan(first, count)); });
    };

    const auto perform = [&](const Rota::Duty& duty, unsigned pass) {
        SolverTile& tile = tiles[duty.tile];
        for (const Rota::Turn& turn : duty.turns) {
            if (pass == 0 && turn.is_first()) for_bodies(turn.tile, Move::begin);
        }
        if (pass + 1 == passes) {
            tile.rebound(bodies);
            return hooks.finish(duty.tile);
        }

        const Pass kind = pass == 0 ? Pass::warm : pass % 2 == 1 ? Pass::push : Pass::relax;
        if (kind == Pass::push && pass > 1) hooks.watch(duty.tile);
        sweep_tile(kind, pass + 2 < passes ? step : last_step, tile, bodies);
        if (kind == Pass::relax) tile.read_scales();
        for (const Rota::Turn& turn : duty.turns) {
            if (turn.is_last() && kind == Pass::push) for_bodies(turn.tile, Move::shift);
            if (turn.is_last() && kind == Pass::relax && pass + 2 < passes) for_bodies(turn.tile, Move::restart);
        }
    };
    std::vector<std::span<const std::uint32_t>> touched;
    for (const SolverTile& tile : tiles) touched.emplace_back(tile.touched);
    Rota(touched).run(passes, Rota::Perform::to(perform), workers);
}

}  // namespace carom::engine
