#pragma once

#include <optional>
#include <vector>

#include "carom/sim/settings.hpp"

namespace carom::engine {

/// How two materials meet.
struct ContactLaw {
    double restitution = 0, friction = 0, rolling_friction = 0;
};

/// A side's row or column in the table of laws: 0 if it names no material, and otherwise the material's id plus 1.
using MaterialIndex = std::uint16_t;

[[nodiscard]] constexpr MaterialIndex material_index(std::optional<MaterialId> material) {
    return material ? MaterialIndex(*material + 1) : 0;
}

[[nodiscard]] constexpr std::optional<MaterialId> material_of(MaterialIndex index) {
    return index > 0 ? std::optional(MaterialId(index - 1)) : std::nullopt;
}

/// The square table of the laws for every two sides.
[[nodiscard]] std::vector<ContactLaw> contact_laws(const WorldSettings& settings);

}  // namespace carom::engine
