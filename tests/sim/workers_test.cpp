#include "carom/parallel/workers.hpp"

#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/info.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace carom {
namespace {

// A query builds the BVHs under a lock, on the very threads that ask it.
TEST(Workers, AThreadThatWaitsForAnInnerLoopStartsNothingOfTheOuterOne) {
    constexpr int trials = 1000;
    const Workers workers(16);
    std::atomic<int> reentries = 0, inner_items = 0;
    for (int trial = 0; trial < trials; ++trial) {
        workers.for_each(16, [&](std::size_t /*outer*/) {
            thread_local int depth = 0;
            reentries += depth++;
            workers.for_each(2, [&](std::size_t inner) {
                std::this_thread::sleep_for(std::chrono::microseconds(inner * 50));
                ++inner_items;
            });
            --depth;
        });
    }
    EXPECT_EQ(reentries, 0);
    EXPECT_EQ(inner_items, trials * 16 * 2);
}

TEST(Workers, LeaveTheHostsLimitOnThreadsInForce) {
    constexpr auto limit = tbb::global_control::max_allowed_parallelism;
    const auto cores = unsigned(tbb::info::default_concurrency());
    for (const unsigned wanted : {1U, cores + 9}) {
        {
            const tbb::global_control earlier(limit, wanted);
            const Workers workers(cores + 1);
            EXPECT_EQ(tbb::global_control::active_value(limit), wanted);
        }
        const Workers workers(cores + 1);
        const tbb::global_control later(limit, wanted);
        EXPECT_EQ(tbb::global_control::active_value(limit), wanted);
    }
}

TEST(Workers, DoNotLimitEachOther) {
    const auto cores = unsigned(tbb::info::default_concurrency());
    const Workers many(cores + 9), few(cores + 1);
    EXPECT_GE(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism), many.count());
}

}  // namespace
}  // namespace carom
