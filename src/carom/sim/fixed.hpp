#pragma once

#include <cstdint>

#include "carom/math/scalar.hpp"

namespace carom {

/// A number with 64 bits on each side of the point. Its sums are exact, so they do not depend on the order of adding.
struct Fixed {
    std::uint64_t whole = 0, fraction = 0;  ///< In two's complement.

    static constexpr double grain = 0x1p-56;

    /// Rounds to a multiple of `grain`.
    [[nodiscard]] CAROM_HOST_DEVICE static Fixed of(double value) {
        const double held = clamp(value, -0x1p62, 0x1p62);
        const auto units = std::int64_t(held);
        const std::int64_t grains = std::llrint((held - double(units)) / grain);
        return {std::uint64_t(units + (grains >> 56)), std::uint64_t(grains) << 8};
    }

    [[nodiscard]] constexpr double value() const {
        const bool negative = std::int64_t(whole) < 0;
        const Fixed size = negative ? times(-1) : *this;
        return (double(size.whole) + double(size.fraction) * 0x1p-64) * (negative ? -1 : 1);
    }

    [[nodiscard]] constexpr Fixed times(std::int64_t factor) const { return from(wide() * Wide(factor)); }
    constexpr Fixed& operator+=(const Fixed& other) { return *this = from(wide() + other.wide()); }
    bool operator==(const Fixed&) const = default;

private:
    using Wide = __uint128_t;

    [[nodiscard]] constexpr Wide wide() const { return Wide(whole) << 64 | fraction; }
    [[nodiscard]] static constexpr Fixed from(Wide bits) { return {std::uint64_t(bits >> 64), std::uint64_t(bits)}; }
};

}  // namespace carom
