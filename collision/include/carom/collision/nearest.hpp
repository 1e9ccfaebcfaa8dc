#pragma once

#include "carom/collision/primitives.hpp"

// The point of each primitive's surface that is nearest to a given point. A point within `tolerance` of lying over a
// flat face gets the face's normal, and not that of its edge.
namespace carom {

struct Nearest {
    double distance = infinity;  ///< Negative inside a solid.
    Vec3d normal{};              ///< The direction in which the distance grows.
    double curvature = 0;        ///< How fast the normal turns as the given point moves sideways. Negative if concave.
    Vec3d axis{};                ///< A unit vector along which the normal does not turn. Zero if there is none.

    [[nodiscard]] constexpr Vec3d surface_point(const Vec3d& point) const { return point - normal * distance; }
};

[[nodiscard]] constexpr Nearest nearest(const Vec3d& point, const Plane& plane, double /*tolerance*/ = 0) {
    return {signed_distance(plane, point), plane.normal};
}

[[nodiscard]] CAROM_DEVICE_CALL inline Nearest nearest(const Vec3d& point, const Capsule& capsule,
                                                       double /*tolerance*/ = 0) {
    const auto& [origin, along, low, high] = capsule.core;
    const double level = fraction_along(point, origin, along);
    const Vec3d offset = point - origin - along * clamp(level, low, high);
    const double distance = length(offset);
    const Vec3d axis = level > low && level < high ? normalized(along) : Vec3d{};
    if (distance == 0) return {-capsule.radius, axis == Vec3d{} ? Vec3d{0, 1, 0} : perpendicular(axis)};
    return {distance - capsule.radius, offset / distance, 1 / distance, axis};
}

[[nodiscard]] CAROM_HOST_DEVICE inline Nearest nearest(const Vec3d& point, const HollowSphere& hollow,
                                                       double /*tolerance*/ = 0) {
    const Nearest outside = nearest(point, Capsule{{hollow.centre, {}}, hollow.radius});
    return {-outside.distance, -outside.normal, -outside.curvature};
}

/// The nearer of `best` and one of a face's edges. `side` is the face's normal toward the point.
[[nodiscard]] CAROM_DEVICE_CALL inline Nearest nearest_edge(const Vec3d& point, const Edge& edge, const Vec3d& side,
                                                            double tolerance, const Nearest& best) {
    const Nearest near = nearest(point, Capsule{edge, 0});
    if (!(near.distance < best.distance)) return best;
    const bool on_face = length(reject(near.normal, side)) * near.distance <= tolerance && dot(near.normal, side) > 0;
    return on_face ? Nearest{near.distance, side} : near;
}

template <int edges, typename Face>
[[nodiscard]] CAROM_HOST_DEVICE inline Nearest nearest_face(const Vec3d& point, const Face& face, const Vec3d& origin,
                                                            const Vec3d& normal, double tolerance) {
    const double height = dot(normal, point - origin);
    const Vec3d side = height >= 0 ? normal : -normal;
    if (face.covers(point)) return {abs(height), side};
    Nearest best;
    for (int edge = 0; edge < edges; ++edge) best = nearest_edge(point, face.edge(edge), side, tolerance, best);
    return best;
}

[[nodiscard]] CAROM_DEVICE_CALL inline Nearest nearest(const Vec3d& point, const Triangle& triangle,
                                                       double tolerance = 0) {
    return nearest_face<3>(point, triangle, triangle.corners[0], triangle.normal, tolerance);
}

[[nodiscard]] CAROM_DEVICE_CALL inline Nearest nearest(const Vec3d& point, const Strip& strip, double tolerance = 0) {
    return nearest_face<2>(point, strip, strip.from, normalized(strip.across()), tolerance);
}

[[nodiscard]] CAROM_DEVICE_CALL inline Nearest nearest(const Vec3d& point, const Polytope& polytope,
                                                       double tolerance = 0) {
    const Plane* face = polytope.planes.data();
    for (const Plane& plane : polytope.planes) {
        if (signed_distance(plane, point) > signed_distance(*face, point)) face = &plane;
    }
    if (signed_distance(*face, point) <= 0 || polytope.covers(*face, point)) return nearest(point, *face);
    Nearest best;
    for (const Edge& edge : polytope.edges) best = nearest_edge(point, edge, face->normal, tolerance, best);
    return best;
}

}  // namespace carom
