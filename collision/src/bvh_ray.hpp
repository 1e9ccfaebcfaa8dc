#pragma once

#include "collision/src/bvh16.hpp"

// What every search of a tree shares: a cast in float, and the test that spares most triangles their exact sweep.
namespace carom {

/// A cast in a tree's frame, with its radius grown by the tree's margin.
struct BvhRay {
    static constexpr float never = 2;  ///< A share beyond the end of every move.

    Vec3f from, move;
    float radius;

    [[nodiscard]] CAROM_HOST_DEVICE static BvhRay of(const BvhFrame& frame, const Cast& given) {
        const Vec3d start = frame.to_bvh(given.from);
        const Vec3d stride = given.move * frame.scale;
        return {cast<float>(start), cast<float>(stride),
                float(given.radius * frame.scale * (1 + BvhFrame::margin) +
                      BvhFrame::margin * (1 + max_norm(start) + max_norm(stride)))};
    }

    /// Whether its radius is hardly more than the margin.
    [[nodiscard]] static constexpr bool thin(float radius) { return radius < 16 * BvhFrame::margin; }
};

/// A share of its move before which a probe does not touch a triangle, or a register's worth of them.
/// `planes` gives a vector's part `along` each of the four planes of `TrianglePlanes`, and a point's `height` above
/// them. Its `fuse` is a b + c, and its `first_root` is no later than a `Quadratic`'s, each as is quickest for its
/// `Real`.
template <bool thin, typename Planes, typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real earliest_touch(const Planes& planes, const Vec3<Real>& from,
                                                           const Vec3<Real>& move, Real radius) {
    const Real start = planes.height(0, from), climb = planes.along(0, move);
    const Real per_climb = 1.0F / select(abs(climb) > 1e-20F, climb, Real(1e-20F));
    const Real level = -start * per_climb, spread = radius * abs(per_climb);
    const Real entry = max(level - spread, Real(0.0F)), exit = min(level + spread, Real(1.0F));
    const Vec3<Real> at{Planes::fuse(move.x, entry, from.x), Planes::fuse(move.y, entry, from.y),
                        Planes::fuse(move.z, entry, from.z)};
    if constexpr (thin) {
        // It is seldom near the plane for long, so where it gets there rules out nearly as much as its path would.
        const Real beyond = max(max(planes.height(1, at), planes.height(2, at)), planes.height(3, at));
        const Real reach = Planes::fuse(exit - entry, abs(move.x) + abs(move.y) + abs(move.z), radius);
        return select(max(entry - exit, beyond - reach) <= 0.0F, entry, Real(BvhRay::never));
    } else {
        // A triangle is the overlap of three half-planes, so it is touched no sooner than the last of them.
        const Real height = Planes::fuse(climb, entry, start);
        Real wait(0.0F);
        for (int side = 1; side < 4; ++side) {
            // The `distance_equation` of the edge's line, seen end on.
            const Real beyond = planes.height(side, at), drift = planes.along(side, move);
            const Real a = Planes::fuse(drift, drift, square(climb)), b = Planes::fuse(beyond, drift, height * climb);
            const Real c = Planes::fuse(beyond, beyond, square(height) - square(radius));
            const Real swept = a * square(radius);
            const Real discriminant = swept - square(beyond * climb - height * drift);
            const Real root = Planes::first_root(b, c, discriminant);
            const Real reached = select((b < 0.0F) & (discriminant >= 0.0F), root, Real(BvhRay::never));
            // A ball that dwarfs the whole tree makes these overflow, and then they must cull nothing.
            wait = select((beyond > 0.0F) & (c > 0.0F) & (swept < 1e37F), max(wait, reached), wait);
        }
        return select(entry <= exit, entry + wait, Real(BvhRay::never));
    }
}

}  // namespace carom
