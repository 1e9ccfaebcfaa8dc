#pragma once

#include "carom/collision/nearest.hpp"
#include "carom/collision/sweep.hpp"

// Where a point that goes from `from` to `to` crosses each primitive's surface. Each function calls `found(hit)` with
// the outward normal. The side of an end point depends on that point alone, so a path of many chords counts every
// crossing exactly once.
namespace carom {

/// For a convex solid: a plane, a capsule or a polytope.
template <typename Solid, typename Found>
CAROM_DEVICE_CALL inline void crossings(const Vec3d& from, const Vec3d& to, const Solid& solid, const Found& found) {
    const Nearest start = nearest(from, solid);
    const Nearest end = nearest(to, solid);
    const bool starts_inside = start.distance < 0;
    const bool ends_inside = end.distance < 0;
    Hit entry = starts_inside ? Hit{} : sweep(Cast{from, to - from}, solid);
    Hit exit = ends_inside ? Hit{} : sweep(Cast{to, from - to}, solid);

    // Rounding can hide a crossing at the very end of a sweep.
    if (!starts_inside && ends_inside && !entry.found()) entry = {1, end.normal};
    if (starts_inside && !ends_inside && !exit.found()) exit = {1, start.normal};
    const bool through = entry.found() && exit.found();
    if (!starts_inside && (ends_inside || through)) found(entry);
    if (!ends_inside && (starts_inside || through)) found(Hit{1 - exit.fraction, exit.normal});
}

/// Whether a line passes on the left of the edge from `a` to `b`. The two faces that share an edge get opposite
/// answers, even for a line that meets the edge: such a tie is broken by symbolic perturbation.
[[nodiscard]] constexpr bool passes_left(const Vec3d& from, const Vec3d& move, const Vec3d& a, const Vec3d& b) {
    const double volume = triple(move, a - from, b - from);
    if (volume != 0) return volume > 0;
    const Vec3d shift = cross(move, b - a);
    return (shift.x != 0 ? shift.x : shift.y != 0 ? shift.y : shift.z) > 0;
}

/// The fraction of the way at which a plane is crossed, or infinity if it is not.
[[nodiscard]] constexpr double plane_crossing(const Vec3d& from, const Vec3d& to, const Vec3d& origin,
                                              const Vec3d& normal) {
    const double start = dot(normal, from - origin);
    const double end = dot(normal, to - origin);
    return (start < 0) != (end < 0) ? start / (start - end) : infinity;
}

template <typename Found>
CAROM_DEVICE_CALL inline void crossings(const Vec3d& from, const Vec3d& to, const Triangle& triangle,
                                        const Found& found) {
    const auto& [a, b, c] = triangle.corners;
    const double fraction = plane_crossing(from, to, a, triangle.normal);
    if (fraction > 1) return;
    const bool left = passes_left(from, to - from, a, b);
    if (left == passes_left(from, to - from, b, c) && left == passes_left(from, to - from, c, a)) {
        found(Hit{fraction, triangle.normal});
    }
}

template <typename Found>
CAROM_DEVICE_CALL inline void crossings(const Vec3d& from, const Vec3d& to, const Strip& strip, const Found& found) {
    const double fraction = plane_crossing(from, to, strip.from, strip.across());
    const auto left_of = [&](const Edge& end) {
        return passes_left(from, to - from, end.origin, end.origin + end.along);
    };
    if (fraction <= 1 && left_of(strip.edge(0)) != left_of(strip.edge(1)))
        found(Hit{fraction, normalized(strip.across())});
}

}  // namespace carom
