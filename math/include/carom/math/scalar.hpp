#pragma once

#include <cmath>
#include <concepts>
#include <limits>

// A GPU calls the same functions as a CPU, and these macros mark those that are not constexpr. The second is for a
// large function that a GPU seldom calls, which its compiler would otherwise inline into every caller.
#ifdef __CUDACC__
#define CAROM_HOST_DEVICE __host__ __device__
#define CAROM_DEVICE_CALL __host__ __device__ __noinline__
#else
#define CAROM_HOST_DEVICE
#define CAROM_DEVICE_CALL
#endif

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

#ifdef __CUDA_ARCH__
// On a GPU, floats are used only for culling, so they may use the native instructions, which ignore a NaN.
template <>
[[nodiscard]] constexpr float min(float a, float b) {
    return std::is_constant_evaluated() ? (a < b ? a : b) : fminf(a, b);
}
template <>
[[nodiscard]] constexpr float max(float a, float b) {
    return std::is_constant_evaluated() ? (a > b ? a : b) : fmaxf(a, b);
}
#endif

template <typename Real>
[[nodiscard]] constexpr Real clamp(Real value, Real low, Real high) {
    return min(max(value, low), high);
}

template <typename Real>
[[nodiscard]] constexpr Real square(Real value) {
    return value * value;
}

}  // namespace carom
