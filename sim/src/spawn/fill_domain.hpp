#pragma once

#include <optional>

#include "carom/sim/fill.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/spawn/free_space.hpp"

namespace carom::engine {

/// Where the balls of one fill may lie: in its box, inside its container, and clear of colliders and other particles.
class FillDomain {
public:
    /// Throws `Error` if the container is not a closed surface, or lies outside the box.
    FillDomain(const SpawnContext& context, const Fill& request, double largest);

    [[nodiscard]] const FreeSpace& space() const { return space_; }
    /// An empty grid over the domain, for its balls with their radii multiplied by `scale`.
    [[nodiscard]] IncrementalGrid make_grid(double scale = 1) const { return {region_, periodic_, largest_ * scale}; }
    [[nodiscard]] const Bounds& region() const { return region_; }
    [[nodiscard]] const Vec3d& periodic() const { return periodic_; }

    /// Where the centre of a ball may lie. On an axis where the box is thinner than the ball, that is the box's middle.
    [[nodiscard]] Bounds centres(double radius) const;
    [[nodiscard]] bool holds(const Sphere& ball) const { return space_.holds(ball) && enclosed(ball); }
    /// A place for a ball, drawn uniformly from the domain. None if a long search finds none.
    [[nodiscard]] std::optional<Vec3d> draw(double radius, Random& random) const;

    /// Where a ball that is clear of the walls ends up if it is pushed by `push`. It slides along walls, never through.
    /// `slack` starts at 0 and is updated: it is a distance known to be free, which saves most of the queries.
    [[nodiscard]] Vec3d slide(const Sphere& ball, const Vec3d& push, float& slack) const;

private:
    /// The collider named by `Fill::inside`, in a set of its own so that queries find it whatever its response or mask.
    struct Container {
        Environment environment{{}, Workers(1)};
        ColliderSet collider{};
        Bounds bounds{};

        [[nodiscard]] std::optional<Touch> nearest(const Vec3d& point, double within) const {
            return collider.nearest(point, within, all_layers, environment);
        }
        /// Whether a ray crosses it an odd number of times, and so starts inside it.
        [[nodiscard]] bool crosses_odd_times(Vec3d from, const Vec3d& direction) const;
    };

    [[nodiscard]] static std::optional<Container> make_container(const SpawnContext& context,
                                                                 std::optional<ColliderId> id);
    [[nodiscard]] Bounds clipped_box(Bounds box) const;
    [[nodiscard]] bool wraps(int axis) const { return periodic_[axis] > 0 && box_.size()[axis] >= periodic_[axis]; }
    [[nodiscard]] bool enclosed(const Sphere& ball) const;
    [[nodiscard]] std::optional<Touch> nearest_wall(const Vec3d& position, double within) const;
    [[nodiscard]] Vec3d keep_in_box(const Vec3d& position, double radius) const;

    Vec3d periodic_;
    double largest_;
    std::optional<Container> container_;
    Bounds box_;
    Bounds region_;  ///< The box, widened where it is thinner than the largest ball.
    FreeSpace space_;
};

/// Pushes balls apart, within the domain, until none overlaps another. Returns false if they jam first.
[[nodiscard]] bool separate(std::span<Sphere> balls, const FillDomain& domain, std::uint64_t seed,
                            const Workers& workers);

}  // namespace carom::engine
