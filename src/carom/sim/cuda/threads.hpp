#pragma once

#include <atomic>
#include <cstdint>

#include "carom/sim/fixed.hpp"

// What a kernel needs of the threads that run it. On the host, each thread is a warp of its own.
namespace carom::engine::cuda {

/// In how many of a warp's threads a condition holds. All of them must ask together.
[[nodiscard]] CAROM_HOST_DEVICE inline int count_in_warp(bool condition) {
#ifdef __CUDA_ARCH__
    return __popc(__ballot_sync(~0U, condition));
#else
    return int(condition);
#endif
}

/// Brings a warp's threads together again after they have taken different branches. All of them must call it.
CAROM_HOST_DEVICE inline void gather_warp() {
#ifdef __CUDA_ARCH__
    __syncwarp();
#endif
}

/// Returns the value from before.
CAROM_HOST_DEVICE inline std::uint64_t add_atomically(std::uint64_t& sum, std::uint64_t amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(&sum), amount);
#else
    return std::atomic_ref(sum).fetch_add(amount, std::memory_order_relaxed);
#endif
}

CAROM_HOST_DEVICE inline void add_atomically(Fixed& sum, double amount) {
    sum.add(amount, [](std::uint64_t& word, std::uint64_t more) { return add_atomically(word, more); });
}

/// A list that many threads append to. It counts even what it has no room for, so that a second try can have enough.
template <typename Item>
struct Tray {
    Item* items = nullptr;
    std::uint64_t capacity = 0;
    std::uint64_t* count = nullptr;

    /// Returns whether there was room.
    [[nodiscard]] CAROM_HOST_DEVICE bool offer(const Item& item) const {
        const std::uint64_t place = add_atomically(*count, 1);
        if (place < capacity) items[place] = item;
        return place < capacity;
    }
    CAROM_HOST_DEVICE void append(const Item& item) const { static_cast<void>(offer(item)); }
};

}  // namespace carom::engine::cuda
