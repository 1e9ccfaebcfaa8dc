#pragma once

#include <cmath>
#include <concepts>
#include <limits>

// The operations that kernels need of a number. SIMD batches supply the same names, found by argument lookup, so a
// formula written with them serves both.
namespace carom {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

using std::abs;
using std::sqrt;

template <std::floating_point Real>
[[nodiscard]] constexpr Real select(bool condition, Real yes, Real no) {
    return condition ? yes : no;
}

/// Whether a condition holds in any lane, so that a kernel can skip work that no lane needs.
[[nodiscard]] constexpr bool any(bool condition) { return condition; }

/// Gives `b` on a tie or a NaN, as the x86 vector instructions do.
template <std::floating_point Real>
[[nodiscard]] constexpr Real min(Real a, Real b) {
    return a < b ? a : b;
}

/// Gives `b` on a tie or a NaN, as the x86 vector instructions do.
template <std::floating_point Real>
[[nodiscard]] constexpr Real max(Real a, Real b) {
    return a > b ? a : b;
}

template <typename Real>
[[nodiscard]] constexpr Real clamp(Real value, Real low, Real high) {
    return min(max(value, low), high);
}

template <typename Real>
[[nodiscard]] constexpr Real square(Real value) {
    return value * value;
}

}  // namespace carom
