#pragma once

#include "carom/sim/random.hpp"
#include "collision/src/incremental_grid.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// The space that a particle takes up: a ball, or the spheres of a clump.
struct Grain {
    Sphere ball;                        ///< For a clump, the ball of equal volume at its centre of mass.
    const ClumpShape* shape = nullptr;  ///< None for a ball.
    Quatd orientation{};

    [[nodiscard]] Sphere bounding_sphere() const {
        return {ball.position, shape == nullptr ? ball.radius : ball.radius * shape->extent};
    }

    /// Whether `test` holds for each of its spheres. It stops at the first for which it does not.
    template <typename Test>
    [[nodiscard]] bool all_spheres(const Test& test) const {
        if (shape == nullptr) return test(ball);
        const Mat3d to_world = to_matrix(orientation) * ball.radius;
        return std::ranges::all_of(shape->spheres, [&](const ClumpSphere& sphere) {
            return test(Sphere{ball.position + to_world * sphere.centre, ball.radius * sphere.radius});
        });
    }

    template <typename Visit>
    void for_each_sphere(const Visit& visit) const {
        static_cast<void>(all_spheres([&](const Sphere& sphere) { return visit(sphere), true; }));
    }

    /// How far it reaches from its position along a unit vector.
    [[nodiscard]] double reach_along(const Vec3d& direction) const {
        if (shape == nullptr) return ball.radius;
        const Vec3d local = rotate(conjugate(orientation), direction);
        double reach = 0;
        for (const auto& [centre, radius] : shape->spheres) reach = max(reach, dot(centre, local) + radius);
        return reach * ball.radius;
    }

    [[nodiscard]] bool overlaps(const IncrementalGrid& grid) const {
        return !all_spheres([&](const Sphere& sphere) { return !grid.overlaps(sphere); });
    }
    void add_to(IncrementalGrid& grid) const {
        for_each_sphere([&](const Sphere& sphere) { grid.add(sphere); });
    }
};

/// None for a ball.
[[nodiscard]] inline const ClumpShape* shape_of(const Particle& particle, const Particles& particles) {
    return particle.clump ? &particles.clump_shapes()[*particle.clump] : nullptr;
}

[[nodiscard]] inline Grain grain_of(const Particle& particle, const Particles& particles) {
    return {{particle.position, particle.radius}, shape_of(particle, particles), particle.orientation};
}

/// Uniform over all rotations: a random turn about z, and then the half turn that takes z to a random direction.
[[nodiscard]] inline Quatd random_orientation(Random& random) {
    const Vec3d up{0, 0, 1}, axis = random.direction() + up;
    const Quatd twist = from_axis_angle(up, 2 * pi * random.uniform());
    if (axis == Vec3d{}) return Quatd{1, 0, 0, 0} * twist;
    return normalized(Quatd{axis.x, axis.y, axis.z, 0} * twist);
}

}  // namespace carom::engine
