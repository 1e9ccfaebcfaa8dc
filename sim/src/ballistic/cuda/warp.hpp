#pragma once

#include <atomic>
#include <bit>
#include <concepts>
#include <cstdint>

#include "carom/sim/exact_sum.hpp"

// How the threads of a kernel work together: by votes within a warp, and by atomic operations.
namespace carom::engine::cuda {

/// One of `size` threads that run in lockstep. All of them must make each of these calls: `ballot` gives a bit for each
/// thread, `sum` adds their values, and only after `sync` does each see what the others have written.
template <typename Threads>
concept Warp = Threads::size <= 32 && requires(const Threads warp) {
    { warp.lane } -> std::convertible_to<unsigned>;
    { warp.ballot(true) } -> std::same_as<std::uint32_t>;
    { warp.sum(1U) } -> std::same_as<std::uint32_t>;
    warp.sync();
};

[[nodiscard]] CAROM_HOST_DEVICE inline unsigned count_bits(std::uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return unsigned(std::popcount(bits));
#endif
}

/// The bits of the threads that come before this one.
[[nodiscard]] constexpr std::uint32_t earlier_lanes(const Warp auto& warp) { return (1U << warp.lane) - 1; }

/// In how many threads a condition holds.
[[nodiscard]] CAROM_HOST_DEVICE inline unsigned count_in(const Warp auto& warp, bool condition) {
    return count_bits(warp.ballot(condition));
}

/// Numbers the threads in which a condition holds from `next` on, and advances `next` past them.
[[nodiscard]] CAROM_HOST_DEVICE inline unsigned reserve_index(const Warp auto& warp, bool condition, unsigned& next) {
    const std::uint32_t bits = warp.ballot(condition);
    const unsigned mine = next + count_bits(bits & earlier_lanes(warp));
    next += count_bits(bits);
    return mine;
}

/// Returns the old value.
CAROM_HOST_DEVICE inline std::uint64_t add_atomically(std::uint64_t& sum, std::uint64_t amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(&sum), amount);
#else
    return std::atomic_ref(sum).fetch_add(amount, std::memory_order_relaxed);
#endif
}

CAROM_HOST_DEVICE inline void min_atomically(std::uint32_t& least, std::uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMin(&least, value);
#else
    const std::atomic_ref shared(least);
    for (std::uint32_t seen = shared; value < seen && !shared.compare_exchange_weak(seen, value);) continue;
#endif
}

/// For numbers that are not negative, whose bits are in the same order as they are.
CAROM_HOST_DEVICE inline void max_atomically(double& most, double value) {
#ifdef __CUDA_ARCH__
    atomicMax(reinterpret_cast<long long*>(&most), __double_as_longlong(value));
#else
    const std::atomic_ref shared(most);
    for (double seen = shared; value > seen && !shared.compare_exchange_weak(seen, value);) continue;
#endif
}

CAROM_HOST_DEVICE inline void add_atomically(ExactSum& sum, double amount) {
    sum.add(amount, [](std::uint64_t& word, std::uint64_t more) { return add_atomically(word, more); });
}

/// A list that many threads append to. It also counts the items that did not fit, so that a retry can make room.
template <typename Item>
struct AppendBuffer {
    Item* items = nullptr;
    std::uint64_t capacity = 0;
    std::uint64_t* count = nullptr;

    /// Returns whether there was room.
    CAROM_HOST_DEVICE bool append(const Item& item) const {
        const std::uint64_t place = add_atomically(*count, 1);
        if (place < capacity) items[place] = item;
        return place < capacity;
    }
};

}  // namespace carom::engine::cuda
