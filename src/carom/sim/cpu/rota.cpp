#include "carom/sim/cpu/rota.hpp"

#include <algorithm>

#include <array>
#include <atomic>
#include <bit>

#include <thread>

namespace carom::engine {

Rota::Rota(std::span<const std::span<const std::uint32_t>> touched) {
    // Tiles fall into bands, each of which reaches only into the next. Even bands go before odd ones, so what a tile
    // waits for is never far off. Within each, tiles go by colours that share no body. Any order is right, so those
    // that find no free colour can share a last one.
    std::vector<std::array<std::uint64_t, 2>> colours_at(touched.size());
    std::vector<std::pair<int, std::uint32_t>> order;
    std::size_t turns = 0;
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
        turns += touched[tile].size();
    }
    std::ranges::sort(order);

    std::vector<std::uint32_t> counts(touched.size());
    turns_.reserve(turns);
    for (const auto& [colour, tile] : order) {
        for (const std::uint32_t other : touched[tile]) turns_.push_back({other, counts[other]++, 0});
        duties_.push_back({tile, std::span(turns_).last(touched[tile].size())});
    }
    for (Turn& turn : turns_) turn.each_pass = counts[turn.tile];
}

/// Gives each thread a queue of neighbouring tiles for `depth` passes. With more than one, it crosses them as a wave,
/// in which each pass follows the one before as closely as the turns allow, so that the tiles are still in cache.
std::vector<std::vector<Rota::Entry>> Rota::plan(std::size_t queues, unsigned depth) const {
    const std::size_t length = (duties_.size() + queues - 1) / queues;
    std::vector<std::vector<Entry>> plans(queues);
    std::vector<std::uint32_t> reached(duties_.size());
    for (std::uint32_t pass = 0; pass < depth; ++pass) {
        for (std::uint32_t duty = 0; duty < duties_.size(); ++duty) {
            const std::size_t queue = duties_[duty].tile / length, along = duties_[duty].tile % length;
            // Neighbouring waves run opposite ways, so that both are at their border at the same time.
            auto position = std::uint32_t(depth == 1 ? 0 : queue % 2 == 0 ? along : length - 1 - along);
            for (const Turn& turn : duties_[duty].turns) position = std::max(position, reached[turn.tile]);
            for (const Turn& turn : duties_[duty].turns) reached[turn.tile] = position;
            plans[queue].push_back({position, pass, duty});
        }
    }
    return plans;
}

void Rota::run(unsigned passes, Callback<const Duty&, unsigned> perform, const Workers& workers) const {
    struct alignas(128) Counter {
        std::atomic<std::size_t> value = 0;
    };
    const std::size_t queues = std::min<std::size_t>(workers.count(), duties_.size() / 2 + 1);
    // A wave pays for a bed that has outgrown the cache, and needs room to run.
    unsigned depth = duties_.size() < 256 ? 1 : unsigned(std::clamp<std::size_t>(bands_ / queues / 6, 1, 6));
    while (passes % depth != 0) --depth;
    std::vector plans = plan(queues, depth);
    if (depth > 1) workers.for_each(plans.size(), [&](std::size_t queue) { std::ranges::sort(plans[queue]); });
    std::vector<Counter> claimed(plans.size()), turns_taken(duties_.size());
    const auto total = [&](std::size_t queue) { return passes / depth * plans[queue].size(); };

    const auto take_from = [&](std::size_t queue) {
        std::size_t index = claimed[queue].value;
        if (index == total(queue)) return false;
        const Entry& entry = plans[queue][index % plans[queue].size()];
        const auto pass = unsigned(index / plans[queue].size() * depth + entry.pass);
        const Duty& duty = duties_[entry.duty];
        const auto number = [&](const Turn& turn) { return pass * turn.each_pass + turn.number; };
        for (const Turn& turn : duty.turns) {
            if (turns_taken[turn.tile].value.load(std::memory_order_acquire) != number(turn)) return false;
        }
        if (!claimed[queue].value.compare_exchange_strong(index, index + 1)) return true;
        perform(duty, pass);
        for (const Turn& turn : duty.turns)
            turns_taken[turn.tile].value.store(number(turn) + 1, std::memory_order_release);
        return true;
    };
    const auto all_claimed = [&] {
        for (std::size_t queue = 0; queue < plans.size(); ++queue) {
            if (claimed[queue].value < total(queue)) return false;
        }
        return true;
    };
    // A thread that has waited a while takes any duty that is ready, so it does not matter how many really run.
    workers.for_each(plans.size(), [&](std::size_t /*index*/) {
        const std::size_t own = workers.current() * plans.size() / workers.count();
        for (std::size_t waited = 0;; ++waited) {
            if (take_from(own)) {
                waited = 0;
            } else if (waited >= 256) {
                if (all_claimed()) return;
                if (take_from(waited % plans.size())) waited = 256;
                if (waited > 1 << 14) std::this_thread::yield();
            }
        }
    });
}

}  // namespace carom::engine
