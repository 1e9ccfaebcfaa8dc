#pragma once

#include "carom/math/scalar.hpp"

namespace carom::engine {

/// Two lanes, which every processor has.
using TwoDoubles = double __attribute__((vector_size(16)));

using carom::any;
[[nodiscard]] inline bool any(decltype(TwoDoubles{} != TwoDoubles{}) conditions) {
    return (conditions[0] | conditions[1]) != 0;
}

/// An exact sum in two doubles, or in two for each lane. It takes nearly every term, several times sooner than a
/// `ExactSum` and in a quarter of the room. When it refuses one, its owner moves it all into a `ExactSum` and starts it
/// afresh.
template <typename Real>
struct DoubleSum {
    Real high = Real(), low = Real();

    /// Changes nothing and returns false if any bit would be lost.
    [[nodiscard]] bool take(Real term) {
        // Knuth's two-sum finds what the first addition has rounded away.
        const Real sum = high + term, taken = sum - high;
        const Real error = (high - (sum - taken)) + (term - taken), rest = low + error;
        if (any((rest - low != error) | (rest - error != low))) return false;
        high = sum, low = rest;
        return true;
    }
};

}  // namespace carom::engine
