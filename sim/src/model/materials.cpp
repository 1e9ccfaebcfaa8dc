#include "sim/src/model/materials.hpp"

#include <algorithm>

namespace carom::engine {
namespace {

double mean(double a, double b) { return a == b ? a : sqrt(a * b); }

ContactLaw mixed_law(const Material& a, const Material& b, bool at_warm_wall) {
    ContactLaw law{mean(a.restitution, b.restitution), mean(a.friction, b.friction),
                   mean(a.rolling_friction, b.rolling_friction)};
    if (!at_warm_wall) return law;

    // The defaults suit grains. They would cool a gas, so here only the values that were given count.
    const auto given_or = [&](double Material::*value, bool Material::*flag, double ideal) {
        const auto gives = [&](const Material& side) { return side.*flag || side.*value != Material{}.*value; };
        if (!gives(a) && !gives(b)) return ideal;
        return mean((gives(a) ? a : b).*value, (gives(b) ? b : a).*value);
    };
    law.restitution = given_or(&Material::restitution, &Material::gives_restitution, 1);
    law.friction = given_or(&Material::friction, &Material::gives_friction, 0);
    return law;
}

/// Sets the columns of the table that start at `first`.
void fill_laws(const WorldSettings& settings, std::size_t first, std::vector<ContactLaw>& laws) {
    const std::size_t sides = settings.materials.size() + 1, columns = laws.size() / sides;
    const auto at = [&](std::size_t row, std::size_t column) -> ContactLaw& {
        return laws[row * columns + first + column];
    };
    for (MaterialIndex row = 0; row < sides; ++row) {
        for (MaterialIndex column = 0; column < sides; ++column) {
            const Material& a = settings.materials[material_of(row > 0 ? row : column).value_or(0)];
            const Material& b = settings.materials[material_of(column > 0 ? column : row).value_or(0)];
            at(row, column) = mixed_law(a, b, first > 0);
        }
    }
    for (const MaterialPair& pair : settings.pairs) {
        const MaterialIndex a = material_index(pair.materials[0]), b = material_index(pair.materials[1]);
        const ContactLaw mixed = at(a, b);
        const ContactLaw law{pair.restitution.value_or(mixed.restitution), pair.friction.value_or(mixed.friction),
                             pair.rolling_friction.value_or(mixed.rolling_friction)};
        at(a, b) = at(b, a) = law;
        // A side that names no material takes the other's, and so is a pair of that material with itself.
        if (a == b) at(a, 0) = at(0, a) = law;
        if (a == b && a == material_index(0)) at(0, 0) = law;
    }
}

}  // namespace

MaterialIndex wall_column(std::optional<MaterialId> material, const WorldSettings& settings) {
    const bool warm = settings.materials[material.value_or(0)].temperature > 0;
    return MaterialIndex(material_index(material) + (warm ? settings.materials.size() + 1 : 0));
}

std::vector<ContactLaw> contact_laws(const WorldSettings& settings) {
    const bool any_warm =
        std::ranges::any_of(settings.materials, [](const Material& one) { return one.temperature > 0; });
    const std::size_t sides = settings.materials.size() + 1, columns = any_warm ? 2 * sides : sides;
    std::vector<ContactLaw> laws(sides * columns);
    for (std::size_t first = 0; first < columns; first += sides) fill_laws(settings, first, laws);
    return laws;
}

}  // namespace carom::engine
