#pragma once

#include <array>
#include <cstddef>
#include <numbers>

#include "carom/math/scalar.hpp"

namespace carom {

inline constexpr double pi = std::numbers::pi;

[[nodiscard]] constexpr double to_radians(double degrees) { return degrees * (pi / 180); }
[[nodiscard]] constexpr double to_degrees(double radians) { return radians * (180 / pi); }

}  // namespace carom

// Each C library rounds these functions in its own way. Ours are Taylor series on a reduced argument, built from
// operations that IEEE 754 defines to the bit, so they agree on every machine. They are good to an ulp or two.
namespace carom::portable {

struct SinCos {
    double sin = 0, cos = 1;
};

namespace detail {

/// The sum of coefficient(k) x^k over the first `Count` values of k.
template <std::size_t Count, typename Coefficient>
[[nodiscard]] constexpr double series(double x, Coefficient /*coefficient*/) {
    constexpr auto table = [] {
        std::array<double, Count> terms{};
        for (std::size_t k = 0; k < Count; ++k) terms[k] = Coefficient{}(int(k));
        return terms;
    }();
    double sum = table[Count - 1];
    for (std::size_t k = Count - 1; k-- > 0;) sum = sum * x + table[k];
    return sum;
}

[[nodiscard]] constexpr double factorial(int n) {
    double product = 1;
    for (int k = 2; k <= n; ++k) product *= k;
    return product;
}

/// 1/3 + x/5 + x^2/7 + ..., the tail of both atan and atanh.
template <std::size_t Count>
[[nodiscard]] constexpr double odd_reciprocals(double x) {
    return series<Count>(x, [](int k) { return 1.0 / (2 * k + 3); });
}

/// For the angle `x + tail`, of at most pi / 4, where `tail` is what rounding took from `x`.
[[nodiscard]] constexpr SinCos sin_cos_near_zero(double x, double tail) {
    const double xx = x * x;
    const double odd = series<8>(-xx, [](int k) { return 1 / factorial(2 * k + 3); });
    const double even = series<8>(-xx, [](int k) { return 1 / factorial(2 * k + 4); });
    return {x + (tail * (1 - xx / 2) - x * xx * odd), 1 - (xx / 2 - (xx * xx * even - x * tail))};
}

[[nodiscard]] constexpr SinCos add_quarter_turns(SinCos angle, int quarters) {
    if ((quarters & 1) != 0) angle = {angle.cos, 0 - angle.sin};
    if ((quarters & 2) != 0) angle = {0 - angle.sin, 0 - angle.cos};
    return angle;
}

/// For a slope from 0 to 1.
[[nodiscard]] constexpr double atan_up_to_one(double slope) {
    constexpr std::array atan_of_quarters{0.0, 0.24497866312686414, 0.4636476090008061, 0.6435011087932844, pi / 4};
    const auto quarters = std::size_t(slope * 4);
    const double base = double(quarters) / 4;
    const double rest = (slope - base) / (1 + slope * base);
    return atan_of_quarters[quarters] + (rest - rest * square(rest) * odd_reciprocals<13>(-square(rest)));
}

// ln 2 in two parts. The first is short, so that its product with any exponent is exact.
inline constexpr double ln2_head = 0x1.62e42feep-1, ln2_tail = 0x1.a39ef35793c76p-33;
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

}  // namespace detail

/// Beyond a million radians the error grows, but stays below the rounding error of the angle itself.
[[nodiscard]] inline SinCos sin_cos(double radians) {
    if (!std::isfinite(radians)) return {detail::not_a_number, detail::not_a_number};
    if (abs(radians) > 0x1p20) radians = std::fmod(radians, 2 * pi);

    // Cody and Waite's reduction: pi / 2 in three parts, the first two short enough to multiply exactly.
    const int quarters = int(radians * (2 / pi) + std::copysign(0.5, radians));
    const double first = radians - quarters * 0x1.921fb544p+0;
    const double second = quarters * 0x1.0b4611a6p-34;
    const double head = first - second;
    const double tail = ((first - head) - second) - quarters * 0x1.3198a2e037073p-69;
    const double rest = head + tail;
    return detail::add_quarter_turns(detail::sin_cos_near_zero(rest, (head - rest) + tail), quarters);
}

/// Exact at multiples of 90 degrees, and of equal size at odd multiples of 45.
[[nodiscard]] inline SinCos sin_cos_degrees(double degrees) {
    if (!std::isfinite(degrees)) return {detail::not_a_number, detail::not_a_number};
    if (abs(degrees) > 360) degrees = std::fmod(degrees, 360);

    const int quarters = int(degrees / 90 + std::copysign(0.5, degrees));
    const double rest = degrees - 90 * quarters;
    constexpr double diagonal = std::numbers::sqrt2 / 2;
    return detail::add_quarter_turns(abs(rest) == 45 ? SinCos{std::copysign(diagonal, rest), diagonal}
                                                     : detail::sin_cos_near_zero(to_radians(rest), 0),
                                     quarters);
}

[[nodiscard]] inline double sin(double radians) { return sin_cos(radians).sin; }
[[nodiscard]] inline double cos(double radians) { return sin_cos(radians).cos; }

/// For finite arguments.
[[nodiscard]] inline double atan2(double y, double x) {
    if (!std::isfinite(x) || !std::isfinite(y)) return detail::not_a_number;
    constexpr double pi_tail = 0x1.1a62633145c07p-53;

    double angle = y == 0 ? 0 : detail::atan_up_to_one(min(abs(x), abs(y)) / max(abs(x), abs(y)));
    if (abs(y) > abs(x)) {
        angle = pi / 2 - (std::copysign(angle, x) - pi_tail / 2);
    } else if (std::signbit(x)) {
        angle = pi - (angle - pi_tail);
    }
    return std::copysign(angle, y);
}

[[nodiscard]] inline double acos(double cosine) { return atan2(sqrt((1 - cosine) * (1 + cosine)), cosine); }

[[nodiscard]] CAROM_HOST_DEVICE inline double exp(double x) {
    if (std::isnan(x)) return x;
    x = clamp(x, -800.0, 800.0);  // Past these, the result is 0 or infinity.

    const int doublings = int(x * std::numbers::log2e + std::copysign(0.5, x));
    const double rest = (x - doublings * detail::ln2_head) - doublings * detail::ln2_tail;
    const double curve = detail::series<13>(rest, [](int k) { return 1 / detail::factorial(k + 2); });
    return std::ldexp(1 + (rest + square(rest) * curve), doublings);
}

[[nodiscard]] CAROM_HOST_DEVICE inline double log(double x) {
    if (x == 0) return -infinity;
    if (x < 0) return detail::not_a_number;
    if (!std::isfinite(x)) return x;

    int doublings = 0;
    double near_one = std::frexp(x, &doublings);
    if (near_one < std::numbers::sqrt2 / 2) {
        near_one *= 2;
        --doublings;
    }
    // log(1 + f) = 2 atanh(s), arranged so that the exact f leads.
    const double f = near_one - 1;
    const double s = f / (2 + f);
    const double correction = s * (f - 2 * square(s) * detail::odd_reciprocals<11>(square(s)));
    return doublings * detail::ln2_head + (f - (correction - doublings * detail::ln2_tail));
}

[[nodiscard]] inline double cbrt(double x) {
    if (x == 0 || !std::isfinite(x)) return x;

    int exponent = 0;
    const double fraction = std::frexp(abs(x), &exponent);
    const int thirds = (exponent + 3000) / 3 - 1000;  // Rounds down, whatever the sign.
    const double cube = std::ldexp(fraction, exponent - 3 * thirds);

    // The cube lies between 1/2 and 4, where this line is within 9% and each of Newton's steps squares the error.
    double root = 0.75 + 0.22 * cube;
    for (int step = 0; step < 5; ++step) root -= (root - cube / square(root)) / 3;
    return std::copysign(std::ldexp(root, thirds), x);
}

}  // namespace carom::portable
