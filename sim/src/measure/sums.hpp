#pragma once

#include "carom/parallel/simd.hpp"
#include "sim/src/measure/load_terms.hpp"

// Quick ways to sum many terms exactly. They give the same sums as adding each term to an `ExactSum` would.
namespace carom::engine {

/// Two lanes, which every processor has.
using TwoDoubles = double __attribute__((vector_size(16)));

using carom::any;
[[nodiscard]] inline bool any(decltype(TwoDoubles{} != TwoDoubles{}) conditions) {
    return (conditions[0] | conditions[1]) != 0;
}

/// An exact sum held as a double-double, or as one for each lane. It is several times quicker than an `ExactSum`, and
/// nearly every term fits. When one does not, the owner moves the sum into an `ExactSum` and starts again from zero.
template <typename Real>
struct DoubleSum {
    Real high = Real(), low = Real();

    /// Changes nothing and returns false if any bit would be lost.
    [[nodiscard]] bool try_add(Real term) {
        // Knuth's two-sum finds the rounding error of the first addition.
        const Real sum = high + term, taken = sum - high;
        const Real error = (high - (sum - taken)) + (term - taken), rest = low + error;
        if (any((rest - low != error) | (rest - error != low))) return false;
        high = sum, low = rest;
        return true;
    }
};

/// The loads of the bounces that cast packets have found, kept until there are enough to fill the SIMD registers.
struct ImpactBatch {
    static constexpr unsigned enough = 64, most_at_once = 128, capacity = enough + most_at_once;
    /// A bounce adds to the entries from `entry::impulse` to `entry::cutting`.
    static constexpr std::size_t entries = entry::cutting + 1 - entry::impulse;

    using Column = std::array<double, capacity + group_size>;

    unsigned count = 0;
    alignas(64) std::array<Column, entries> amounts;
    Column collider, feature;
};

/// The sums of the impacts on a collider that is hit often. Each entry has a `DoubleSum` for each lane.
struct alignas(64) LaneSums {
    using Lanes = std::array<double, group_size / 2>;

    std::array<std::array<Lanes, 2>, ImpactBatch::entries> sums{};
    std::array<ExactSum, ImpactBatch::entries> overflow{};  ///< The terms that did not fit.
    ColliderId collider = 0;
};

/// The sums of the impacts on any other collider. Each entry has one `DoubleSum`.
struct alignas(64) PackedSums {
    std::array<double, ImpactBatch::entries> high{}, low{};
};

/// Adds those impacts that are on the collider of `lane_sums`, and returns how many they are.
template <Simd>
unsigned sum_impacts(const ImpactBatch& impacts, LaneSums& lane_sums);

/// Adds one impact. Changes nothing and returns false if any bit would be lost.
template <Simd>
[[nodiscard]] bool sum_impact(const ImpactBatch& impacts, unsigned impact, PackedSums& packed);

/// `first` must be a multiple of the group size, so that no read passes the end of a column.
template <Simd>
[[nodiscard]] ExactSurvey survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                       const Bounds& box, const Vec3d& gravity);

}  // namespace carom::engine
