#pragma once

#include "carom/parallel/simd.hpp"
#include "sim/src/measure/load_terms.hpp"

// The vector code of the tallies. It gives the very sums that adding one load at a time would.
namespace carom::engine {

/// The bounces of volleys off gauged colliders, gathered until there are enough to fill the registers.
struct ImpactBatch {
    static constexpr unsigned enough = 64, most_at_once = 128, capacity = enough + most_at_once;
    /// A bounce adds to the entries from `entry::impulse` to `entry::cutting`.
    static constexpr std::size_t entries = entry::cutting + 1 - entry::impulse;

    using Column = std::array<double, capacity + group_size>;

    unsigned count = 0;
    alignas(64) std::array<Column, entries> amounts;
    Column collider, feature;
};

/// One collider's sums of strikes, as a `DoubleSum` for each lane.
struct alignas(64) LaneSums {
    using Lanes = std::array<double, group_size / 2>;

    std::array<std::array<Lanes, 2>, ImpactBatch::entries> sums{};
};

/// The same in less room, with a `DoubleSum` for each entry.
struct alignas(64) PackedSums {
    std::array<double, ImpactBatch::entries> high{}, low{};
};

/// Adds the strikes on one collider to its till, or to `overflow` where that refuses them. Returns how many they are.
template <Simd>
unsigned sum_impacts(const ImpactBatch& impacts, ColliderId collider, LaneSums& lane_sums,
                     std::span<ExactSum, ImpactBatch::entries> overflow);

/// Changes nothing and returns false if any bit would be lost.
template <Simd>
[[nodiscard]] bool sum_impact(const ImpactBatch& impacts, unsigned impact, PackedSums& packed);

}  // namespace carom::engine
