#include "collision/src/compound.hpp"

#include <algorithm>

#include "parallel/src/reordering.hpp"

namespace carom {

void Compound::note(const Vec3d& point) {
    for (int axis = 0; axis < 3; ++axis) {
        if (std::isfinite(point[axis])) reach_ = max(reach_, abs(point[axis]));
    }
}

void Compound::add(const Plane& plane, std::uint32_t collider) {
    note(plane.normal * plane.offset);
    planes_.push_back({plane, {collider}});
}

void Compound::add(const HollowSphere& hollow_sphere, std::uint32_t collider) {
    note(splat(max_norm(hollow_sphere.centre) + hollow_sphere.radius));
    hollow_spheres_.push_back({hollow_sphere, {collider}});
}

void Compound::add_solid(const Solid& solid, const Bounds& bounds) {
    note(bounds.low);
    note(bounds.high);
    solids_.push_back(solid);
    solid_bounds_.push_back(bounds);
}

void Compound::add(const Capsule& capsule, std::uint32_t collider) {
    add_solid({.kind = Solid::Kind::capsule, .tag = {collider}, .capsule = capsule},
              bounds_of(capsule.core).grown(capsule.radius));
}

void Compound::add(const Strip& strip, std::uint32_t collider) {
    note(strip.from);
    note(strip.from + strip.along);
    Bounds bounds = bounds_of(strip.edge(0));
    bounds.include(bounds_of(strip.edge(1)));
    add_solid({.kind = Solid::Kind::strip, .tag = {collider}, .strip = strip}, bounds);
}

void Compound::add(std::span<const Plane> planes, std::uint32_t collider) {
    const std::vector<Plane> faces = distinct_planes(planes);
    const std::vector<Edge> edges = edges_of(faces);
    Bounds bounds;
    for (const Edge& edge : edges) bounds.include(bounds_of(edge));
    if (bounds.empty() || !is_finite(bounds.size())) bounds = {splat(-infinity), splat(infinity)};
    for (const Plane& face : faces) note(face.normal * face.offset);

    add_solid({.kind = Solid::Kind::polytope,
               .tag = {collider},
               .first_plane = std::uint32_t(solid_planes_.size()),
               .plane_count = std::uint32_t(faces.size()),
               .first_edge = std::uint32_t(solid_edges_.size()),
               .edge_count = std::uint32_t(edges.size())},
              bounds);
    solid_planes_.insert(solid_planes_.end(), faces.begin(), faces.end());
    solid_edges_.insert(solid_edges_.end(), edges.begin(), edges.end());
}

void Compound::add(const Mesh& mesh, std::span<const Vec3d> vertices, std::uint32_t collider, bool numbered) {
    for (std::int32_t index = 0; const auto& [a, b, c] : mesh.triangles) {
        triangles_.push_back({{vertices[a], vertices[b], vertices[c]}, {}});
        triangle_tags_.push_back({collider, numbered ? index++ : -1});
    }
}

void Compound::reserve(std::size_t triangles) {
    triangles_.reserve(triangles);
    triangle_tags_.reserve(triangles);
}

void Compound::build_bvhs(const Workers& workers) {
    const auto solid_bounds = [&](std::size_t solid) { return solid_bounds_[solid]; };
    solid_bvh_ = Bvh16(solids_.size(), solid_bounds, 1, workers);
    Reordering(solid_bvh_.order(), workers).apply(solids_);
    solid_bounds_ = {};

    const auto triangle_bounds = [&](std::size_t triangle) {
        const auto& [a, b, c] = triangles_[triangle].corners;
        return Bounds{min(min(a, b), c), max(max(a, b), c)};
    };
    triangle_bvh_ = Bvh16(triangles_.size(), triangle_bounds, group_size, workers);
    {
        // A corner at a time, as a second copy of all the facets would raise the peak of memory by half.
        Reordering by_leaf(triangle_bvh_.order(), workers);
        for (std::size_t corner = 0; corner < 3; ++corner)
            by_leaf.apply(triangles_, [corner](Triangle& triangle) -> Vec3d& { return triangle.corners[corner]; });
        by_leaf.apply(triangle_tags_);
    }
    workers.for_ranges(triangles_.size(), 1 << 12, [&](std::size_t first, std::size_t end) {
        for (Triangle& triangle : std::span(triangles_).subspan(first, end - first)) {
            triangle = make_triangle(triangle.corners[0], triangle.corners[1], triangle.corners[2]);
        }
    });
    triangle_bvh_.add_triangle_planes(triangles_, workers);
    note(triangle_bvh_.view().bounds.low);
    note(triangle_bvh_.view().bounds.high);
}

DistanceField Compound::build_distance_field(double cell, double most_cells, const Workers& workers) const {
    return {std::array{solid_bvh_.view(), triangle_bvh_.view()}, cell, most_cells, workers};
}

CompoundView Compound::view() const {
    const std::array bvhs{solid_bvh_.view(), triangle_bvh_.view()};
    return {planes_,    hollow_spheres_, solids_, solid_planes_, solid_edges_,
            triangles_, triangle_tags_,  bvhs[0], bvhs[1],       DistanceField(bvhs).view()};
}

}  // namespace carom
