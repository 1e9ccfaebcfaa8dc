#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "carom/math/bounds.hpp"
#include "carom/sim/clump.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

struct Material {
    std::string name = "default";
    double restitution = 0.5;
    double friction = 0.3;        ///< Coulomb's coefficient.
    double rolling_friction = 0;  ///< The resisting torque over radius times normal force.
    double density = 1000;        ///< kg/m^3.
    double diffuse = 0;           ///< The fraction of impacts on a wall that leave by the cosine law, at equal speed.

    // For a wall in a gas, and for the gas.
    double temperature = 0;     ///< K. If given, the diffuse impacts leave at the speeds of a gas this warm.
    double sticking = 0;        ///< The probability that a collider absorbs a particle that hits it.
    double molar_mass = 0.028;  ///< kg/mol, of the molecules that a particle stands for. Nitrogen's by default.

    // How a collider wears. None of these changes a path.
    double hardness = 1.5e9;  ///< Pa. About mild steel's.
    double finnie = 0.1;      ///< The fraction of impacts that cut as in Finnie's ideal model.
    double archard = 1e-3;    ///< Archard's wear coefficient.

    // At a wall with a temperature, impacts that are not diffuse are elastic and smooth, unless a material or a pair
    // gives other values. A value that equals its default above counts as given only with its flag here.
    bool gives_restitution = false, gives_friction = false;

    bool operator==(const Material&) const = default;
};

/// Replaces the geometric mean of two materials' values.
struct MaterialPair {
    std::array<MaterialId, 2> materials{};
    std::optional<double> restitution{}, friction{}, rolling_friction{};

    bool operator==(const MaterialPair&) const = default;
};

struct WorldSettings {
    double dt = 1.0 / 240;
    Vec3d gravity{0, -9.81, 0};
    double drag = 0;  ///< In 1/s: every particle is slowed by this times its velocity.
    /// A slower approach does not bounce. By default, that is one whose bounce would not rise by 0.5% of the radius.
    std::optional<double> rest_speed{};
    std::uint64_t seed = 1;
    bool particle_collisions = true;
    Vec3d periodic{};                ///< Box lengths from the origin; 0 leaves that axis open.
    std::optional<Bounds> bounds{};  ///< A particle whose centre ends a step outside is removed and counted.

    /// A side that names no material takes the other side's; if neither does, the first of these applies.
    std::vector<Material> materials{Material{}};
    std::vector<MaterialPair> pairs{};
    std::vector<Clump> clumps{};

    bool operator==(const WorldSettings&) const = default;
};

}  // namespace carom
