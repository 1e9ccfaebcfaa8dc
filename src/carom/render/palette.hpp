#pragma once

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

/// The colour of an amount from 0 to 1. It grows steadily lighter, so it also reads in grey.
[[nodiscard]] Colour ramp(double share);
/// Colours that are easy to tell apart. They repeat after ten.
[[nodiscard]] Colour distinct(std::size_t index);

namespace palette {

inline constexpr Colour background = hex(0x1b2029);
inline constexpr Colour ground = hex(0x454e5e);
inline constexpr Colour solid = hex(0xb4bccb);
inline constexpr Colour sensor = hex(0x5fdc9a);
inline constexpr Colour absorber = hex(0xf2697b);
inline constexpr Colour emitter = hex(0xffc861);
inline constexpr Colour impact = hex(0x7cf5dc);
inline constexpr Colour ghost = hex(0xf4f6fa);

[[nodiscard]] constexpr Colour ground_on(Colour backdrop) { return is_light(backdrop) ? hex(0xd9dde4) : ground; }
[[nodiscard]] constexpr Colour glass_on(Colour backdrop) { return hex(is_light(backdrop) ? 0x4d6f99 : 0xa5c4e8); }

}  // namespace palette

}  // namespace carom::render
