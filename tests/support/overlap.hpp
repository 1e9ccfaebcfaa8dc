#pragma once

#include <algorithm>
#include <vector>

#include "support/spheres.hpp"

namespace carom {

/// The deepest overlap of two particles, in radii of the smaller sphere, across periodic faces too. It tries every pair
/// that is near enough along x, or every pair if x is periodic.
inline double deepest_overlap(const World& world) {
    std::vector<Particle> balls = spheres_of(world);
    std::sort(balls.begin(), balls.end(),
              [](const Particle& a, const Particle& b) { return a.position.x - a.radius < b.position.x - b.radius; });
    const Vec3d& period = world.settings().periodic;
    double deepest = 0;
    for (auto a = balls.begin(); a != balls.end(); ++a) {
        for (auto b = a + 1; b != balls.end(); ++b) {
            Vec3d offset = b->position - a->position;
            const double reach = a->radius + b->radius;
            if (period.x == 0 && offset.x > reach) break;
            if (a->id == b->id) continue;
            for (int axis = 0; axis < 3; ++axis) {
                if (period[axis] > 0) offset[axis] = std::remainder(offset[axis], period[axis]);
            }
            const double depth = reach - length(offset);
            const double smaller = min(a->radius, b->radius);
            if (depth > 0) deepest = max(deepest, depth / (smaller > 0 ? smaller : reach));
        }
    }
    return deepest;
}

}  // namespace carom
