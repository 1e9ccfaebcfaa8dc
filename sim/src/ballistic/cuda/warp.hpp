#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

#include "carom/math/scalar.hpp"

namespace carom::engine::cuda {

/// One of `size` threads that run each instruction together. All of them must make each of these calls: `ballot` gives
/// a bit for each thread, `sum` adds their values, and only after `gather` does each see what the others have written.
template <typename Threads>
concept Warp = Threads::size <= 32 && requires(const Threads warp) {
    { warp.lane } -> std::convertible_to<unsigned>;
    { warp.ballot(true) } -> std::same_as<std::uint32_t>;
    { warp.sum(1U) } -> std::same_as<std::uint32_t>;
    warp.gather();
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

/// Gives the threads in which a condition holds the numbers from `next` on, and moves that past them.
[[nodiscard]] CAROM_HOST_DEVICE inline unsigned reserve_index(const Warp auto& warp, bool condition, unsigned& next) {
    const std::uint32_t bits = warp.ballot(condition);
    const unsigned mine = next + count_bits(bits & earlier_lanes(warp));
    next += count_bits(bits);
    return mine;
}

}  // namespace carom::engine::cuda
