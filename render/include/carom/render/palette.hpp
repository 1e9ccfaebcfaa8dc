#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "carom/io/look.hpp"

namespace carom::render {

struct Rgba {
    Colour colour{};
    std::uint8_t alpha = 255;

    bool operator==(const Rgba&) const = default;
};

[[nodiscard]] constexpr Colour hex(std::uint32_t code) {
    return {std::uint8_t(code >> 16U), std::uint8_t(code >> 8U), std::uint8_t(code)};
}

[[nodiscard]] constexpr Rgba with_opacity(Colour colour, double opacity) {
    return {colour, std::uint8_t(255 * clamp(opacity, 0.0, 1.0))};
}

[[nodiscard]] constexpr bool is_light(Colour colour) { return colour.red + colour.green + colour.blue > 3 * 128; }

/// The colour scale, from 0 to 1. It grows steadily lighter, so it can also be read in grey.
[[nodiscard]] Colour ramp(double fraction);
/// Colours that are easy to tell apart. They repeat after ten.
[[nodiscard]] Colour distinct(std::size_t index);

namespace palette {

inline constexpr Colour background = hex(0x1b2029);
inline constexpr Colour muted = hex(0x566074);
inline constexpr Colour solid = hex(0xb4bccb);
inline constexpr Colour unmarked = hex(0x737c8c);  ///< Where a surface map holds nothing.
inline constexpr Colour sensor = hex(0x5fdc9a);
inline constexpr Colour absorber = hex(0xf2697b);
inline constexpr Colour emitter = hex(0xffc861);
inline constexpr Colour impact = hex(0x7cf5dc);
inline constexpr Colour ghost = hex(0xf4f6fa);

/// The ground's colour: a little lighter than a dark backdrop, or a little darker than a light one.
[[nodiscard]] constexpr Colour ground_on(Colour backdrop) {
    const auto shifted = [&](int level, int lift) {
        return std::uint8_t(is_light(backdrop) ? level * 7 / 8 : std::min(level + lift, 255));
    };
    return {shifted(backdrop.red, 42), shifted(backdrop.green, 46), shifted(backdrop.blue, 53)};
}
[[nodiscard]] constexpr Colour glass_on(Colour backdrop) { return hex(is_light(backdrop) ? 0x4d6f99 : 0xa5c4e8); }

}  // namespace palette

}  // namespace carom::render
