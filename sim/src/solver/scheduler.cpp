#include "sim/src/solver/scheduler.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <thread>

namespace carom::engine {

TileScheduler::TileScheduler(std::span<const std::span<const std::uint32_t>> touched) {
    // Tiles fall into bands, each of which reaches only into the next. Even bands go before odd ones, so what a tile
    // waits for is never far off. Within each, tiles go by colours that share no body. Any order is right, so those
    // that find no free colour can share a last one.
    std::vector<std::array<std::uint64_t, 2>> colours_at(touched.size());
    std::vector<std::pair<int, std::uint32_t>> order;
    std::size_t tickets = 0;
    for (std::uint32_t tile = 0, band_end = 0, reach = 0; tile < touched.size(); ++tile) {
        if (tile == band_end) ++bands_, band_end = std::max(reach, tile) + 1;
        const std::size_t odd = bands_ % 2;
        std::uint64_t taken = 0;
        for (const std::uint32_t other : touched[tile]) {
            taken |= colours_at[other][odd];
            // A few reach much further: to a large ball, or across a periodic face.
            if (other - tile <= touched.size() / 8) reach = std::max(reach, other);
        }
        for (const std::uint32_t other : touched[tile]) colours_at[other][odd] |= ~taken & (taken + 1);
        order.emplace_back(128 * odd + std::countr_one(taken), tile);
        tickets += touched[tile].size();
    }
    std::ranges::sort(order);

    std::vector<std::uint32_t> counts(touched.size());
    tickets_.reserve(tickets);
    for (const auto& [colour, tile] : order) {
        for (const std::uint32_t other : touched[tile]) tickets_.push_back({other, counts[other]++, 0});
        tasks_.push_back({tile, std::span(tickets_).last(touched[tile].size())});
    }
    for (Ticket& ticket : tickets_) ticket.each_pass = counts[ticket.tile];
}

/// Gives each thread a queue of neighbouring tiles for `depth` passes. With more than one, it crosses them as a wave,
/// in which each pass follows the one before as closely as the tickets allow, so that the tiles are still in cache.
std::vector<TileScheduler::Plan> TileScheduler::plan(std::size_t queues, unsigned depth) const {
    const auto first_of = [&](std::size_t queue) { return (queue * tasks_.size() + queues - 1) / queues; };
    std::vector<Plan> plans(queues);
    std::vector<std::uint32_t> reached(tasks_.size());
    for (std::uint32_t pass = 0; pass < depth; ++pass) {
        for (std::uint32_t task = 0; task < tasks_.size(); ++task) {
            const std::size_t tile = tasks_[task].tile, queue = tile * queues / tasks_.size();
            // Neighbouring waves run opposite ways, so that both are at their border at the same time.
            auto position = std::uint32_t(depth == 1       ? 0
                                          : queue % 2 == 0 ? tile - first_of(queue)
                                                           : first_of(queue + 1) - 1 - tile);
            for (const Ticket& ticket : tasks_[task].tickets) position = std::max(position, reached[ticket.tile]);
            for (const Ticket& ticket : tasks_[task].tickets) reached[ticket.tile] = position;
            plans[queue].push_back({position, pass, task});
        }
    }
    return plans;
}

/// What the threads share while they work through their plans.
struct TileScheduler::SharedProgress {
    /// A place in a plan, which is gone through once for every `depth` passes.
    struct Cursor {
        std::uint32_t entry = 0, first_pass = 0;
    };

    struct alignas(128) Progress {
        std::atomic<std::uint32_t> tickets = 0;             ///< Taken at this tile's bodies.
        alignas(64) std::atomic<std::uint32_t> passes = 0;  ///< Begun by this tile.
    };

    std::span<const Task> tasks;
    std::vector<Plan> plans;
    unsigned passes, depth;
    Perform perform;
    std::vector<Progress> progress = std::vector<Progress>(tasks.size());
    std::vector<std::atomic<bool>> claimed = std::vector<std::atomic<bool>>(plans.size());
    std::atomic<bool> failed = false;

    /// Returns when every task has been taken, but for those in the plans of other threads that have come.
    void work(std::size_t own) {
        claimed[own] = true;
        std::vector<Cursor> cursors(plans.size());
        auto idle_since = std::chrono::steady_clock::time_point::max();
        for (unsigned tries = 1;; ++tries) {
            if (take_next(own, cursors[own])) {
                tries = 0;
            } else if (tries == 16) {
                idle_since = std::chrono::steady_clock::now();
            } else if (tries % 16 == 0) {
                // Another's tile is dear to fetch from its cache, so that is only for when its thread does not run.
                const bool overdue = std::chrono::steady_clock::now() - idle_since > std::chrono::microseconds(200);
                bool unfinished = false;
                for (std::size_t plan = 0; plan < plans.size(); ++plan) {
                    if (overdue || !claimed[plan])
                        while (take_next(plan, cursors[plan])) {
                        }
                    unfinished |= (plan == own || overdue || !claimed[plan]) && cursors[plan].first_pass < passes;
                }
                if (!unfinished || failed) return;
                if (overdue) std::this_thread::yield();
            }
        }
    }

    /// Performs one of a plan's next few tasks, if one is ready, and moves `first` past those that have been taken.
    bool take_next(std::size_t index, Cursor& first) {
        const Plan& plan = plans[index];
        bool waits = false;
        Cursor at = first;
        for (unsigned looked = 0; looked < 24 && at.first_pass < passes; looked += unsigned(waits)) {
            const Task& task = tasks[plan[at.entry].task];
            const std::uint32_t pass = at.first_pass + plan[at.entry].pass;
            const bool open = progress[task.tile].passes.load(std::memory_order_relaxed) <= pass;
            if (open && try_task(task, pass)) return true;
            at = at.entry + 1 < plan.size() ? Cursor{at.entry + 1, at.first_pass} : Cursor{0, at.first_pass + depth};
            waits |= open;
            if (!waits) first = at;
        }
        return false;
    }

    bool try_task(const Task& task, std::uint32_t pass) {
        const auto number = [&](const Ticket& ticket) { return pass * ticket.each_pass + ticket.number; };
        for (const Ticket& ticket : task.tickets) {
            if (progress[ticket.tile].tickets.load(std::memory_order_acquire) != number(ticket)) return false;
        }
        std::uint32_t expected = pass;
        if (!progress[task.tile].passes.compare_exchange_strong(expected, pass + 1)) return false;
        try {
            perform(task, pass);
        } catch (...) {
            failed = true;  // Or the others would wait for its tickets for ever.
            throw;
        }
        for (const Ticket& ticket : task.tickets)
            progress[ticket.tile].tickets.store(number(ticket) + 1, std::memory_order_release);
        return true;
    }
};

void TileScheduler::run(unsigned passes, Perform perform, const Workers& workers) const {
    if (tasks_.empty()) return;
    // With one tile each, threads would mostly pass bodies to and fro.
    const std::size_t queues = std::clamp<std::size_t>(tasks_.size() / 2, 1, workers.count());
    // A wave pays for an island that has outgrown the cache, and needs room to run.
    unsigned depth = tasks_.size() < 256 ? 1 : unsigned(std::clamp<std::size_t>(bands_ / queues / 6, 1, 6));
    while (passes % depth != 0) --depth;
    std::vector plans = plan(queues, depth);
    if (depth > 1) workers.for_each(queues, [&](std::size_t queue) { std::ranges::sort(plans[queue]); });
    SharedProgress shared{tasks_, std::move(plans), passes, depth, perform};
    workers.for_each(queues, [&](std::size_t queue) { shared.work(queue); });
}

}  // namespace carom::engine
