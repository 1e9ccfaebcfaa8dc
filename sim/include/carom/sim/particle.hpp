#pragma once

#include <optional>

#include "carom/math/quaternion.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

/// A solid ball, a point if its radius is 0, or a clump of spheres.
struct Particle {
    Vec3d position{};
    Vec3d velocity{};
    Vec3d spin{};  ///< rad/s. Points do not spin.
    double radius = 0;
    double mass = 0;  ///< 0 asks for density times volume, or for 1 kg in a point.
    std::optional<MaterialId> material{};
    Mask mask = all_layers;
    double expiry = infinity;  ///< It is removed after the first step that ends at or past this world time.
    ParticleId id = 0;         ///< Set by the world; ignored when adding.
    double born = infinity;    ///< The world time from which its age counts. Any later than now means now.

    /// A clump's position is its centre of mass. Its radius is that of the ball of equal volume, and 0 asks for the
    /// size of its definition.
    std::optional<ClumpId> clump{};
    Quatd orientation{};  ///< Turns the definition's axes. Only a clump keeps it. Fills and emitters draw their own.

    bool operator==(const Particle&) const = default;
};

}  // namespace carom
