#pragma once

#include <string_view>

#include "carom/sim/limits.hpp"
#include "carom/sim/settings.hpp"

namespace carom {

/// The numbers from `low` to `high`, both included.
struct Allowed {
    double low = -limits::magnitude, high = limits::magnitude;
    bool or_zero = false;       ///< Whether 0 is allowed too, although it lies below `low`.
    std::string_view advice{};  ///< If given, a scene's error says this in place of the bounds.

    [[nodiscard]] constexpr bool contains(double x) const { return (x >= low && x <= high) || (x == 0 && or_zero); }
};

namespace allow {
inline constexpr Allowed any{}, fraction{0, 1}, not_negative{0}, up_to_infinity{0, infinity};
inline constexpr Allowed positive{1 / limits::magnitude}, zero_or_positive{positive.low, positive.high, true};
}  // namespace allow

/// One number of a material. Validation, scene files, `set_material`, the viewer and the JSON Schema all go by these.
struct MaterialKey {
    std::string_view name;
    double Material::*member;
    Allowed allowed;
    std::string_view unit, help;
    std::optional<double> MaterialPair::*in_pair = nullptr;  ///< Where a pair holds its own value, if it can.
    Allowed typed = allowed;  ///< What a person may type. It is narrower where other values are surely in wrong units.
};

/// Recordings store the values of `set_material` in this order, so a new key goes at the end.
inline constexpr auto material_keys = std::to_array<MaterialKey>({
    {"restitution", &Material::restitution, allow::fraction, "",
     "The fraction of the approach speed that an impact returns.", &MaterialPair::restitution},
    {"friction", &Material::friction, allow::not_negative, "", "Coulomb's coefficient.", &MaterialPair::friction},
    {"rolling_friction", &Material::rolling_friction, allow::not_negative, "",
     "The resisting torque, divided by the radius and the normal force.", &MaterialPair::rolling_friction},
    {"density", &Material::density, allow::positive, "kg/m³", "Gives a ball its mass at the time that it is added."},
    {"diffuse", &Material::diffuse, allow::fraction, "", "The fraction of a wall's impacts that follow a cosine law."},
    {"temperature", &Material::temperature, allow::not_negative, "K", "A wall re-emits molecules at this temperature."},
    {"sticking", &Material::sticking, allow::fraction, "", "The chance that a wall absorbs a particle that hits it."},
    {"molar_mass", &Material::molar_mass, allow::positive, "kg/mol", "Of the gas that the particles stand for.",
     nullptr, Allowed{allow::positive.low, 1, false, "is in kg/mol, above 0 and at most 1: nitrogen has 0.028"}},
    {"hardness", &Material::hardness, allow::positive, "Pa", "Of a surface that wears.", nullptr,
     Allowed{.low = 1e4, .advice = "is in Pa: 150 Vickers is about 1.5e9"}},
    {"finnie", &Material::finnie, allow::not_negative, "", "Finnie's coefficient of impact wear."},
    {"archard", &Material::archard, allow::not_negative, "", "Archard's coefficient of sliding wear."},
});

/// The flag that tells a value that was given from an equal default, if the key has one.
[[nodiscard]] constexpr bool Material::*given_flag(const MaterialKey& key) {
    if (key.member == &Material::restitution) return &Material::gives_restitution;
    return key.member == &Material::friction ? &Material::gives_friction : nullptr;
}

/// Sets one number of a material as a user has given it.
inline void give(Material& material, const MaterialKey& key, double value) {
    material.*key.member = value;
    if (const auto flag = given_flag(key)) material.*flag = value == Material{}.*key.member;
}

}  // namespace carom
