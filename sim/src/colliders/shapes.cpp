#include "sim/src/colliders/shapes.hpp"

#include <algorithm>

#include "carom/math/matrix.hpp"

namespace carom::engine {
namespace {

/// Takes a shape's points and planes to the frame that holds it.
class Placer {
public:
    explicit Placer(const Transformd& transform) : transform_(transform), turn_(to_matrix(transform.rotation)) {}

    [[nodiscard]] Vec3d operator()(const Vec3d& point) const {
        return turn_ * (point * transform_.scale) + transform_.position;
    }

    [[nodiscard]] Plane operator()(const Vec3d& normal, double offset) const {
        const Vec3d turned = normalized(turn_ * normal);
        return {turned, offset / length(normal) * transform_.scale + dot(turned, transform_.position)};
    }

    [[nodiscard]] Capsule operator()(const shape::Capsule& capsule) const {
        const Vec3d from = (*this)(capsule.from);
        return {{from, (*this)(capsule.to) - from}, capsule.radius * transform_.scale};
    }

    [[nodiscard]] Strip operator()(const shape::Wall& wall) const {
        const Vec3d from = (*this)(Vec3d{wall.from[0], 0, wall.from[1]});
        return {from, (*this)(Vec3d{wall.to[0], 0, wall.to[1]}) - from, turn_ * Vec3d{0, 1, 0}};
    }

    [[nodiscard]] std::vector<Vec3d> operator()(const Mesh& mesh, const Vec3d& stretch) const {
        std::vector<Vec3d> vertices;
        vertices.reserve(mesh.vertices.size());
        for (const auto& [x, y, z] : mesh.vertices)
            vertices.push_back((*this)(Vec3d{x * stretch.x, y * stretch.y, z * stretch.z}));
        return vertices;
    }

private:
    Transformd transform_;
    Mat3d turn_;
};

/// Calls `visit(mesh, stretch)` if the shape is made of triangles.
template <typename Visit>
void visit_mesh(const Shape& shape, const Visit& visit) {
    if (const auto* surface = std::get_if<shape::Surface>(&shape)) visit(*surface->mesh, surface->stretch);
    if (const auto* tube = std::get_if<shape::Tube>(&shape)) visit(triangulate(*tube), splat(1.0));
    if (const auto* triangle = std::get_if<shape::Triangle>(&shape))
        visit(Mesh{{triangle->vertices.begin(), triangle->vertices.end()}, {{0, 1, 2}}}, splat(1.0));
}

void add_part(Compound& body, const CompoundPart& part, bool senses) {
    const Placer place(part.transform);
    const auto features = std::int32_t(feature_count(part.shape)), image = std::int32_t(part.image);
    const Tag tag{part.collider, features > 0 ? image * features : -1 - image};
    const bool hollow = is_hollow(part.shape) && !senses;

    visit_mesh(part.shape,
               [&](const Mesh& mesh, const Vec3d& stretch) { body.add(mesh, place(mesh, stretch), tag, part.crop); });
    if (const auto* capsule = std::get_if<shape::Capsule>(&part.shape)) body.add(place(*capsule), tag);
    if (const auto* wall = std::get_if<shape::Wall>(&part.shape)) body.add(place(*wall), tag);
    if (const auto* sphere = std::get_if<shape::Sphere>(&part.shape)) {
        const double radius = sphere->radius * part.transform.scale;
        if (hollow) return body.add(HollowSphere{part.transform.position, radius}, tag);
        body.add(Capsule{{part.transform.position, {}}, radius}, tag);
    }

    const std::vector<Plane> planes = planes_of(part.shape, part.transform);
    if (planes.empty()) return;
    if (std::holds_alternative<shape::Plane>(part.shape)) return body.add(planes[0], tag);
    if (!hollow) return body.add(planes, tag);
    for (const Plane& plane : planes) body.add(Plane{-plane.normal, -plane.offset}, tag);
}

/// Around the points behind all the planes. Those are cut off by a huge cube around `centre`, and a side that comes
/// near that cube is taken to be endless.
Bounds bounds_behind(std::vector<Plane> planes, const Vec3d& centre) {
    double size = 0;
    for (Plane& plane : planes) {
        plane.offset -= dot(plane.normal, centre);
        size = max(size, abs(plane.offset));
    }
    const double huge = 0x1p30 * max(size, max_norm(centre) + 1);
    for (const Vec3d& normal : axes(Quatd{})) planes.insert(planes.end(), {{normal, huge}, {-normal, huge}});
    Bounds bounds;
    for (const Edge& edge : edges_of(distinct_planes(planes))) bounds.include(bounds_of(edge));
    for (int axis = 0; axis < 3; ++axis) {
        if (bounds.low[axis] < -huge * 0x1p-12) bounds.low[axis] = -infinity;
        if (bounds.high[axis] > huge * 0x1p-12) bounds.high[axis] = infinity;
    }
    return {bounds.low + centre, bounds.high + centre};
}

/// Rids a unit vector of the tiny components that the rounding of a rotation leaves. They would make an endless shape
/// endless along more axes.
Vec3d snapped(Vec3d direction) {
    for (int axis = 0; axis < 3; ++axis) {
        if (abs(direction[axis]) < negligible_tilt) direction[axis] = 0;
    }
    return direction;
}

}  // namespace

std::size_t triangle_count(const Shape& shape) {
    return std::holds_alternative<shape::Triangle>(shape) ? 1 : feature_count(shape);
}

std::size_t feature_count(const Shape& shape) {
    if (const auto* surface = std::get_if<shape::Surface>(&shape)) return surface->mesh->triangles.size();
    const auto* tube = std::get_if<shape::Tube>(&shape);
    return tube != nullptr ? std::size_t{tube->segments} * (tube->caps ? 4 : 2) : 0;
}

std::vector<Plane> planes_of(const Shape& shape, const Transformd& transform) {
    std::vector<Plane> planes;
    const std::vector<std::array<double, 4>> own = carom::planes_of(shape);
    if (own.empty()) return planes;
    const Placer place(transform);
    planes.reserve(own.size());
    for (const auto& [x, y, z, offset] : own) planes.push_back(place({x, y, z}, offset));
    return planes;
}

Bounds bounds_of(const Shape& shape, const Transformd& transform, bool senses) {
    const Placer place(transform);
    Bounds bounds;
    visit_mesh(shape, [&](const Mesh& mesh, const Vec3d& stretch) {
        const std::vector<Vec3d> vertices = place(mesh, stretch);
        for (const auto& corners : mesh.triangles) {
            for (const std::uint32_t corner : corners) bounds.include(vertices[corner]);
        }
    });
    if (const auto* sphere = std::get_if<shape::Sphere>(&shape))
        return Bounds{transform.position, transform.position}.grown(sphere->radius * transform.scale);
    if (const auto* capsule = std::get_if<shape::Capsule>(&shape))
        return bounds_of(place(*capsule).core).grown(place(*capsule).radius);
    if (const auto* wall = std::get_if<shape::Wall>(&shape)) {
        Strip strip = place(*wall);
        strip.up = snapped(strip.up);
        for (const int end : {0, 1}) bounds.include(bounds_of(strip.edge(end)));
    }

    std::vector<Plane> planes = planes_of(shape, transform);
    for (Plane& plane : planes) {
        const Vec3d normal = snapped(plane.normal);
        plane = {normal, plane.offset + dot(normal - plane.normal, transform.position)};
    }
    if (senses && std::holds_alternative<shape::Plane>(shape)) planes.push_back({-planes[0].normal, -planes[0].offset});
    return planes.empty() ? bounds : bounds_behind(std::move(planes), transform.position);
}

Compound build_compound(std::span<const CompoundPart> parts, bool senses, const Workers& workers) {
    std::size_t triangles = 0;
    for (const CompoundPart& part : parts) triangles += part.image == 0 ? triangle_count(part.shape) : 0;
    Compound body;
    body.reserve(triangles);
    for (const CompoundPart& part : parts) add_part(body, part, senses);
    body.build_bvhs(workers);
    return body;
}

}  // namespace carom::engine
