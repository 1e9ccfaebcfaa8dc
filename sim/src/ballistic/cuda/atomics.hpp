#pragma once

#include <atomic>
#include <cstdint>

#include "carom/sim/exact_sum.hpp"

// What the kernels' threads add to together.
namespace carom::engine::cuda {

/// Returns the value from before.
CAROM_HOST_DEVICE inline std::uint64_t add_atomically(std::uint64_t& sum, std::uint64_t amount) {
#ifdef __CUDA_ARCH__
    return atomicAdd(reinterpret_cast<unsigned long long*>(&sum), amount);
#else
    return std::atomic_ref(sum).fetch_add(amount, std::memory_order_relaxed);
#endif
}

CAROM_HOST_DEVICE inline void lower_atomically(std::uint32_t& least, std::uint32_t value) {
#ifdef __CUDA_ARCH__
    atomicMin(&least, value);
#else
    const std::atomic_ref shared(least);
    for (std::uint32_t seen = shared; value < seen && !shared.compare_exchange_weak(seen, value);) continue;
#endif
}

CAROM_HOST_DEVICE inline void add_atomically(ExactSum& sum, double amount) {
    sum.add(amount, [](std::uint64_t& word, std::uint64_t more) { return add_atomically(word, more); });
}

/// A list that many threads append to. It counts even what it has no room for, so that a second try can have enough.
template <typename Item>
struct AppendBuffer {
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
