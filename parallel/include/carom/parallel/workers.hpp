#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

namespace carom {

/// A non-owning reference to a function object. Its type is erased, so it can be passed to a SIMD kernel.
template <typename... Arguments>
struct Callback {
    const void* context;
    void (*call)(const void* context, Arguments... arguments);

    /// `function` must outlive it.
    template <typename Function>
    [[nodiscard]] static Callback to(const Function& function) {
        return {&function, [](const void* erased, Arguments... arguments) {
                    (*static_cast<const Function*>(erased))(arguments...);
                }};
    }

    void operator()(Arguments... arguments) const { call(context, arguments...); }
};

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
    template <typename Body>
    void for_each(std::size_t size, const Body& body) const {
        run(size, Callback<std::size_t>::to(body));
    }

    /// Calls `body(first, end)` for each range of `grain` indices. The ranges do not depend on the thread count.
    template <typename Body>
    void for_ranges(std::size_t size, std::size_t grain, const Body& body) const {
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
