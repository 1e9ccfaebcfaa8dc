#pragma once

#include <optional>

#include "collision/src/incremental_grid.hpp"
#include "sim/src/colliders/collider_set.hpp"
#include "sim/src/particles/particle_set.hpp"

namespace carom::engine {

/// The parts of a world that fills and emitters need.
struct SpawnContext {
    const Environment& environment;
    const ColliderSet& colliders;
    ParticleSet& particles;
    std::span<const Bounds> blocks{};  ///< See `ParticleSet::overlapping`.
};

/// The least distance from a ball's centre to a wall. A ball placed to just touch may be a rounding error nearer.
[[nodiscard]] inline double least_clearance(const Sphere& ball) {
    return ball.radius * (1 - 1e-9) - max_norm(ball.position) * 1e-14;
}

/// The space that a world leaves free for new particles in one region. It takes periodic images into account.
class FreeSpace {
public:
    /// The new particles have this mask, lie wholly in `region`, and have radii up to `largest`.
    FreeSpace(const SpawnContext& context, const Bounds& region, Mask mask, double largest);

    /// Whether the new particles must keep clear of each other.
    [[nodiscard]] bool exclusive() const { return exclusive_; }
    /// The particles already there that the new ones can hit.
    [[nodiscard]] const IncrementalGrid& existing() const { return existing_; }
    /// The image of a position that lies in the periodic box.
    [[nodiscard]] Vec3d wrapped(const Vec3d& position) const { return image_near(position, periodic_ / 2, periodic_); }

    [[nodiscard]] std::optional<Touch> nearest_collider(const Vec3d& position, double within) const;
    [[nodiscard]] bool clear_of_colliders(const Sphere& ball) const;
    [[nodiscard]] bool holds(const Sphere& ball) const { return !existing_.overlaps(ball) && clear_of_colliders(ball); }

    /// The fraction of `path` that a ball can travel before it meets a collider, a sensor or an existing particle.
    [[nodiscard]] double free_fraction(const Sphere& ball, const Vec3d& path) const;

private:
    const Environment& environment_;
    const ColliderSet& colliders_;
    Vec3d periodic_;
    Mask mask_;
    bool exclusive_;
    IncrementalGrid existing_;
};

}  // namespace carom::engine
