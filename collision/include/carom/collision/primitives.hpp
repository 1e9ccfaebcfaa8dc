#pragma once

#include <array>
#include <span>
#include <vector>

#include "carom/math/bounds.hpp"
#include "carom/math/geometry.hpp"

// The few kinds of geometry that every collider is made of, as plain data.
namespace carom {

/// Solid where the signed distance is negative.
using Plane = HalfSpace<double>;

/// The points `origin + t * along` for t from `low` to `high`, either of which may be infinite.
template <typename Real>
struct EdgeOf {
    Vec3<Real> origin, along;
    Real low = 0, high = 1;
};

using Edge = EdgeOf<double>;

/// Solid within `radius` of its core. A sphere is a capsule whose core has no length.
struct Capsule {
    Edge core;
    double radius = 0;
};

/// Solid outside a sphere.
struct HollowSphere {
    Vec3d centre;
    double radius = 0;
};

/// A two-sided triangle. If it is degenerate, its normal is zero and only its edges count. The alignment halves the
/// number of memory reads that a GPU needs for one.
template <typename Real>
struct alignas(16) alignas(Real) TriangleOf {
    std::array<Vec3<Real>, 3> corners;
    Vec3<Real> normal;

    [[nodiscard]] constexpr EdgeOf<Real> edge(int from) const {
        return {corners[from], corners[from == 2 ? 0 : from + 1] - corners[from]};
    }
    /// Whether a point lies over or under the face.
    [[nodiscard]] constexpr auto covers(const Vec3<Real>& point) const {
        const auto& [a, b, c] = corners;
        return min(min(triple(normal, b - a, point - a), triple(normal, c - b, point - b)),
                   triple(normal, a - c, point - c)) > Real(0);
    }
};

using Triangle = TriangleOf<double>;

/// A two-sided segment, extruded without end along the unit vector `up`, which is at right angles to it.
struct Strip {
    Vec3d from, along, up;

    /// A normal that is as long as the segment.
    [[nodiscard]] constexpr Vec3d across() const { return cross(along, up); }
    /// Its near end (0) or its far end (1).
    [[nodiscard]] constexpr Edge edge(int end) const { return {from + along * double(end), up, -infinity, infinity}; }
    [[nodiscard]] constexpr bool covers(const Vec3d& point) const {
        const double reach = dot(point - from, along);
        return reach > 0 && reach < length_squared(along);
    }
};

/// A convex polyhedron, which may be unbounded. It is solid behind all of its planes.
struct Polytope {
    std::span<const Plane> planes;
    std::span<const Edge> edges;

    /// Whether a point lies over or under one face.
    [[nodiscard]] constexpr bool covers(const Plane& face, const Vec3d& point) const {
        const Vec3d surface_point = point - face.normal * signed_distance(face, point);
        for (const Plane& plane : planes) {
            if (&plane != &face && signed_distance(plane, surface_point) > 0) return false;
        }
        return true;
    }
};

[[nodiscard]] Triangle make_triangle(const Vec3d& a, const Vec3d& b, const Vec3d& c);

/// Drops each plane that a parallel one makes redundant, so that every face has one plane.
[[nodiscard]] std::vector<Plane> distinct_planes(std::span<const Plane> planes);

/// The edges of the solid behind all the planes, whose normals are of unit length.
[[nodiscard]] std::vector<Edge> edges_of(std::span<const Plane> planes);

[[nodiscard]] constexpr Bounds bounds_of(const Triangle& triangle) {
    const auto& [a, b, c] = triangle.corners;
    return {min(min(a, b), c), max(max(a, b), c)};
}

/// Infinite on every axis along which the edge has no end.
[[nodiscard]] Bounds bounds_of(const Edge& edge);

}  // namespace carom
