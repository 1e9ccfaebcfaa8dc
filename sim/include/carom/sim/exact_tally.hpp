#pragma once

#include <cstddef>

#include "carom/sim/exact_sum.hpp"
#include "carom/sim/tally.hpp"

namespace carom {

/// The places of the fields of a `Tally` in an `ExactTally`. Recordings store these numbers, so they must not change.
namespace entry {
inline constexpr std::size_t arrivals = 0, count = 1, age = 2, age_squared = 3, mass = 4, impulse = 5, moment = 8,
                             push = 11, cutting = 12, sliding = 13, size = 14;
}

/// A `Tally` before it is rounded. The difference of two rounded ones would lose a small change to a large sum.
struct ExactTally {
    std::array<ExactSum, entry::size> sums{};

    [[nodiscard]] ExactSum& operator[](std::size_t place) { return sums[place]; }
    [[nodiscard]] const ExactSum& operator[](std::size_t place) const { return sums[place]; }
    ExactTally& operator+=(const ExactTally& other);

    [[nodiscard]] Tally rounded() const;
    [[nodiscard]] Tally since(const ExactTally& earlier) const;
    bool operator==(const ExactTally&) const = default;
};

/// A `Survey` before it is rounded.
struct ExactSurvey {
    std::array<ExactSum, 8> sums{};  ///< The fields of a `Survey`, in their order.

    ExactSurvey& operator+=(const ExactSurvey& other);
    [[nodiscard]] Survey rounded() const;
};

}  // namespace carom
