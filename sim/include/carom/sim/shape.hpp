#pragma once

#include <array>
#include <memory>
#include <variant>
#include <vector>

#include "carom/collision/mesh.hpp"

// What a collider looks like in its own frame.
namespace carom::shape {

/// No surface: a frame for its children.
struct Group {
    bool operator==(const Group&) const = default;
};

/// Through the origin, and solid behind.
struct Plane {
    Vec3d normal{0, 1, 0};

    bool operator==(const Plane&) const = default;
};

struct Sphere {
    double radius = 1;
    bool hollow = false;  ///< Keeps particles inside; all the outside is solid.

    bool operator==(const Sphere&) const = default;
};

struct Box {
    Vec3d size{1, 1, 1};
    bool hollow = false;

    bool operator==(const Box&) const = default;
};

/// The points p with n.p <= d for every plane {nx, ny, nz, d}. It may be unbounded.
struct Convex {
    std::vector<std::array<double, 4>> planes;
    bool hollow = false;

    bool operator==(const Convex&) const = default;
};

struct Capsule {
    Vec3d from, to;
    double radius = 1;

    bool operator==(const Capsule&) const = default;
};

/// Two-sided.
struct Triangle {
    std::array<Vec3d, 3> vertices;

    bool operator==(const Triangle&) const = default;
};

/// A two-sided segment {x, z} of the ground plan, unbounded in y. Its outward normal is (to - from) x (0, 1, 0).
struct Wall {
    std::array<double, 2> from{}, to{};

    bool operator==(const Wall&) const = default;
};

/// A triangulated drum, pipe or hopper along y, centred.
struct Tube {
    double radius = 1;      ///< At the bottom.
    double top_radius = 1;  ///< One of the two radii may be 0, for a cone.
    double height = 1;
    std::uint32_t segments = 64;
    bool caps = false;

    bool operator==(const Tube&) const = default;
};

/// Two-sided triangles, open or closed.
struct Surface {
    std::shared_ptr<const Mesh> mesh;
    Vec3d stretch{1, 1, 1};  ///< A scale for each axis. Children do not inherit it.

    bool operator==(const Surface&) const = default;
};

}  // namespace carom::shape

namespace carom {

using Shape = std::variant<shape::Group, shape::Plane, shape::Sphere, shape::Box, shape::Convex, shape::Capsule,
                           shape::Triangle, shape::Wall, shape::Tube, shape::Surface>;

[[nodiscard]] bool is_hollow(const Shape& shape);

/// A plane, box or convex shape as the planes of a `shape::Convex`. Other shapes have none.
[[nodiscard]] std::vector<std::array<double, 4>> planes_of(const Shape& shape);

/// Faces outward, with a corner on the x axis. The side comes first, then the bottom cap, then the top one.
[[nodiscard]] Mesh triangulate(const shape::Tube& tube);

}  // namespace carom
