#include "sim/src/spawn/free_space.hpp"

namespace carom::engine {

FreeSpace::FreeSpace(const SpawnContext& context, const Bounds& region, Mask mask, double largest)
    : context_(context),
      periodic_(context.environment.settings.periodic),
      mask_(mask),
      exclusive_(context.environment.settings.particle_collisions && mask != 0 && largest > 0),
      existing_(region, periodic_, largest) {
    if (!context.environment.settings.particle_collisions || (largest == 0 && !context.particles.has_balls())) return;
    for (const Particle& particle : context.particles.overlapping(region, periodic_, context.blocks)) {
        if ((particle.mask & mask) != 0 && particle.radius + largest > 0)
            existing_.add({particle.position, particle.radius});
    }
}

std::optional<Touch> FreeSpace::nearest_collider(const Vec3d& position, double within) const {
    std::optional<Touch> nearest;
    for_each_image(wrapped(position), Bounds{{}, periodic_}.grown(within), periodic_, [&](const Vec3d& image) {
        const auto touch = context_.colliders.nearest(image, within, mask_, context_.environment);
        if (touch && (!nearest || touch->distance < nearest->distance)) nearest = touch;
    });
    return nearest;
}

bool FreeSpace::clear_of_colliders(const IncrementalGrid::Ball& ball) const {
    if (ball.radius == 0) return !context_.colliders.solid_at(wrapped(ball.position), mask_, context_.environment);
    const auto touch = nearest_collider(ball.position, ball.radius);
    return !touch || touch->distance >= least_clearance(ball);
}

double FreeSpace::free_fraction(const IncrementalGrid::Ball& ball, const Vec3d& path) const {
    return min(existing_.free_fraction(ball, path), fraction_before_collider(ball, path));
}

/// Sweeps from one periodic face to the next.
double FreeSpace::fraction_before_collider(const IncrementalGrid::Ball& ball, const Vec3d& path) const {
    constexpr int most_faces = 16;
    constexpr double nearly_all = 1 - 0x1p-53;  // A path that ends on a sensor has crossed it, and so is not free.
    Vec3d from = wrapped(ball.position);
    double done = 0;
    for (int faces = 0; faces < most_faces; ++faces) {
        double piece = 1 - done;
        std::optional<int> face;
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic_[axis] == 0 || path[axis] == 0) continue;
            const double to_face = max(((path[axis] > 0 ? periodic_[axis] : 0) - from[axis]) / path[axis], 0.0);
            if (to_face < piece) piece = to_face, face = axis;
        }
        Vec3d to = from + path * piece;
        if (face) to[*face] = path[*face] > 0 ? periodic_[*face] : 0;
        if (const auto touch =
                context_.colliders.sweep(from, to, ball.radius, mask_, Sensors::include, context_.environment))
            return min(done + touch->distance / length(path), nearly_all);
        if (!face) return 1;
        done += piece;
        from = to;
        from[*face] = periodic_[*face] - to[*face];
    }
    return done;
}

}  // namespace carom::engine
