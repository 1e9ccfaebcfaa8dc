#include "sim/src/colliders/shapes.hpp"

#include "carom/math/matrix.hpp"

namespace carom::engine {
namespace {

/// Adds one part to a body, whatever its shape.
class PartAdder {
public:
    PartAdder(Compound& body, const CompoundPart& part, bool senses)
        : body_(body),
          collider_(part.collider),
          transform_(part.transform),
          turn_(to_matrix(part.transform.rotation)),
          senses_(senses) {}

    void operator()(const shape::Group& /*group*/) {}
    void operator()(const shape::Plane& plane) { body_.add(place(plane.normal, 0), collider_); }

    void operator()(const shape::Sphere& sphere) {
        const double radius = sphere.radius * transform_.scale;
        if (sphere.hollow && !senses_) return body_.add(HollowSphere{transform_.position, radius}, collider_);
        body_.add(Capsule{{transform_.position, {}}, radius}, collider_);
    }

    void operator()(const shape::Box& box) {
        const auto [x, y, z] = box.size / 2.0;
        (*this)(shape::Convex{{{1, 0, 0, x}, {-1, 0, 0, x}, {0, 1, 0, y}, {0, -1, 0, y}, {0, 0, 1, z}, {0, 0, -1, z}},
                              box.hollow});
    }

    void operator()(const shape::Convex& convex) {
        std::vector<Plane> planes;
        planes.reserve(convex.planes.size());
        for (const auto& [x, y, z, offset] : convex.planes) planes.push_back(place({x, y, z}, offset));
        if (!convex.hollow || senses_) return body_.add(planes, collider_);
        for (const Plane& plane : planes) body_.add(Plane{-plane.normal, -plane.offset}, collider_);
    }

    void operator()(const shape::Capsule& capsule) {
        const Vec3d from = place(capsule.from);
        body_.add(Capsule{{from, place(capsule.to) - from}, capsule.radius * transform_.scale}, collider_);
    }

    void operator()(const shape::Wall& wall) {
        const Vec3d from = place({wall.from[0], 0, wall.from[1]});
        body_.add(Strip{from, place({wall.to[0], 0, wall.to[1]}) - from, turn_ * Vec3d{0, 1, 0}}, collider_);
    }

    void operator()(const shape::Triangle& triangle) {
        add_mesh({{triangle.vertices.begin(), triangle.vertices.end()}, {{0, 1, 2}}}, {1, 1, 1}, false);
    }
    void operator()(const shape::Tube& tube) { add_mesh(triangulate(tube), {1, 1, 1}, true); }
    void operator()(const shape::Surface& surface) { add_mesh(*surface.mesh, surface.stretch, true); }

private:
    [[nodiscard]] Vec3d place(const Vec3d& point) const {
        return turn_ * (point * transform_.scale) + transform_.position;
    }

    [[nodiscard]] Plane place(const Vec3d& normal, double offset) const {
        const Vec3d turned = normalized(turn_ * normal);
        return {turned, offset / length(normal) * transform_.scale + dot(turned, transform_.position)};
    }

    void add_mesh(const Mesh& mesh, const Vec3d& stretch, bool numbered) {
        std::vector<Vec3d> vertices;
        vertices.reserve(mesh.vertices.size());
        for (const auto& [x, y, z] : mesh.vertices)
            vertices.push_back(place({x * stretch.x, y * stretch.y, z * stretch.z}));
        body_.add(mesh, vertices, collider_, numbered);
    }

    Compound& body_;
    ColliderId collider_;
    Transformd transform_;
    Mat3d turn_;
    bool senses_;
};

}  // namespace

std::size_t triangle_count(const Shape& shape) {
    if (const auto* surface = std::get_if<shape::Surface>(&shape)) return surface->mesh->triangles.size();
    if (const auto* tube = std::get_if<shape::Tube>(&shape)) return std::size_t{tube->segments} * (tube->caps ? 4 : 2);
    return std::holds_alternative<shape::Triangle>(shape) ? 1 : 0;
}

Compound build_compound(std::span<const CompoundPart> parts, bool senses, const Workers& workers) {
    std::size_t triangles = 0;
    for (const CompoundPart& part : parts) triangles += triangle_count(part.shape);
    Compound body;
    body.reserve(triangles);
    for (const CompoundPart& part : parts) std::visit(PartAdder(body, part, senses), part.shape);
    body.build_bvhs(workers);
    return body;
}

}  // namespace carom::engine
