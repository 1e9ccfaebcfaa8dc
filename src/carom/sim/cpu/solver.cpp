#include "carom/sim/cpu/solver.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace carom::engine {

namespace {

/// What a sweep leaves unsolved acts as a spring, and makes a struck chain rebound. So a restless tile is swept again
/// while it is in cache: a few times if it is full, and until it is quiet if it has few contacts, since that is cheap.
void sweep_tile(Pass pass, const SubStep& step, const SolverTile& tile, SolverBody* bodies) {
    constexpr unsigned most_rounds = 32;
    // A push follows a warm start, which always leaves it something to correct.
    const double price = (pass == Pass::push ? 0.25 : 0.03) * square(double(tile.groups.size()));
    for (unsigned round = 1; round <= most_rounds; ++round) {
        const unsigned restless = with_simd([&](auto simd) {
            return sweep_contacts<simd()>(pass, step, tile.groups.all(), tile.rolling.all(), bodies);
        });
        if (restless <= price * round) return;
        if (pass == Pass::relax) pass = Pass::again;
    }
}

}  // namespace

/// Puts the tiles in an order in which those that follow each other seldom share a body.
void Solver::schedule(std::span<const SolverTile> tiles) {
    std::vector<std::vector<std::uint32_t>> colours_at(tiles.size());
    std::vector<std::pair<std::uint32_t, std::uint32_t>> order;
    for (std::uint32_t tile = 0; tile < tiles.size(); ++tile) {
        const auto taken = [&](std::uint32_t colour) {
            return std::ranges::any_of(tiles[tile].touched, [&](std::uint32_t other) {
                return std::ranges::count(colours_at[other], colour) > 0;
            });
        };
        std::uint32_t colour = 0;
        while (taken(colour)) ++colour;
        for (const std::uint32_t other : tiles[tile].touched) colours_at[other].push_back(colour);
        order.emplace_back(colour, tile);
    }
    std::ranges::sort(order);

    turns_.assign(tiles.size(), {});
    tasks_.resize(tiles.size());
    for (std::size_t place = 0; place < order.size(); ++place) {
        Task& task = tasks_[place];
        task.tile = order[place].second;
        task.turns.clear();
        for (const std::uint32_t other : tiles[task.tile].touched) task.turns.push_back(turns_[other].each_pass++);
    }
}

/// Each thread has a queue of neighbouring tiles, which so stay in its cache, and a task waits only for its turn at the
/// bodies that it touches. A barrier after every colour would cost more than a small pile's whole step. A thread that
/// has waited a while takes any task that is ready, so it does not matter how many threads really run.
template <typename Perform>
void Solver::share_out(std::span<const SolverTile> tiles, unsigned passes, const Perform& perform,
                       const Workers& workers) {
    struct alignas(128) Queue {
        std::vector<const Task*> tasks;
        std::atomic<std::size_t> claimed = 0;
    };
    std::vector<Queue> queues(std::min<std::size_t>(workers.count(), tiles.size() / 2 + 1));
    for (const Task& task : tasks_) queues[task.tile * queues.size() / tiles.size()].tasks.push_back(&task);

    const auto is_empty = [&](const Queue& queue) { return queue.claimed == passes * queue.tasks.size(); };
    const auto take_from = [&](Queue& queue) {
        std::size_t index = queue.claimed;
        if (index == passes * queue.tasks.size()) return false;
        const Task& task = *queue.tasks[index % queue.tasks.size()];
        const auto pass = std::uint32_t(index / queue.tasks.size());
        for (std::size_t k = 0; k < task.turns.size(); ++k) {
            Turns& turns = turns_[tiles[task.tile].touched[k]];
            if (std::atomic_ref(turns.taken).load(std::memory_order_acquire) != pass * turns.each_pass + task.turns[k])
                return false;
        }
        if (queue.claimed.compare_exchange_strong(index, index + 1)) perform(task, pass);
        return true;
    };
    workers.for_each(queues.size(), [&](std::size_t own) {
        for (std::size_t waited = 0;; ++waited) {
            if (take_from(queues[own])) {
                waited = 0;
            } else if (waited >= 256) {
                if (std::ranges::all_of(queues, is_empty)) return;
                if (take_from(queues[waited % queues.size()])) waited = 256;
                if (waited > 1 << 14) std::this_thread::yield();
            }
        }
    });
}

void Solver::run(std::span<SolverBody> bodies, std::size_t count, std::span<SolverTile> tiles, const SubStep& step,
                 unsigned sub_steps, const Workers& workers) {
    schedule(tiles);
    before_.reset(count);
    SubStep last_step = step;
    last_step.release = 1e3F / step.duration;
    const unsigned passes = 2 + 2 * sub_steps;  // A warm start, the sub-steps, and the rebounds.
    const auto for_bodies = [&](std::size_t tile, const auto& change) {
        const std::size_t end = std::min<std::size_t>(count, (tile + 1) * SolverTile::size);
        for (std::size_t body = tile * SolverTile::size; body < end; ++body) change(bodies[body], before_[body]);
    };
    const auto begin = [&](SolverBody& body, Motion& before) {
        before = {body.velocity, body.rim};
        body.velocity += (step.kick - body.velocity * step.drag) * (1 - body.buoyed);
    };
    const auto move = [&](SolverBody& body, Motion& /*before*/) {
        body.shift = body.velocity * step.duration;
        body.travel += body.shift;
    };
    // A warm start would add gravity and every contact's last impulse, whose sum is the last sub-step's whole change.
    const auto warm_start = [&](SolverBody& body, Motion& before) {
        const Motion now{body.velocity, body.rim};
        body.velocity += (now.velocity - before.velocity) * (1 - step.drag);
        body.rim += now.rim - before.rim;
        before = now;
    };

    const auto perform = [&](const Task& task, std::uint32_t pass) {
        SolverTile& tile = tiles[task.tile];
        for (std::size_t k = 0; k < task.turns.size(); ++k) {
            if (pass == 0 && task.turns[k] == 0) for_bodies(tile.touched[k], begin);
        }
        const Pass kind = pass == 0 ? Pass::warm : pass % 2 == 1 ? Pass::push : Pass::relax;
        if (pass + 1 < passes) {
            sweep_tile(kind, pass + 2 < passes ? step : last_step, tile, bodies.data());
        } else {
            tile.rebound(bodies.data());
        }
        if (kind == Pass::relax) tile.read_scales();

        for (std::size_t k = 0; k < task.turns.size(); ++k) {
            Turns& turns = turns_[tile.touched[k]];
            const bool last = task.turns[k] + 1 == turns.each_pass;
            if (last && kind == Pass::push && pass + 1 < passes) for_bodies(tile.touched[k], move);
            if (last && kind == Pass::relax && pass + 2 < passes) for_bodies(tile.touched[k], warm_start);
            std::atomic_ref(turns.taken).store(pass * turns.each_pass + task.turns[k] + 1, std::memory_order_release);
        }
    };
    share_out(tiles, passes, perform, workers);
}

}  // namespace carom::engine
