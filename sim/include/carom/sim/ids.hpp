#pragma once

#include <cstdint>

namespace carom {

// Each kind of id counts from 0 in order of creation and is never reused.
using ParticleId = std::uint32_t;
using ColliderId = std::uint32_t;
using EmitterId = std::uint32_t;

/// An index into `WorldSettings::materials`.
using MaterialId = std::uint16_t;
/// An index into `WorldSettings::clumps`.
using ClumpId = std::uint16_t;

/// A set of up to 32 layers. Two things meet only if their masks share a layer.
using Mask = std::uint32_t;
inline constexpr Mask all_layers = ~Mask{0};

/// One of `count` parts into which the particles are divided by their ids.
struct Share {
    std::uint32_t index = 0, count = 1;

    [[nodiscard]] constexpr bool holds(ParticleId id) const { return count == 1 || id % count == index; }
};

}  // namespace carom
