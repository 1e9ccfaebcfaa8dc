#include "sim/src/spawn/free_space.hpp"

namespace carom::engine {

FreeSpace::FreeSpace(const SpawnContext& context, const Bounds& region, Mask mask, double largest)
    : environment_(context.environment),
      colliders_(context.colliders),
      periodic_(environment_.settings.periodic),
      mask_(mask),
      exclusive_(environment_.settings.particle_collisions && mask != 0 && largest > 0),
      existing_(region, periodic_, largest) {
    if (!environment_.settings.particle_collisions || (largest == 0 && !context.particles.has_balls())) return;
    for (const Particle& particle : context.particles.overlapping(region, periodic_, context.blocks)) {
        if ((particle.mask & mask) != 0 && particle.radius + largest > 0)
            existing_.add({particle.position, particle.radius});
    }
}

std::optional<Touch> FreeSpace::nearest_collider(const Vec3d& position, double within) const {
    std::optional<Touch> nearest;
    for_each_image(wrapped(position), Bounds{{}, periodic_}.grown(within), periodic_, [&](const Vec3d& image) {
        const auto touch = colliders_.nearest(image, within, mask_, environment_);
        if (touch && (!nearest || touch->distance < nearest->distance)) nearest = touch;
    });
    return nearest;
}

bool FreeSpace::clear_of_colliders(const Sphere& ball) const {
    if (ball.radius == 0) return !colliders_.solid_at(wrapped(ball.position), mask_, environment_);
    const auto touch = nearest_collider(ball.position, ball.radius);
    return !touch || touch->distance >= least_clearance(ball);
}

double FreeSpace::free_fraction(const Sphere& ball, const Vec3d& path) const {
    const double free = existing_.free_fraction(ball, path);
    // The colliders are swept from one periodic face to the next.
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
        if (const auto touch = colliders_.sweep(from, to, ball.radius, mask_, Sensors::include, environment_))
            return min(free, min(done + touch->distance / length(path), nearly_all));
        if (!face) return free;
        done += piece;
        from = to;
        from[*face] = periodic_[*face] - to[*face];
    }
    return min(free, done);
}

}  // namespace carom::engine
