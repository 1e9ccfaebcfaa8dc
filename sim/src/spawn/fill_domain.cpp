#include "sim/src/spawn/fill_domain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/sim/error.hpp"

namespace carom::engine {
namespace {

/// A ball keeps this fraction of its radius from a wall, so that rounding cannot leave it overlapping.
constexpr double wall_gap = 1e-6;

/// A collider's triangles in its own frame. The named regions of a mesh are moved to child colliders in the same frame,
/// so the children's triangles are added if the collider's own are not closed.
Mesh container_mesh(std::span<const Collider> colliders, ColliderId id) {
    Mesh whole;
    const auto append = [&](const shape::Surface& part) {
        const auto first = std::uint32_t(whole.vertices.size());
        const Vec3d& stretch = part.stretch;
        for (const auto& [x, y, z] : part.mesh->vertices)
            whole.vertices.push_back({x * stretch.x, y * stretch.y, z * stretch.z});
        for (const auto& [a, b, c] : part.mesh->triangles) whole.triangles.push_back({first + a, first + b, first + c});
    };
    if (const auto* tube = std::get_if<shape::Tube>(&colliders[id].shape)) return triangulate(*tube);
    if (const auto* own = std::get_if<shape::Surface>(&colliders[id].shape)) append(*own);
    if (!whole.triangles.empty() && measure(whole).closed()) return whole;

    std::vector<shape::Surface> parts;
    for (const Collider& child : colliders) {
        const auto* part = std::get_if<shape::Surface>(&child.shape);
        if (part != nullptr && child.parent == id && child.transform == Transformd{} && child.motion == Motion{})
            parts.push_back(*part);
    }
    // A region's triangles have numbers, unlike those of a baffle that is a child too. In a saved scene, none have.
    const auto is_whole_file = [](const shape::Surface& part) { return part.mesh->numbers.empty(); };
    if (!std::ranges::all_of(parts, is_whole_file)) std::erase_if(parts, is_whole_file);
    for (const shape::Surface& part : parts) append(part);
    return whole;
}

Bounds widened(const Bounds& box, double radius) {
    Bounds wide = Bounds{box.centre(), box.centre()}.grown(radius);
    wide.include(box);
    return wide;
}

}  // namespace

bool FillDomain::Container::crosses_odd_times(Vec3d from, const Vec3d& direction) const {
    const double span = length(bounds.size());
    const Vec3d to = from + direction * (2 * span);
    const double stride = 1e-9 * (span + max_norm(from));  // Well past the width of a swept point.
    bool odd = false;
    while (const auto touch = collider.sweep(from, to, 0, all_layers, Sensors::ignore, environment)) {
        from += direction * (touch->distance + stride);
        odd = !odd;
    }
    return odd;
}

FillDomain::FillDomain(const SpawnContext& context, const Fill& request, double largest)
    : periodic_(context.environment.settings.periodic),
      largest_(largest),
      container_(make_container(context, request.inside)),
      box_(clipped_box(request.box)),
      region_(widened(box_, largest)),
      space_(context, region_, request.particle.mask, largest) {}

std::optional<FillDomain::Container> FillDomain::make_container(const SpawnContext& context,
                                                                std::optional<ColliderId> id) {
    if (!id) return std::nullopt;
    if (*id >= context.colliders.all().size()) throw Error(fmt::format("there is no collider {} to fill", *id));

    const auto mesh = std::make_shared<const Mesh>(container_mesh(context.colliders.all(), *id));
    if (mesh->triangles.empty() || !measure(*mesh).closed()) {
        throw Error(fmt::format("'{}' has no inside to fill; that takes a closed mesh or a tube with caps",
                                context.colliders.all()[*id].name));
    }

    Container container;
    const Transformd pose = context.colliders.pose(*id, context.environment);
    for (const Vec3d& vertex : mesh->vertices) container.bounds.include(apply(pose, vertex));
    container.collider.add({{.shape = shape::Surface{mesh}, .transform = pose}}, container.environment);
    return container;
}

Bounds FillDomain::clipped_box(Bounds box) const {
    if (container_) {
        const Bounds& outer = container_->bounds;
        box = box.empty() ? outer : Bounds{max(box.low, outer.low), min(box.high, outer.high)};
        if (box.empty()) throw Error("the fill's box lies outside the collider that it is to be inside");
    }
    for (int axis = 0; axis < 3; ++axis) {
        // A box that was typed as one period long may have come out a rounding error shorter.
        if (periodic_[axis] == 0 || box.size()[axis] < periodic_[axis] * (1 - 1e-12)) continue;
        box.low[axis] = 0;
        box.high[axis] = periodic_[axis];
    }
    return box;
}

Bounds FillDomain::centres(double radius) const {
    Bounds centres = box_.grown(-radius * (1 + wall_gap));
    centres = {min(centres.low, box_.centre()), max(centres.high, box_.centre())};
    for (int axis = 0; axis < 3; ++axis) {
        if (!wraps(axis)) continue;
        centres.low[axis] = 0;
        centres.high[axis] = periodic_[axis];
    }
    return centres;
}

bool FillDomain::enclosed(const Sphere& ball) const {
    if (!container_) return true;
    const Vec3d centre = space_.wrapped(ball.position);

    // No mesh is likely to have a face along this direction. Testing both ways guards against a ray grazing an edge.
    const Vec3d direction = normalized(Vec3d{std::numbers::e, std::numbers::pi, std::numbers::sqrt2});
    return container_->crosses_odd_times(centre, direction) && !container_->nearest(centre, least_clearance(ball)) &&
           container_->crosses_odd_times(centre, -direction);
}

std::optional<Vec3d> FillDomain::draw(double radius, Random& random) const {
    constexpr int most_attempts = 100'000;
    const Bounds box = centres(radius);
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        const Vec3d position = random.in_box(box);
        if (holds({position, radius})) return position;
    }
    return std::nullopt;
}

std::optional<Touch> FillDomain::nearest_wall(const Vec3d& position, double within) const {
    const auto collider = space_.nearest_collider(position, within);
    const auto container = container_ ? container_->nearest(space_.wrapped(position), within) : std::nullopt;
    return container && (!collider || container->distance < collider->distance) ? container : collider;
}

Vec3d FillDomain::keep_in_box(const Vec3d& position, double radius) const {
    const Bounds box = centres(radius);
    Vec3d kept = min(max(position, box.low), box.high);
    for (int axis = 0; axis < 3; ++axis) {
        if (wraps(axis)) kept[axis] = position[axis];
    }
    return kept;
}

Vec3d FillDomain::slide(const Sphere& ball, const Vec3d& push, float& slack) const {
    const auto& [start, radius] = ball;
    const double travel = min(length(push), radius * 0.9);
    if (travel == 0) return start;
    Vec3d end = keep_in_box(start + push * (travel / length(push)), radius);
    if (travel < slack) {
        slack = float((slack - travel) * (1 - wall_gap));
        return end;
    }

    // In a corner, each of three walls may push the ball, and a fourth query confirms that it is clear.
    for (int query = 0; query < 4; ++query) {
        const double horizon = 4 * radius;
        const auto wall = nearest_wall(end, horizon);
        const double gap = (wall ? wall->distance : horizon) - radius;
        if (wall && wall->distance < least_clearance({end, radius})) {
            end = keep_in_box(end + wall->normal * (radius * wall_gap - gap), radius);
            continue;
        }
        // If the ball overlaps its old place and is clear in both, it cannot have passed through a wall.
        if (length(end - start) >= 2 * radius) break;
        slack = float(gap * (1 - wall_gap));
        return end;
    }
    return start;
}

}  // namespace carom::engine
