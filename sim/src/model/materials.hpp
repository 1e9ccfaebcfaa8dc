#pragma once

#include <optional>
#include <vector>

#include "carom/sim/settings.hpp"

namespace carom::engine {

/// The coefficients of a contact between two materials.
struct ContactLaw {
    double restitution = 0, friction = 0, rolling_friction = 0;
};

/// The row or column for one side of a contact in the table of laws: 0 if it names no material, or else its id plus 1.
using MaterialIndex = std::uint16_t;

[[nodiscard]] constexpr MaterialIndex material_index(std::optional<MaterialId> material) {
    return material ? MaterialIndex(*material + 1) : 0;
}

[[nodiscard]] constexpr std::optional<MaterialId> material_of(MaterialIndex index) {
    return index > 0 ? std::optional(MaterialId(index - 1)) : std::nullopt;
}

/// The column for a collider with this material.
[[nodiscard]] MaterialIndex wall_column(std::optional<MaterialId> material, const WorldSettings& settings);

/// The table of the laws for every two sides, row by row. If any material has a temperature, each side has a second
/// column, for it as a warm wall.
[[nodiscard]] std::vector<ContactLaw> contact_laws(const WorldSettings& settings);

}  // namespace carom::engine
