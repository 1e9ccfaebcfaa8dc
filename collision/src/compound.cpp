#include "collision/src/compound.hpp"

#include <algorithm>

#include "parallel/src/reordering.hpp"

namespace carom {

void Body::note(const Vec3d& point) {
    for (int axis = 0; axis < 3; ++axis) {
        if (std::isfinite(point[axis])) reach_ = max(reach_, abs(point[axis]));
    }
}

void Body::add(const Plane& plane, std::uint32_t collider) {
    note(plane.normal * plane.offset);
    planes_.push_back({plane, {collider}});
}

void Body::add(const Bowl& bowl, std::uint32_t collider) {
    note(splat(max_norm(bowl.centre) + bowl.radius));
    bowls_.push_back({bowl, {collider}});
}

void Body::add_solid(const Solid& solid, const Bounds& bounds) {
    note(bounds.low);
    note(bounds.high);
    solids_.push_back(solid);
    solid_bounds_.push_back(bounds);
}

void Body::add(const Capsule& capsule, std::uint32_t collider) {
    add_solid({.kind = Solid::Kind::capsule, .tag = {collider}, .capsule = capsule},
              bounds_of(capsule.core).grown(capsule.radius));
}

void Body::add(const Strip& strip, std::uint32_t collider) {
    note(strip.from);
    note(strip.from + strip.along);
    Bounds bounds = bounds_of(strip.edge(0));
    bounds.include(bounds_of(strip.edge(1)));
    add_solid({.kind = Solid::Kind::strip, .tag = {collider}, .strip = strip}, bounds);
}

void Body::add(std::span<const Plane> planes, std::uint32_t collider) {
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

void Body::add(const Mesh& mesh, std::span<const Vec3d> vertices, std::uint32_t collider, bool numbered) {
    for (std::int32_t index = 0; const auto& [a, b, c] : mesh.triangles) {
        facets_.push_back({{vertices[a], vertices[b], vertices[c]}, {}});
        facet_tags_.push_back({collider, numbered ? index++ : -1});
    }
}

void Body::reserve(std::size_t triangles) {
    facets_.reserve(triangles);
    facet_tags_.reserve(triangles);
}

void Body::build_trees(const Workers& workers) {
    const auto solid_bounds = [&](std::size_t solid) { return solid_bounds_[solid]; };
    solid_tree_ = Tree(solids_.size(), solid_bounds, 1, workers);
    Reordering(solid_tree_.order(), workers).apply(solids_);
    solid_bounds_ = {};

    const auto facet_bounds = [&](std::size_t facet) {
        const auto& [a, b, c] = facets_[facet].corners;
        return Bounds{min(min(a, b), c), max(max(a, b), c)};
    };
    facet_tree_ = Tree(facets_.size(), facet_bounds, group_size, workers);
    {
        // A corner at a time, as a second copy of all the facets would raise the peak of memory by half.
        Reordering by_leaf(facet_tree_.order(), workers);
        for (std::size_t corner = 0; corner < 3; ++corner)
            by_leaf.apply(facets_, [corner](Facet& facet) -> Vec3d& { return facet.corners[corner]; });
        by_leaf.apply(facet_tags_);
    }
    workers.for_ranges(facets_.size(), 1 << 12, [&](std::size_t first, std::size_t end) {
        for (Facet& facet : std::span(facets_).subspan(first, end - first)) {
            facet = make_facet(facet.corners[0], facet.corners[1], facet.corners[2]);
        }
    });
    facet_tree_.add_prisms(facets_, workers);
    note(facet_tree_.view().bounds.low);
    note(facet_tree_.view().bounds.high);
}

Clearance Body::measure_clearance(double cell, double most_cells, const Workers& workers) const {
    return {std::array{solid_tree_.view(), facet_tree_.view()}, cell, most_cells, workers};
}

BodyView Body::view() const {
    const std::array trees{solid_tree_.view(), facet_tree_.view()};
    return {planes_, bowls_,      solids_,  solid_planes_, solid_edges_,
            facets_, facet_tags_, trees[0], trees[1],      Clearance(trees).view()};
}

}  // namespace carom
