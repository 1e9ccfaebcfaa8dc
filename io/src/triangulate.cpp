#include "carom/io/triangulate.hpp"

#include <algorithm>

#include "carom/math/geometry.hpp"
#include "carom/math/trig.hpp"

namespace carom {
namespace {

using Side = HalfSpace<double>;
using Polygon = std::vector<Vec3d>;

Side side_of(const Vec3d& normal, double offset) { return {normalized(normal), offset / length(normal)}; }

std::vector<Side> sides_of(const Bounds& box) {
    return {{{1, 0, 0}, box.high.x},  {{0, 1, 0}, box.high.y},  {{0, 0, 1}, box.high.z},
            {{-1, 0, 0}, -box.low.x}, {{0, -1, 0}, -box.low.y}, {{0, 0, -1}, -box.low.z}};
}

std::vector<Side> sides_of(const shape::Convex& convex) {
    std::vector<Side> sides;
    sides.reserve(convex.planes.size());
    for (const auto& [x, y, z, offset] : convex.planes) sides.push_back(side_of({x, y, z}, offset));
    return sides;
}

/// Sutherland and Hodgman's clipping. What lies within `slack` of the plane is kept.
Polygon clipped(const Polygon& polygon, const Side& side, double slack) {
    Polygon kept;
    for (std::size_t index = 0; index < polygon.size(); ++index) {
        const Vec3d &from = polygon[index], &to = polygon[(index + 1) % polygon.size()];
        const double before = signed_distance(side, from), after = signed_distance(side, to);
        if (before <= slack) kept.push_back(from);
        if (min(before, after) < -slack && max(before, after) > slack) {
            kept.push_back(lerp(from, to, before / (before - after)));
        }
    }
    return kept;
}

/// Adds a convex polygon. A corner within `slack` of an existing vertex reuses it, so that neighbouring faces share
/// edges.
void add_face(Mesh& mesh, const Polygon& polygon, double slack = 0) {
    std::vector<std::uint32_t> corners;
    for (const Vec3d& corner : polygon) {
        const auto known = std::ranges::find_if(
            mesh.vertices, [&](const Vec3d& vertex) { return max_norm(vertex - corner) <= slack; });
        corners.push_back(std::uint32_t(known - mesh.vertices.begin()));
        if (known == mesh.vertices.end()) mesh.vertices.push_back(corner);
    }
    for (std::size_t last = 2; last < corners.size(); ++last)
        mesh.triangles.push_back({corners[0], corners[last - 1], corners[last]});
}

/// The faces of the intersection of the half-spaces, clipped to a box.
Mesh faces_within(const std::vector<Side>& sides, const Bounds& box) {
    const double reach = length(box.size());
    Mesh mesh;
    for (const Side& side : sides) {
        const Vec3d foot = box.centre() - side.normal * signed_distance(side, box.centre());
        const Vec3d u = perpendicular(side.normal) * reach, v = cross(side.normal, u);
        Polygon face{foot - u - v, foot + u - v, foot + u + v, foot - u + v};
        for (const auto& limits : {sides, sides_of(box)}) {
            for (const Side& limit : limits) face = clipped(face, limit, 1e-12 * reach);
        }
        add_face(mesh, face, 1e-12 * reach);
    }
    return mesh;
}

/// A distance far beyond every corner of a bounded shape, unless that is as thin as a needle.
double horizon(const std::vector<Side>& sides) {
    double farthest = 0;
    for (const Side& side : sides) farthest = max(farthest, abs(side.offset));
    return 1e4 * (farthest > 0 ? farthest : 1);
}

Mesh whole_faces(const std::vector<Side>& sides) { return faces_within(sides, Bounds{{}, {}}.grown(horizon(sides))); }

/// Two half spheres and the tube between them.
Mesh capsule_mesh(const shape::Capsule& capsule, std::uint32_t around) {
    const Vec3d axis = capsule.from == capsule.to ? Vec3d{0, 1, 0} : normalized(capsule.to - capsule.from);
    const Vec3d u = perpendicular(axis), v = cross(axis, u);
    const std::uint32_t quarter = around / 4;

    Mesh mesh;
    const auto add_ring = [&](const Vec3d& centre, double latitude) {
        const auto [height, width] = portable::sin_cos_degrees(latitude);
        const auto first = std::uint32_t(mesh.vertices.size());
        for (std::uint32_t step = 0; step < around; ++step) {
            const auto [sine, cosine] = portable::sin_cos_degrees(360.0 * step / around);
            mesh.vertices.push_back(centre + ((u * cosine + v * sine) * width + axis * height) * capsule.radius);
            if (first == 0) continue;
            const std::uint32_t here = first + step, next = first + (step + 1) % around;
            mesh.triangles.push_back({here - around, next - around, next});
            mesh.triangles.push_back({here - around, next, here});
        }
    };
    for (std::uint32_t ring = 0; ring < quarter; ++ring) add_ring(capsule.from, 90.0 * ring / quarter - 90);
    if (capsule.from != capsule.to) add_ring(capsule.from, 0);
    for (std::uint32_t ring = 0; ring <= quarter; ++ring) add_ring(capsule.to, 90.0 * ring / quarter);
    return mesh;
}

Mesh polygon_mesh(const Polygon& polygon) {
    Mesh mesh;
    add_face(mesh, polygon);
    return mesh;
}

struct Triangulator {
    Bounds view_bounds;

    Mesh operator()(const shape::Group& /*group*/) const { return {}; }
    Mesh operator()(const shape::Plane& plane) const { return faces_within({side_of(plane.normal, 0)}, view_bounds); }
    Mesh operator()(const shape::Sphere& sphere) const { return capsule_mesh({{}, {}, sphere.radius}, 64); }
    Mesh operator()(const shape::Capsule& capsule) const { return capsule_mesh(capsule, 20); }
    Mesh operator()(const shape::Box& box) const {
        const Bounds inside{box.size * -0.5, box.size * 0.5};
        return faces_within(sides_of(inside), inside);
    }
    Mesh operator()(const shape::Convex& convex) const {
        return is_endless(convex) ? faces_within(sides_of(convex), view_bounds) : whole_faces(sides_of(convex));
    }
    Mesh operator()(const shape::Triangle& triangle) const {
        return polygon_mesh({triangle.vertices.begin(), triangle.vertices.end()});
    }
    Mesh operator()(const shape::Wall& wall) const {
        const auto at = [](const std::array<double, 2>& end, double y) { return Vec3d{end[0], y, end[1]}; };
        return polygon_mesh({at(wall.from, view_bounds.low.y), at(wall.to, view_bounds.low.y),
                             at(wall.to, view_bounds.high.y), at(wall.from, view_bounds.high.y)});
    }
    Mesh operator()(const shape::Tube& tube) const { return triangulate(tube); }
    Mesh operator()(const shape::Surface& surface) const {
        Mesh mesh = *surface.mesh;
        const Vec3d& stretch = surface.stretch;
        for (Vec3d& at : mesh.vertices) at = {at.x * stretch.x, at.y * stretch.y, at.z * stretch.z};
        return mesh;
    }
};

}  // namespace

bool is_endless(const Shape& shape) {
    if (const auto* convex = std::get_if<shape::Convex>(&shape)) {
        const std::vector<Side> sides = sides_of(*convex);
        const double far = horizon(sides) / 2;
        return std::ranges::any_of(whole_faces(sides).vertices, [&](const Vec3d& at) { return max_norm(at) > far; });
    }
    return std::holds_alternative<shape::Plane>(shape) || std::holds_alternative<shape::Wall>(shape);
}

Mesh triangulate(const Shape& shape, const Bounds& view_bounds) { return std::visit(Triangulator{view_bounds}, shape); }

}  // namespace carom
