#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "carom/parallel/callback.hpp"

namespace carom {

/// A set of threads for parallel loops. With one thread it is a plain loop, and no pool is started.
class Workers {
public:
    /// 0 uses every core.
    explicit Workers(unsigned threads = 0);

    [[nodiscard]] unsigned count() const { return count_; }
    /// Which of the `count()` threads is calling, from inside a loop's body.
    [[nodiscard]] unsigned current() const;

    /// Calls `body(index)` for each index below `size`, in any order. An exception ends the loop and is passed on.
    /// Loops may nest. The body runs in the `DefaultFloatMode`.
    template <typename Compound>
    void for_each(std::size_t size, const Compound& body) const {
        run(size, Callback<std::size_t>::to(body));
    }

    /// Calls `body(first, end)` for each run of `grain` indices. The runs do not depend on the thread count.
    template <typename Compound>
    void for_ranges(std::size_t size, std::size_t grain, const Compound& body) const {
        for_each((size + grain - 1) / grain,
                 [&](std::size_t range) { body(range * grain, std::min(size, (range + 1) * grain)); });
    }

private:
    struct Pool;

    void run(std::size_t size, Callback<std::size_t> body) const;

    unsigned count_;
    std::shared_ptr<Pool> pool_;
};

}  // namespace carom
