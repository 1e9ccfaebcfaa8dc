#pragma once

#include "carom/parallel/simd.hpp"
#include "sim/src/ballistic/cast_packet.hpp"
#include "sim/src/measure/load_terms.hpp"

// The vector code of the tallies. It gives the very sums that adding one load at a time would.
namespace carom::engine {

/// The bounces of volleys off gauged colliders, gathered until there are enough to fill the registers.
struct Strikes {
    static constexpr unsigned enough = 64, capacity = enough + Volley::capacity;
    /// A bounce adds to the entries from `entry::impulse` to `entry::cutting`.
    static constexpr std::size_t entries = entry::cutting + 1 - entry::impulse;

    using Column = std::array<double, capacity + group_size>;

    unsigned count = 0;
    alignas(64) std::array<Column, entries> amounts;
    Column collider, feature;
};

/// One collider's sums of strikes, as a `DoubleSum` for each lane.
struct alignas(64) Till {
    using Lanes = std::array<double, group_size / 2>;

    std::array<std::array<Lanes, 2>, Strikes::entries> sums{};
};

/// The same in less room, with a `DoubleSum` for each entry.
struct alignas(64) Purse {
    std::array<double, Strikes::entries> high{}, low{};
};

/// Adds those of a volley's bounces whose colliders weigh.
template <Simd>
void gather_strikes(const Volley& volley, Strikes& strikes);

/// Adds the strikes on one collider to its till, or to `spilt` where that refuses them. Returns how many they are.
template <Simd>
unsigned sum_strikes(const Strikes& strikes, ColliderId collider, Till& till, std::span<Fixed, Strikes::entries> spilt);

/// Changes nothing and returns false if any bit would be lost.
template <Simd>
[[nodiscard]] bool take_strike(const Strikes& strikes, unsigned strike, Purse& purse);

}  // namespace carom::engine
