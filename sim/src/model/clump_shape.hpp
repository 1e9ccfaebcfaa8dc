#pragma once

#include "carom/sim/clump.hpp"

namespace carom::engine {

/// A clump as the step uses it: about its centre of mass, and scaled to the volume of a ball of radius 1.
struct ClumpShape {
    std::vector<ClumpSphere> spheres;
    double own_radius = 0;           ///< The scale of its definition.
    Mat3d inertia, inverse_inertia;  ///< Over its mass.
    double extent = 0;               ///< The radius of its bounding sphere about the centre of mass.
    double longest_arm = 0;          ///< To the furthest centre of a sphere.
    double smallest = infinity;      ///< Of the spheres' radii.

    explicit ClumpShape(const Clump& clump) {
        const MassProperties mass = mass_properties(clump.spheres);
        own_radius = mass.radius;
        inertia = mass.inertia * (1 / square(own_radius));
        inverse_inertia = adjugate(inertia) * (1 / determinant(inertia));
        for (const auto& [centre, radius] : clump.spheres) {
            const ClumpSphere sphere{(centre - mass.centre) / own_radius, radius / own_radius};
            spheres.push_back(sphere);
            extent = max(extent, length(sphere.centre) + sphere.radius);
            longest_arm = max(longest_arm, length(sphere.centre));
            smallest = min(smallest, sphere.radius);
        }
    }
};

}  // namespace carom::engine
