#pragma once

#include <optional>

#include "sim/src/colliders/queries.hpp"
#include "sim/src/spawn/grain.hpp"
#include "sim/src/spawn/spawn.hpp"

namespace carom::engine {

/// The least distance from a ball's centre to a wall. A ball placed to just touch may be a rounding error nearer.
[[nodiscard]] inline double least_clearance(const Sphere& ball) {
    return ball.radius * (1 - 1e-9) - max_norm(ball.position) * 1e-14;
}

/// Whether a ball in the periodic box is clear of a stage's colliders at a time.
[[nodiscard]] inline bool is_clear_of_colliders(const Stage& stage, double time, const Sphere& ball, Mask mask) {
    // A point on a surface may be a rounding error behind it.
    const double least = ball.radius > 0 ? least_clearance(ball) : -stage.skin(ball.position);
    const auto nearest = nearest_surface(stage, ball.position, time, least, in_layers(stage, mask));
    return !nearest || nearest->distance >= least;
}

/// The space that a world leaves free for new particles in one region. It takes periodic images into account.
class FreeSpace {
public:
    /// The new particles have this mask, lie wholly in `region`, and have bounding radii up to `largest`.
    FreeSpace(const SpawnContext& context, const Bounds& region, Mask mask, double largest)
        : context_(context), mask_(mask), existing_(region, periodic_, largest) {
        exclusive_ = environment_.settings.particle_collisions && mask != 0 && largest > 0;
        if (!environment_.settings.particle_collisions || (largest == 0 && !context.particles.has_balls())) return;
        for (const Particle& particle : context.particles.overlapping(region, periodic_, context.blocks)) {
            if ((particle.mask & mask) != 0 && particle.radius + largest > 0)
                grain_of(particle, context.particles).add_to(existing_);
        }
    }

    /// Whether the new particles must keep clear of each other.
    [[nodiscard]] bool exclusive() const { return exclusive_; }
    /// The spheres of the particles already there that the new ones can hit.
    [[nodiscard]] const IncrementalGrid& existing() const { return existing_; }
    /// The image of a position that lies in the periodic box.
    [[nodiscard]] Vec3d wrapped(const Vec3d& position) const { return image_near(position, periodic_ / 2, periodic_); }

    [[nodiscard]] std::optional<Touch> nearest_collider(const Vec3d& position, double within) const {
        return context_.colliders.nearest(position, within, mask_, environment_);
    }

    [[nodiscard]] bool clear_of_colliders(const Sphere& ball) const {
        const Stage& stage = context_.colliders.now(environment_);
        return is_clear_of_colliders(stage, 0, {wrapped(ball.position), ball.radius}, mask_);
    }

    /// With the radii of a clump's spheres multiplied by `shrink`. No surface may pass between them either, or a clump
    /// could straddle a thin wall.
    [[nodiscard]] bool clear_of_colliders(const Grain& grain, double shrink = 1) const {
        if (clear_of_colliders(grain.bounding_sphere())) return true;
        if (grain.shape == nullptr) return false;
        std::optional<Sphere> last;
        return grain.all_spheres([&](Sphere sphere) {
            sphere.radius *= shrink;
            if (!clear_of_colliders(sphere)) return false;
            const auto [from, its_radius] = std::exchange(last, sphere).value_or(sphere);
            return length(sphere.position - from) < sphere.radius + its_radius ||
                   !context_.colliders.sweep(from, sphere.position, 0, mask_, Sensors::ignore, environment_);
        });
    }

    [[nodiscard]] bool holds(const Sphere& ball) const { return !existing_.overlaps(ball) && clear_of_colliders(ball); }

    /// The fraction of `path` that a ball can travel before it meets a collider, a sensor or an existing particle.
    [[nodiscard]] double free_fraction(const Sphere& ball, const Vec3d& path) const {
        constexpr double most_laps = 16;
        double swept = 1;
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic_[axis] > 0 && path[axis] != 0)
                swept = min(swept, most_laps * periodic_[axis] / abs(path[axis]));
        }
        constexpr double nearly_all = 1 - 0x1p-53;  // A path that ends on a sensor has crossed it, and so is not free.
        const auto touch = context_.colliders.sweep(ball.position, ball.position + path * swept, ball.radius, mask_,
                                                    Sensors::include, environment_);
        return min(existing_.free_fraction(ball, path),
                   touch ? min(touch->distance / length(path), nearly_all) : swept);
    }

    /// The same for a grain that does not turn on the way.
    [[nodiscard]] double free_fraction(const Grain& grain, const Vec3d& path) const {
        double free = 1;
        grain.for_each_sphere([&](const Sphere& sphere) { free = min(free, free_fraction(sphere, path)); });
        return free;
    }

private:
    const SpawnContext& context_;
    const Environment& environment_ = context_.environment;
    Vec3d periodic_ = environment_.settings.periodic;
    Mask mask_;
    bool exclusive_;
    IncrementalGrid existing_;
};

}  // namespace carom::engine
