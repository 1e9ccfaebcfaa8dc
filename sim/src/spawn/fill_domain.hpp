#pragma once

#include <optional>

#include "carom/sim/fill.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/spawn/free_space.hpp"

namespace carom::engine {

/// Where the balls of one fill may lie: in its box, in the mesh that confines it, and clear of what the world holds.
class FillDomain {
public:
    /// Throws `Error` if the confining collider is not a closed surface, or lies outside the box.
    FillDomain(const SpawnContext& context, const Fill& request, double largest);

    [[nodiscard]] const FreeSpace& space() const { return space_; }
    /// A crowd with no balls yet, that suits the site.
    [[nodiscard]] IncrementalGrid make_grid() const { return {region_, periodic_, largest_}; }
    [[nodiscard]] const Bounds& region() const { return region_; }
    [[nodiscard]] const Vec3d& periodic() const { return periodic_; }
    [[nodiscard]] double largest() const { return largest_; }

    /// Where the box lets the centre of a ball be. If it is thinner than the ball, that is its middle plane.
    [[nodiscard]] Bounds centres(double radius) const;
    [[nodiscard]] bool holds(const IncrementalGrid::Ball& ball) const { return space_.holds(ball) && enclosed(ball); }
    /// A place for a ball, drawn evenly from all that the site holds. None if a long search finds none.
    [[nodiscard]] std::optional<Vec3d> draw(double radius, Random& random) const;

    /// Where a ball that is clear of the walls ends up if pushed by `push`, sliding along them but never through.
    /// `slack` is a distance that it is known to be able to travel freely, which saves most queries; it starts at 0.
    [[nodiscard]] Vec3d slide(const IncrementalGrid::Ball& ball, const Vec3d& push, float& slack) const;

private:
    /// The confining collider alone where queries find it whatever its response or mask.
    struct Shell {
        Environment environment{{}, Workers(1)};
        ColliderSet collider{};
        Bounds bounds{};

        [[nodiscard]] std::optional<Touch> nearest(const Vec3d& point, double within) const {
            return collider.nearest(point, within, all_layers, environment);
        }
        /// Whether a ray crosses it an odd number of times.
        [[nodiscard]] bool crosses_oddly(Vec3d from, const Vec3d& heading) const;
    };

    [[nodiscard]] static std::optional<Shell> make_shell(const SpawnContext& context, std::optional<ColliderId> id);
    [[nodiscard]] Bounds shared_box(Bounds box) const;
    [[nodiscard]] bool wraps(int axis) const { return periodic_[axis] > 0 && box_.size()[axis] >= periodic_[axis]; }
    [[nodiscard]] bool enclosed(const IncrementalGrid::Ball& ball) const;
    [[nodiscard]] std::optional<Touch> nearest_wall(const Vec3d& position, double within) const;
    [[nodiscard]] Vec3d keep_in_box(const Vec3d& position, double radius) const;

    Vec3d periodic_;
    double largest_;
    std::optional<Shell> shell_;
    Bounds box_;
    Bounds region_;  ///< The box, widened where it is thinner than the largest ball.
    FreeSpace space_;
};

}  // namespace carom::engine
