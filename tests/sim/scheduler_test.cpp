#include "sim/src/solver/scheduler.hpp"

#include <gmock/gmock.h>

#include <stdexcept>

namespace carom::engine {
namespace {

using Visits = std::vector<std::vector<std::pair<unsigned, std::uint32_t>>>;

/// Layers of seven tiles. Each tile touches its neighbours in its own layer and the next, and a few the very last.
std::vector<std::vector<std::uint32_t>> layered(std::uint32_t count) {
    std::vector<std::vector<std::uint32_t>> touched(count);
    for (std::uint32_t tile = 0; tile < count; ++tile) {
        for (const std::uint32_t step : {0, 1, 6, 7, 8}) {
            if (tile + step < count) touched[tile].push_back(tile + step);
        }
        if (tile % 97 == 5 && touched[tile].back() < count - 1) touched[tile].push_back(count - 1);
    }
    return touched;
}

/// For each tile, the passes and tiles that came to its bodies.
Visits visits_of(const std::vector<std::vector<std::uint32_t>>& touched, unsigned passes, unsigned threads) {
    Visits visits(touched.size());
    const auto perform = [&](const TileScheduler::Task& task, unsigned pass) {
        for (const TileScheduler::Ticket& ticket : task.tickets) visits[ticket.tile].emplace_back(pass, task.tile);
    };
    const std::vector<std::span<const std::uint32_t>> spans(touched.begin(), touched.end());
    TileScheduler(spans).run(passes, TileScheduler::Perform::to(perform), Workers(threads));
    return visits;
}

TEST(TileScheduler, TakesTurnsInOneOrderWithOrWithoutWavesOnAnyThreads) {
    for (const std::uint32_t count : {0, 1, 9, 700}) {
        const auto touched = layered(count);
        std::vector<std::size_t> visitors(count);
        for (const auto& list : touched) {
            for (const std::uint32_t tile : list) ++visitors[tile];
        }
        // Seven passes cannot be cut into waves, and six can.
        const Visits plain = visits_of(touched, 7, 1);
        for (const unsigned threads : {1, 2, 5}) {
            const Visits visits = visits_of(touched, 6, threads);
            for (std::uint32_t tile = 0; tile < count; ++tile) {
                ASSERT_EQ(visits[tile].size(), 6 * visitors[tile]);
                ASSERT_TRUE(std::ranges::is_sorted(visits[tile], {}, [](const auto& visit) { return visit.first; }));
                ASSERT_TRUE(std::equal(visits[tile].begin(), visits[tile].end(), plain[tile].begin()));
            }
        }
    }
}

TEST(TileScheduler, PassesOnAnExceptionAndLeavesNoThreadWaiting) {
    const auto touched = layered(60);
    const std::vector<std::span<const std::uint32_t>> spans(touched.begin(), touched.end());
    const auto perform = [](const TileScheduler::Task& task, unsigned pass) {
        if (task.tile == 29 && pass == 2) throw std::runtime_error("no memory");
    };
    EXPECT_THROW(TileScheduler(spans).run(6, TileScheduler::Perform::to(perform), Workers(3)), std::runtime_error);
}

}  // namespace
}  // namespace carom::engine
