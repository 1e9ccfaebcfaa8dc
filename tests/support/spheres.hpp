#pragma once

#include <vector>

#include "carom/sim/world.hpp"

namespace carom {

/// Every sphere of a world's balls and clumps, as a ball with its particle's id.
inline std::vector<Particle> spheres_of(const World& world) {
    std::vector<MassProperties> masses;
    for (const Clump& clump : world.settings().clumps) masses.push_back(mass_properties(clump.spheres));
    std::vector<Particle> spheres;
    for (const Particle& particle : world.particles()) {
        if (!particle.clump) {
            spheres.push_back(particle);
            continue;
        }
        const MassProperties& mass = masses[*particle.clump];
        const double scale = particle.radius / mass.radius;
        for (const auto& [centre, radius] : world.settings().clumps[*particle.clump].spheres) {
            const Vec3d arm = rotate(particle.orientation, centre - mass.centre) * scale;
            spheres.push_back({.position = particle.position + arm,
                               .velocity = particle.velocity + cross(particle.spin, arm),
                               .radius = radius * scale,
                               .mask = particle.mask,
                               .id = particle.id});
        }
    }
    return spheres;
}

}  // namespace carom
