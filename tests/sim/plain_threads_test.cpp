#include "parallel/src/plain_threads.hpp"

#include <gmock/gmock.h>

#include <set>
#include <stdexcept>
#include <vector>

namespace carom {
namespace {

template <typename Body>
void run_on(PlainThreads& threads, std::size_t size, const Body& body) {
    threads.run(size, Callback<std::size_t>::to(body));
}

TEST(PlainThreads, DealNeighbouringItemsToDifferentThreadsAndKeepAnInnerLoopOnItsOwn) {
    PlainThreads threads(3);
    std::vector<std::vector<unsigned>> indices(5);
    std::vector<std::thread::id> ids(5);
    run_on(threads, 5, [&](std::size_t item) {
        ids[item] = std::this_thread::get_id();
        run_on(threads, 2, [&](std::size_t /*inner*/) { indices[item].push_back(PlainThreads::current()); });
    });
    EXPECT_EQ(indices, (std::vector<std::vector<unsigned>>{{0, 0}, {1, 1}, {2, 2}, {0, 0}, {1, 1}}));
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 3U);
}

TEST(PlainThreads, PassOnAHelpersExceptionOnce) {
    PlainThreads threads(2);
    const auto second_fails = [](std::size_t item) {
        if (item == 1) throw std::runtime_error("failed");
    };
    EXPECT_THROW(run_on(threads, 2, second_fails), std::runtime_error);
    EXPECT_NO_THROW(run_on(threads, 1, second_fails));
}

}  // namespace
}  // namespace carom
