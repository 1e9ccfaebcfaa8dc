#pragma once

#include <vector>

#include "carom/collision/mesh.hpp"
#include "carom/collision/primitives.hpp"
#include "carom/math/transform.hpp"
#include "collision/src/distance_field.hpp"

// A body is all the geometry that moves as one rigid piece, whichever colliders it comes from.
namespace carom {

/// What a primitive belongs to.
struct Tag {
    std::uint32_t collider = 0;
    std::int32_t feature = -1;  ///< A triangle's index in the mesh that was added, even if that is part of another.

    auto operator<=>(const Tag&) const = default;
};

template <typename Primitive>
struct Tagged {
    Primitive shape;
    Tag tag;
};

/// A primitive that has a box, and is not a triangle.
struct Solid {
    enum class Kind : std::uint8_t { capsule, strip, polytope };

    Kind kind = Kind::capsule;
    Tag tag;
    Capsule capsule{};
    Strip strip{};
    std::uint32_t first_plane = 0, plane_count = 0, first_edge = 0, edge_count = 0;
};

struct CompoundView {
    std::span<const Tagged<Plane>> planes;
    std::span<const Tagged<HollowSphere>> hollow_spheres;
    std::span<const Solid> solids;
    std::span<const Plane> solid_planes;
    std::span<const Edge> solid_edges;
    std::span<const Triangle> triangles;
    std::span<const Tag> triangle_tags;
    BvhView solid_bvh, triangle_bvh;
    DistanceFieldView distance_field;  ///< Of the solids and facets.

    /// Calls `visit(primitive, tag)`.
    template <typename Visit>
    constexpr void visit_solid(std::uint32_t index, const Visit& visit) const {
        const Solid& solid = solids[index];
        if (solid.kind == Solid::Kind::capsule) return visit(solid.capsule, solid.tag);
        if (solid.kind == Solid::Kind::strip) return visit(solid.strip, solid.tag);
        visit(Polytope{solid_planes.subspan(solid.first_plane, solid.plane_count),
                       solid_edges.subspan(solid.first_edge, solid.edge_count)},
              solid.tag);
    }

    /// Calls `visit(primitive, tag)` for those that no box holds.
    template <typename Visit>
    constexpr void visit_unbounded(const Visit& visit) const {
        for (const auto& [plane, tag] : planes) visit(plane, tag);
        for (const auto& [hollow_sphere, tag] : hollow_spheres) visit(hollow_sphere, tag);
    }
};

/// Takes primitives, and then arranges them for searching.
class Compound {
public:
    void add(const Plane& plane, std::uint32_t collider);
    void add(const HollowSphere& hollow_sphere, std::uint32_t collider);
    void add(const Capsule& capsule, std::uint32_t collider);
    void add(const Strip& strip, std::uint32_t collider);
    /// The solid behind all the planes.
    void add(std::span<const Plane> planes, std::uint32_t collider);
    /// `vertices` take the place of the mesh's own. If it is not `numbered`, its triangles are no features.
    void add(const Mesh& mesh, std::span<const Vec3d> vertices, std::uint32_t collider, bool numbered);

    /// Makes room for this many triangles in all.
    void reserve(std::size_t triangles);
    /// Call once, after the last `add`.
    void build_bvhs(const Workers& workers);

    /// See `DistanceField` for the first two.
    [[nodiscard]] DistanceField build_distance_field(double cell, double most_cells, const Workers& workers) const;
    /// Without a grid of clearances.
    [[nodiscard]] CompoundView view() const;
    /// The largest finite coordinate, which sets the size of rounding errors.
    [[nodiscard]] double reach() const { return reach_; }

private:
    void add_solid(const Solid& solid, const Bounds& bounds);
    void note(const Vec3d& point);

    std::vector<Tagged<Plane>> planes_;
    std::vector<Tagged<HollowSphere>> hollow_spheres_;
    std::vector<Solid> solids_;
    std::vector<Bounds> solid_bounds_;
    std::vector<Plane> solid_planes_;
    std::vector<Edge> solid_edges_;
    PagedVector<Triangle> triangles_;
    std::vector<Tag> triangle_tags_;
    Bvh16 solid_bvh_, triangle_bvh_;
    double reach_ = 0;
};

}  // namespace carom
