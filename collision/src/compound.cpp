#include "collision/src/compound.hpp"

namespace carom {

/// Raises `largest` to the greatest magnitude among a vector's finite components.
static void include_finite(double& largest, const Vec3d& values) {
    for (int axis = 0; axis < 3; ++axis) {
        if (std::isfinite(values[axis])) largest = max(largest, abs(values[axis]));
    }
}

void Compound::extend_reach(const Vec3d& point) { include_finite(extent_, point); }

void Compound::add(const Plane& plane, Tag tag) {
    extend_reach(plane.normal * plane.offset);
    planes_.push_back({plane, tag});
}

void Compound::add(const HollowSphere& hollow_sphere, Tag tag) {
    extend_reach(splat(max_norm(hollow_sphere.centre) + hollow_sphere.radius));
    largest_size_ = max(largest_size_, 2 * hollow_sphere.radius);
    hollow_spheres_.push_back({hollow_sphere, tag});
}

void Compound::add_solid(const Solid& solid, const Bounds& bounds) {
    extend_reach(bounds.low);
    extend_reach(bounds.high);
    include_finite(largest_size_, bounds.size());
    solids_.push_back(solid);
    solid_bounds_.push_back(bounds);
}

void Compound::add(const Capsule& capsule, Tag tag) {
    add_solid({.kind = Solid::Kind::capsule, .tag = tag, .capsule = capsule},
              bounds_of(capsule.core).grown(capsule.radius));
}

void Compound::add(const Strip& strip, Tag tag) {
    extend_reach(strip.from);
    extend_reach(strip.from + strip.along);
    include_finite(largest_size_, strip.along);
    Bounds bounds = bounds_of(strip.edge(0));
    bounds.include(bounds_of(strip.edge(1)));
    add_solid({.kind = Solid::Kind::strip, .tag = tag, .strip = strip}, bounds);
}

void Compound::add(std::span<const Plane> planes, Tag tag) {
    const std::vector<Plane> faces = distinct_planes(planes);
    const std::vector<Edge> edges = edges_of(faces);
    Bounds bounds;
    for (const Edge& edge : edges) bounds.include(bounds_of(edge));
    if (bounds.empty() || !is_finite(bounds.size())) bounds = {splat(-infinity), splat(infinity)};
    for (const Plane& face : faces) extend_reach(face.normal * face.offset);

    add_solid({.kind = Solid::Kind::polytope,
               .tag = tag,
               .planes = {std::uint32_t(solid_planes_.size()), std::uint32_t(faces.size())},
               .edges = {std::uint32_t(solid_edges_.size()), std::uint32_t(edges.size())}},
              bounds);
    solid_planes_.insert(solid_planes_.end(), faces.begin(), faces.end());
    solid_edges_.insert(solid_edges_.end(), edges.begin(), edges.end());
}

void Compound::add(const Mesh& mesh, std::span<const Vec3d> vertices, Tag tag, const std::optional<Bounds>& crop) {
    Bounds bounds;
    for (const Vec3d& vertex : vertices) bounds.include(vertex);
    include_finite(largest_size_, bounds.size());
    for (const auto& [a, b, c] : mesh.triangles) {
        const Triangle triangle{{vertices[a], vertices[b], vertices[c]}, {}};
        if (!crop || crop->overlaps(bounds_of(triangle))) {
            triangles_.push_back(triangle);
            triangle_tags_.push_back(tag);
        }
        if (tag.feature >= 0) ++tag.feature;
    }
}

void Compound::build_bvhs(const Workers& workers) {
    const auto solid_bounds = [&](std::size_t solid) { return solid_bounds_[solid]; };
    solid_bvh_ = Bvh16(solids_.size(), solid_bounds, 1, workers);
    Reordering(solid_bvh_.order(), workers).apply(solids_);
    solid_bounds_ = {};

    const auto triangle_bounds = [&](std::size_t triangle) { return bounds_of(triangles_[triangle]); };
    triangle_bvh_ = Bvh16(triangles_.size(), triangle_bounds, group_size, workers);
    {
        // One corner is moved at a time, because a copy of all the triangles would raise peak memory by half.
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
    extend_reach(triangle_bvh_.view().bounds.low);
    extend_reach(triangle_bvh_.view().bounds.high);
}

CompoundView Compound::view() const {
    CompoundView view{planes_,    hollow_spheres_, solids_,           solid_planes_,        solid_edges_,
                      triangles_, triangle_tags_,  solid_bvh_.view(), triangle_bvh_.view(), {}};
    for (const BvhView* bvh : {&view.solid_bvh, &view.triangle_bvh}) view.distance_field.contents.include(bvh->bounds);
    return view;
}

}  // namespace carom
