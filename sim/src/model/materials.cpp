#include "sim/src/model/materials.hpp"

namespace carom::engine {

std::vector<ContactLaw> contact_laws(const WorldSettings& settings) {
    const auto mean = [](double a, double b) { return a == b ? a : sqrt(a * b); };
    const std::size_t sides = settings.materials.size() + 1;
    std::vector<ContactLaw> laws;
    for (MaterialIndex row = 0; row < sides; ++row) {
        for (MaterialIndex column = 0; column < sides; ++column) {
            const Material& a = settings.materials[material_of(row > 0 ? row : column).value_or(0)];
            const Material& b = settings.materials[material_of(column > 0 ? column : row).value_or(0)];
            laws.push_back({mean(a.restitution, b.restitution), mean(a.friction, b.friction),
                            mean(a.rolling_friction, b.rolling_friction)});
        }
    }
    for (const MaterialPair& pair : settings.pairs) {
        const MaterialIndex a = material_index(pair.materials[0]), b = material_index(pair.materials[1]);
        const ContactLaw mixed = laws[a * sides + b];
        const ContactLaw law{pair.restitution.value_or(mixed.restitution), pair.friction.value_or(mixed.friction),
                             pair.rolling_friction.value_or(mixed.rolling_friction)};
        laws[a * sides + b] = laws[b * sides + a] = law;
        // A side that names no material takes the other's, and so is a pair of that material with itself.
        if (a == b) laws[a * sides] = laws[a] = law;
        if (a == b && a == material_index(0)) laws[0] = law;
    }
    return laws;
}

}  // namespace carom::engine
