#include "carom/parallel/workers.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <optional>

namespace carom {

struct Workers::Pool {
    explicit Pool(unsigned threads) : arena(int(threads)) {
        // TBB otherwise starts no more threads than there are cores, whatever was asked for.
        if (int(threads) > tbb::info::default_concurrency()) {
            allowance.emplace(tbb::global_control::max_allowed_parallelism, threads);
        }
    }

    std::optional<tbb::global_control> allowance;
    tbb::task_arena arena;
};

Workers::Workers(unsigned threads) : count_(threads > 0 ? threads : unsigned(tbb::info::default_concurrency())) {
    if (count_ > 1) pool_ = std::make_shared<Pool>(count_);
}

unsigned Workers::current() const {
    // A loop of one item runs on the caller's thread, which may be outside any arena or inside a wider one.
    return pool_ ? unsigned(std::max(tbb::this_task_arena::current_thread_index(), 0)) % count_ : 0;
}

void Workers::run(std::size_t size, const void* body, void (*call)(const void*, std::size_t)) const {
    if (!pool_ || size <= 1) {
        for (std::size_t index = 0; index < size; ++index) call(body, index);
        return;
    }
    pool_->arena.execute(
        [&] { tbb::parallel_for(std::size_t{0}, size, [&](std::size_t index) { call(body, index); }); });
}

}  // namespace carom
