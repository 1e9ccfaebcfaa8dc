#pragma once

#include "collision/src/bvh16.hpp"

// What every search of a tree shares: a cast in float, and the test that spares most triangles their exact sweep.
namespace carom {

/// A cast in a tree's frame, with its radius grown by the tree's margin.
struct Probe {
    static constexpr float never = 2;  ///< A share beyond the end of every move.

    Vec3f from, move;
    float radius;

    [[nodiscard]] CAROM_HOST_DEVICE static Probe of(const TreeFrame& frame, const Cast& given) {
        const Vec3d start = frame.to_tree(given.from);
        const Vec3d stride = given.move * frame.scale;
        return {cast<float>(start), cast<float>(stride),
                float(given.radius * frame.scale * (1 + TreeFrame::margin) +
                      TreeFrame::margin * (1 + max_norm(start) + max_norm(stride)))};
    }

    /// Whether its radius is hardly more than the margin.
    [[nodiscard]] static constexpr bool thin(float radius) { return radius < 16 * TreeFrame::margin; }
};

/// A share of its move before which a probe does not touch a triangle, or a register's worth of them.
/// `prism` gives a vector's part `along` each of the four planes of `Prisms`, and a point's `height` above them.
/// Its `fuse` is a b + c, and its `first_root` is no later than a `Quadratic`'s, each as is quickest for its `Real`.
template <bool thin, typename Prism, typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real earliest_touch(const Prism& prism, const Vec3<Real>& from,
                                                           const Vec3<Real>& move, Real radius) {
    const Real start = prism.height(0, from), climb = prism.along(0, move);
    const Real per_climb = 1.0F / select(abs(climb) > 1e-20F, climb, Real(1e-20F));
    const Real level = -start * per_climb, spread = radius * abs(per_climb);
    const Real entry = max(level - spread, Real(0.0F)), exit = min(level + spread, Real(1.0F));
    const Vec3<Real> at{Prism::fuse(move.x, entry, from.x), Prism::fuse(move.y, entry, from.y),
                        Prism::fuse(move.z, entry, from.z)};
    if constexpr (thin) {
        // It is seldom near the plane for long, so where it gets there rules out nearly as much as its path would.
        const Real beyond = max(max(prism.height(1, at), prism.height(2, at)), prism.height(3, at));
        const Real reach = Prism::fuse(exit - entry, abs(move.x) + abs(move.y) + abs(move.z), radius);
        return select(max(entry - exit, beyond - reach) <= 0.0F, entry, Real(Probe::never));
    } else {
        // A triangle is the overlap of three half-planes, so it is touched no sooner than the last of them.
        const Real height = Prism::fuse(climb, entry, start);
        Real wait(0.0F);
        for (int side = 1; side < 4; ++side) {
            // The `distance_equation` of the edge's line, seen end on.
            const Real beyond = prism.height(side, at), drift = prism.along(side, move);
            const Real a = Prism::fuse(drift, drift, square(climb)), b = Prism::fuse(beyond, drift, height * climb);
            const Real c = Prism::fuse(beyond, beyond, square(height) - square(radius));
            const Real swept = a * square(radius);
            const Real discriminant = swept - square(beyond * climb - height * drift);
            const Real root = Prism::first_root(b, c, discriminant);
            const Real reached = select((b < 0.0F) & (discriminant >= 0.0F), root, Real(Probe::never));
            // A ball that dwarfs the whole tree makes these overflow, and then they must cull nothing.
            wait = select((beyond > 0.0F) & (c > 0.0F) & (swept < 1e37F), max(wait, reached), wait);
        }
        return select(entry <= exit, entry + wait, Real(Probe::never));
    }
}

}  // namespace carom
