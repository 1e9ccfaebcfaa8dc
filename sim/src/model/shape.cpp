#include "carom/sim/shape.hpp"

#include "carom/math/trig.hpp"
#include "carom/sim/collider.hpp"

namespace carom {
namespace {

/// The vertices around one end of a tube. At the tip of a cone they are all the same one.
struct Rim {
    std::uint32_t first = 0, count = 1;

    [[nodiscard]] std::uint32_t operator[](std::uint32_t corner) const { return first + corner % count; }
};

Rim add_rim(Mesh& mesh, double radius, double y, std::uint32_t segments) {
    const Rim rim{std::uint32_t(mesh.vertices.size()), radius > 0 ? segments : 1};
    for (std::uint32_t corner = 0; corner < rim.count; ++corner) {
        const auto [sine, cosine] = portable::sin_cos_degrees(360.0 * corner / segments);
        mesh.vertices.push_back({radius * cosine, y, radius * sine});
    }
    return rim;
}

void join_rims(Mesh& mesh, Rim lower, Rim upper, std::uint32_t segments) {
    for (std::uint32_t corner = 0; corner < segments; ++corner) {
        if (lower.count > 1) mesh.triangles.push_back({lower[corner], upper[corner], lower[corner + 1]});
        if (upper.count > 1) mesh.triangles.push_back({lower[corner + 1], upper[corner], upper[corner + 1]});
    }
}

}  // namespace

bool is_hollow(const Shape& shape) {
    return std::visit(
        [](const auto& form) {
            if constexpr (requires { form.hollow; }) return form.hollow;
            return false;
        },
        shape);
}

std::vector<std::array<double, 4>> planes_of(const Shape& shape) {
    if (const auto* plane = std::get_if<shape::Plane>(&shape))
        return {{plane->normal.x, plane->normal.y, plane->normal.z, 0}};
    if (const auto* convex = std::get_if<shape::Convex>(&shape)) return convex->planes;
    const auto* box = std::get_if<shape::Box>(&shape);
    if (box == nullptr) return {};
    const auto [x, y, z] = box->size / 2.0;
    return {{1, 0, 0, x}, {-1, 0, 0, x}, {0, 1, 0, y}, {0, -1, 0, y}, {0, 0, 1, z}, {0, 0, -1, z}};
}

std::vector<Vec3d> face_normals(const Collider& collider) {
    std::vector<Vec3d> normals;
    if (collider.response == Response::sense || is_hollow(collider.shape) ||
        std::holds_alternative<shape::Plane>(collider.shape))
        return normals;
    for (const auto& [x, y, z, offset] : planes_of(collider.shape)) normals.push_back(normalized(Vec3d{x, y, z}));
    return normals;
}

Mesh triangulate(const shape::Tube& tube) {
    Mesh mesh;
    const double half = tube.height / 2;
    const Rim bottom = add_rim(mesh, tube.radius, -half, tube.segments);
    const Rim top = add_rim(mesh, tube.top_radius, half, tube.segments);
    join_rims(mesh, bottom, top, tube.segments);

    // A cap is a flat cone.
    if (tube.caps && tube.radius > 0) join_rims(mesh, add_rim(mesh, 0, -half, 1), bottom, tube.segments);
    if (tube.caps && tube.top_radius > 0) join_rims(mesh, top, add_rim(mesh, 0, half, 1), tube.segments);
    return mesh;
}

}  // namespace carom
