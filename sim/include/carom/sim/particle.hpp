#pragma once

#include <optional>

#include "carom/math/vec3.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

/// A solid ball, or a point if its radius is 0.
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

    bool operator==(const Particle&) const = default;
};

}  // namespace carom
