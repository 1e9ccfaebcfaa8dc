#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "carom/math/quaternion.hpp"

namespace carom {

/// From 0 to pi. Unlike the arc cosine of the dot product, it keeps its digits for nearly parallel vectors.
template <std::floating_point Real>
[[nodiscard]] inline Real angle_between(const Vec3<Real>& a, const Vec3<Real>& b) {
    return Real(portable::atan2(length(cross(a, b)), dot(a, b)));
}

template <std::floating_point Real>
[[nodiscard]] inline Vec3<Real> rotate_about(const Vec3<Real>& v, const Vec3<Real>& axis, double radians) {
    return rotate(from_axis_angle(axis, radians), v);
}

template <typename Real>
[[nodiscard]] constexpr Real ball_volume(Real radius) {
    return Real(4 * pi / 3) * radius * radius * radius;
}

// Lines. A direction may have any length. If it is zero, the line is just its origin.

/// The t for which `origin + t * direction` is nearest to `point`.
template <typename Real>
[[nodiscard]] constexpr Real fraction_along(const Vec3<Real>& point, const Vec3<Real>& origin,
                                            const Vec3<Real>& direction) {
    const Real span = length_squared(direction);
    return dot(point - origin, direction) / select(span > Real(0), span, Real(1));
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> project_on_line(const Vec3<Real>& point, const Vec3<Real>& origin,
                                                   const Vec3<Real>& direction) {
    return origin + direction * fraction_along(point, origin, direction);
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> project_on_ray(const Vec3<Real>& point, const Vec3<Real>& origin,
                                                  const Vec3<Real>& direction) {
    return origin + direction * max(fraction_along(point, origin, direction), Real(0));
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> project_on_segment(const Vec3<Real>& point, const Vec3<Real>& from,
                                                      const Vec3<Real>& to) {
    return lerp(from, to, clamp(fraction_along(point, from, to - from), Real(0), Real(1)));
}

// Planes.

/// The points p with normal.p <= offset. The normal has unit length.
template <typename Real>
struct HalfSpace {
    Vec3<Real> normal{};
    Real offset{};

    bool operator==(const HalfSpace&) const = default;
};

/// Negative inside.
template <typename Real>
[[nodiscard]] constexpr Real signed_distance(const HalfSpace<Real>& plane, const Vec3<Real>& point) {
    return dot(plane.normal, point) - plane.offset;
}

/// Whether a convex polyhedron holds the point, inside or on its surface.
template <std::floating_point Real>
[[nodiscard]] constexpr bool contains(std::type_identity_t<std::span<const HalfSpace<Real>>> planes,
                                      const Vec3<Real>& point) {
    return std::all_of(planes.begin(), planes.end(),
                       [&](const HalfSpace<Real>& plane) { return signed_distance(plane, point) <= 0; });
}

// Triangles, with corners a, b and c.

/// Of unit length, toward the side from which the corners run counter-clockwise. The triangle must have an area.
template <typename Real>
[[nodiscard]] inline Vec3<Real> triangle_normal(const Vec3<Real>& a, const Vec3<Real>& b, const Vec3<Real>& c) {
    return normalized(cross(b - a, c - a));
}

template <typename Real>
[[nodiscard]] inline Real triangle_area(const Vec3<Real>& a, const Vec3<Real>& b, const Vec3<Real>& c) {
    return length(cross(b - a, c - a)) * Real(0.5);
}

/// The barycentric coordinates of the point's projection on the triangle's plane. The triangle must have an area.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> barycentric(const Vec3<Real>& point, const Vec3<Real>& a, const Vec3<Real>& b,
                                               const Vec3<Real>& c) {
    const Vec3<Real> normal = cross(b - a, c - a);
    const Vec3<Real> areas{triple(normal, c - b, point - b), triple(normal, a - c, point - c),
                           triple(normal, b - a, point - a)};
    return areas / length_squared(normal);
}

/// Whether the point's projection on the triangle's plane lies in the triangle or on its edge.
template <typename Real>
[[nodiscard]] constexpr auto inside_triangle(const Vec3<Real>& point, const Vec3<Real>& a, const Vec3<Real>& b,
                                             const Vec3<Real>& c) {
    const Vec3<Real> weights = barycentric(point, a, b, c);
    return weights.x >= Real(0) && weights.y >= Real(0) && weights.z >= Real(0);
}

// Tetrahedra, with corners a, b, c and d.

/// Positive if d lies on the side that the triangle a, b, c faces.
template <typename Real>
[[nodiscard]] constexpr Real tetrahedron_volume(const Vec3<Real>& a, const Vec3<Real>& b, const Vec3<Real>& c,
                                                const Vec3<Real>& d) {
    return triple(b - a, c - a, d - a) / Real(6);
}

/// The barycentric coordinates of the point. The tetrahedron must have a volume.
template <typename Real>
[[nodiscard]] constexpr std::array<Real, 4> barycentric(const Vec3<Real>& point, const Vec3<Real>& a,
                                                        const Vec3<Real>& b, const Vec3<Real>& c, const Vec3<Real>& d) {
    const Real whole = tetrahedron_volume(a, b, c, d);
    return {tetrahedron_volume(point, b, c, d) / whole, tetrahedron_volume(a, point, c, d) / whole,
            tetrahedron_volume(a, b, point, d) / whole, tetrahedron_volume(a, b, c, point) / whole};
}

}  // namespace carom
