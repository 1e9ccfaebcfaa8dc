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

/// How near to a wall a ball's centre may be. One that was typed as just touching may be a rounding error nearer.
[[nodiscard]] inline double least_clearance(const IncrementalGrid::Ball& ball) {
    return ball.radius * (1 - 1e-9) - max_norm(ball.position) * 1e-14;
}

/// The space that a world leaves free for new particles in one region, seen through its periodic faces too.
class FreeSpace {
public:
    /// The new particles have this mask, lie wholly in `region`, and have radii up to `largest`.
    FreeSpace(const SpawnContext& context, const Bounds& region, Mask mask, double largest);

    /// Whether the new particles must keep clear of each other.
    [[nodiscard]] bool exclusive() const { return exclusive_; }
    /// The particles already there that the new ones can hit.
    [[nodiscard]] const IncrementalGrid& existing() const { return existing_; }
    /// The same place, in the periodic box.
    [[nodiscard]] Vec3d wrapped(const Vec3d& position) const { return image_near(position, periodic_ / 2, periodic_); }

    [[nodiscard]] std::optional<Touch> nearest_collider(const Vec3d& position, double within) const;
    [[nodiscard]] bool clear_of_colliders(const IncrementalGrid::Ball& ball) const;
    [[nodiscard]] bool holds(const IncrementalGrid::Ball& ball) const {
        return !existing_.overlaps(ball) && clear_of_colliders(ball);
    }

    /// The share of `path` that a ball can travel before it meets a collider, a sensor or a resident.
    [[nodiscard]] double free_fraction(const IncrementalGrid::Ball& ball, const Vec3d& path) const;

private:
    [[nodiscard]] double fraction_before_collider(const IncrementalGrid::Ball& ball, const Vec3d& path) const;

    const SpawnContext& context_;
    Vec3d periodic_;
    Mask mask_;
    bool exclusive_;
    IncrementalGrid existing_;
};

}  // namespace carom::engine
