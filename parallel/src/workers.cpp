#include "carom/parallel/workers.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <atomic>
#include <optional>
#include <vector>

#include "carom/parallel/float_mode.hpp"
#include "parallel/src/plain_threads.hpp"

namespace carom {
namespace {

#ifdef CAROM_THREAD_SANITIZER
constexpr bool thread_sanitizer = true;
#else
constexpr bool thread_sanitizer = false;
#endif

/// A limit on TBB's threads that admits `threads` and leaves the host's own limit in force. Of all the limits in a
/// process, the lowest holds. So this one is as high as the present one, and as high as any that could take effect
/// later, when TBB has sized its pool for 256 threads or for four to a core.
std::size_t harmless_limit(unsigned threads) {
    return std::max({std::size_t{threads}, std::size_t{256}, 4 * std::size_t(tbb::info::default_concurrency()),
                     tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)});
}

}  // namespace

struct Workers::Pool {
    explicit Pool(unsigned threads) : arena(int(threads)), plain_threads(thread_sanitizer ? threads : 1) {
        // TBB otherwise starts no more threads than there are cores, whatever was asked for.
        if (int(threads) > tbb::info::default_concurrency()) {
            thread_limit.emplace(tbb::global_control::max_allowed_parallelism, harmless_limit(threads));
        }
    }

    std::optional<tbb::global_control> thread_limit;
    tbb::task_arena arena;
    PlainThreads plain_threads;
};

Workers::Workers(unsigned threads) : count_(threads > 0 ? threads : unsigned(tbb::info::default_concurrency())) {
    if (count_ > 1) pool_ = std::make_shared<Pool>(count_);
}

unsigned Workers::current() const {
    if (thread_sanitizer) return PlainThreads::current() % count_;
    // A loop of one item runs on the caller's thread, which may be outside any arena or inside a wider one.
    return pool_ ? unsigned(std::max(tbb::this_task_arena::current_thread_index(), 0)) % count_ : 0;
}

void Workers::run(std::size_t size, Callback<std::size_t> body) const {
    if (!pool_ || size <= 1) {
        const DefaultFloatMode float_mode;
        for (std::size_t index = 0; index < size; ++index) body(index);
        return;
    }
    if (thread_sanitizer) return pool_->plain_threads.run(size, body);
    // Each thread starts on the same range of every loop, so that what it wrote in one loop is in its cache for the
    // next. It then takes work from the other ranges.
    struct alignas(128) Range {
        std::atomic<std::size_t> next;
        std::size_t end;
    };
    std::vector<Range> ranges(count_);
    for (std::size_t range = 0; range < count_; ++range) {
        ranges[range].next = size * range / count_;
        ranges[range].end = size * (range + 1) / count_;
    }
    const auto work = [&](std::size_t /*task*/) {
        const DefaultFloatMode float_mode;
        for (unsigned tried = 0, own = current(); tried < count_; ++tried) {
            auto& [next, end] = ranges[(own + tried) % count_];
            for (std::size_t index = 0;
                 next < end && (index = next++) < end && !tbb::is_current_task_group_canceling();)
                body(index);
        }
    };
    // While it waits, the caller must not take on work of an outer loop, which may want a lock that it holds.
    pool_->arena.execute([&] {
        tbb::this_task_arena::isolate(
            [&] { tbb::parallel_for(std::size_t{0}, std::min<std::size_t>(size, count_), work); });
    });
}

}  // namespace carom
