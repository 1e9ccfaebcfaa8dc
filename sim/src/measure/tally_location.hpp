#pragma once

#include <cstdint>

#include "carom/sim/tally.hpp"
#include "sim/src/colliders/stage.hpp"

namespace carom::engine {

/// Where a collider's sums go. All the maps stand end to end. Plain data, so that a GPU reads it too.
struct TallyLocation {
    Gauges gauges;
    std::uint32_t tally = no_index;
    std::uint32_t first_triangle = no_index;

    [[nodiscard]] constexpr bool has_map() const { return first_triangle != no_index; }
    /// A feature's place in the maps.
    [[nodiscard]] constexpr std::uint32_t triangle(std::int32_t feature) const {
        return first_triangle + std::uint32_t(feature);
    }
};

}  // namespace carom::engine
