#include "carom/collision/primitives.hpp"

#include <algorithm>
#include <optional>

#include "carom/math/determinant.hpp"

namespace carom {
namespace {

// Directions closer than this many radians differ only by the rounding of a rotation.
constexpr double parallel = 0x1p-44;

/// The part of two planes' common line that lies behind all the other planes.
std::optional<Edge> shared_edge(const Plane& a, const Plane& b, std::span<const Plane> planes) {
    const Vec3d direction = cross(a.normal, b.normal);
    if (length(direction) < parallel) return std::nullopt;
    const Vec3d along = normalized(direction);
    const std::optional<Vec3d> origin = solve(a.normal, b.normal, along, {a.offset, b.offset, 0});
    if (!origin) return std::nullopt;

    Edge edge{*origin, along, -infinity, infinity};
    for (const Plane& plane : planes) {
        const double height = signed_distance(plane, *origin);
        const double rate = dot(plane.normal, along);
        if (&plane == &a || &plane == &b) continue;
        if (abs(rate) >= parallel) {
            if (rate > 0) edge.high = min(edge.high, -height / rate);
            if (rate < 0) edge.low = max(edge.low, -height / rate);
        } else if (height > parallel * max_norm(*origin)) {
            return std::nullopt;
        }
    }
    return edge.low <= edge.high ? std::optional(edge) : std::nullopt;
}

}  // namespace

Triangle make_triangle(const Vec3d& a, const Vec3d& b, const Vec3d& c) {
    Triangle triangle{{a, b, c}, {}};
    int longest = 0;
    for (const int side : {1, 2}) {
        if (length_squared(triangle.edge(side).along) > length_squared(triangle.edge(longest).along)) longest = side;
    }
    // A thin triangle's edges are nearly parallel, so rounding tilts their cross product, and its plane would miss the
    // far corners by enough to leak. The height is at right angles to the base, so their cross product is accurate.
    const Edge base = triangle.edge(longest);
    const Vec3d tip = triangle.corners[(longest + 2) % 3];
    const Vec3d height = tip - base.origin - base.along * fraction_along(tip, base.origin, base.along);
    if (length_squared(height) > square(0x1p-48) * length_squared(base.along)) {
        triangle.normal = normalized(cross(normalized(base.along), normalized(height)));
    }
    return triangle;
}

std::vector<Plane> distinct_planes(std::span<const Plane> planes) {
    std::vector<Plane> kept;
    for (const Plane& plane : planes) {
        const auto twin = std::ranges::find_if(
            kept, [&](const Plane& other) { return max_norm(other.normal - plane.normal) < parallel; });
        if (twin == kept.end()) {
            kept.push_back(plane);
        } else {
            twin->offset = min(twin->offset, plane.offset);
        }
    }
    return kept;
}

std::vector<Edge> edges_of(std::span<const Plane> planes) {
    std::vector<Edge> edges;
    for (std::size_t a = 0; a < planes.size(); ++a) {
        for (std::size_t b = 0; b < a; ++b) {
            if (const std::optional<Edge> edge = shared_edge(planes[a], planes[b], planes)) edges.push_back(*edge);
        }
    }
    return edges;
}

Bounds bounds_of(const Edge& edge) {
    Bounds bounds;
    for (const double fraction : {edge.low, edge.high}) {
        Vec3d end = edge.origin;
        for (const int axis : {0, 1, 2}) {
            if (edge.along[axis] != 0) end[axis] += edge.along[axis] * fraction;
        }
        bounds.include(end);
    }
    return bounds;
}

}  // namespace carom
