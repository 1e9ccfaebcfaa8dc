#pragma once

#include <optional>
#include <vector>

#include "carom/collision/mesh.hpp"
#include "collision/src/distance_field.hpp"

// A compound is all the geometry that moves as one rigid body, whichever colliders it comes from.
namespace carom {

/// What a primitive belongs to.
struct Tag {
    std::uint32_t collider = 0;
    std::int32_t feature = -1;  ///< A triangle's index in the mesh that was added. It is negative for other primitives.

    auto operator<=>(const Tag&) const = default;
};

template <typename Primitive>
struct Tagged {
    Primitive shape;
    Tag tag;
};

/// A primitive that goes in a BVH and is not a triangle.
struct Solid {
    enum class Kind : std::uint8_t { capsule, strip, polytope };

    Kind kind = Kind::capsule;
    Tag tag;
    Capsule capsule{};
    Strip strip{};
    std::array<std::uint32_t, 2> planes{}, edges{};  ///< Of a polytope: the index of the first, and their number.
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
    DistanceFieldView distance_field;  ///< Of the solids and the triangles.

    /// Calls `visit(primitive, tag)`.
    template <typename Visit>
    constexpr void visit_solid(std::uint32_t index, const Visit& visit) const {
        const Solid& solid = solids[index];
        if (solid.kind == Solid::Kind::capsule) return visit(solid.capsule, solid.tag);
        if (solid.kind == Solid::Kind::strip) return visit(solid.strip, solid.tag);
        const auto part_of = [](const auto& all, const auto& range) { return all.subspan(range[0], range[1]); };
        visit(Polytope{part_of(solid_planes, solid.planes), part_of(solid_edges, solid.edges)}, solid.tag);
    }

    /// Calls `visit(primitive, tag)` for the primitives that are in no BVH.
    template <typename Visit>
    constexpr void visit_unbounded(const Visit& visit) const {
        for (const auto& [plane, tag] : planes) visit(plane, tag);
        for (const auto& [hollow_sphere, tag] : hollow_spheres) visit(hollow_sphere, tag);
    }
};

/// Collects primitives, and then builds their BVHs.
class Compound {
public:
    void add(const Plane& plane, Tag tag);
    void add(const HollowSphere& hollow_sphere, Tag tag);
    void add(const Capsule& capsule, Tag tag);
    void add(const Strip& strip, Tag tag);
    /// The solid behind all the planes.
    void add(std::span<const Plane> planes, Tag tag);
    /// Those of a mesh's triangles that reach into `crop`. `vertices` take the place of the mesh's own. The triangles'
    /// features count up from the tag's, unless that is negative.
    void add(const Mesh& mesh, std::span<const Vec3d> vertices, Tag tag, const std::optional<Bounds>& crop = {});

    /// Makes room for this many triangles in all.
    void reserve(std::size_t triangles) {
        triangles_.reserve(triangles);
        triangle_tags_.reserve(triangles);
    }

    /// Call once, after the last `add`.
    void build_bvhs(const Workers& workers);

    /// Its distance field has no cells.
    [[nodiscard]] CompoundView view() const;
    /// The largest finite coordinate, which sets the size of rounding errors.
    [[nodiscard]] double extent() const { return extent_; }
    /// The longest finite side of the box around any one mesh or solid, wherever it lies. Planes have none.
    [[nodiscard]] double largest_size() const { return largest_size_; }

private:
    void add_solid(const Solid& solid, const Bounds& bounds);

    void extend_reach(const Vec3d& point);

    std::vector<Tagged<Plane>> planes_;
    std::vector<Tagged<HollowSphere>> hollow_spheres_;
    std::vector<Solid> solids_;
    std::vector<Bounds> solid_bounds_;
    std::vector<Plane> solid_planes_;
    std::vector<Edge> solid_edges_;
    PagedVector<Triangle> triangles_;
    std::vector<Tag> triangle_tags_;
    Bvh16 solid_bvh_, triangle_bvh_;
    double extent_ = 0, largest_size_ = 0;
};

}  // namespace carom
