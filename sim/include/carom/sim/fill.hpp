#pragma once

#include <cstddef>

#include "carom/math/bounds.hpp"
#include "carom/sim/particle.hpp"
#include "carom/sim/sizes.hpp"

namespace carom {

class World;

/// Particles at random places, wholly in a box, clear of colliders and of every particle that they could hit. Where
/// the box is thinner than a ball, the centre lies in its middle; where it spans the periodic box, balls wrap around.
struct Fill {
    Bounds box{};                        ///< With `inside`, it may stay empty.
    std::optional<ColliderId> inside{};  ///< A closed mesh or capped tube that confines them further.
    std::size_t count = 0;
    Particle particle{};  ///< Supplies all but the position and the radius.
    Sizes sizes{};
    double speed = 0;  ///< Added to the velocity, in a random direction.

    bool operator==(const Fill&) const = default;
};

/// Adds all the particles and returns the first one's id. If there is no room, throws `Error` and adds none.
ParticleId fill(World& world, const Fill& request);

}  // namespace carom
