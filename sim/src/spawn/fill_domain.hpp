#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "carom/sim/error.hpp"
#include "carom/sim/random.hpp"
#include "sim/src/spawn/free_space.hpp"

namespace carom::engine {

/// A collider's triangles in its own frame. The named regions of a mesh are moved to child colliders in the same frame,
/// so the children's triangles are added if the collider's own are not closed.
[[nodiscard]] inline Mesh container_mesh(std::span<const Collider> colliders, ColliderId id) {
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

/// The collider named by `Fill::inside`, in a set of its own so that queries find it whatever its response or mask.
struct FillContainer {
    Environment environment{{}, Workers(1)};
    ColliderSet collider{};
    Bounds bounds{};

    FillContainer(const SpawnContext& context, ColliderId id) {
        if (id >= context.colliders.all().size()) throw Error(fmt::format("there is no collider {} to fill", id));

        const auto mesh = std::make_shared<const Mesh>(container_mesh(context.colliders.all(), id));
        if (mesh->triangles.empty() || !measure(*mesh).closed()) {
            throw Error(fmt::format("'{}' has no inside to fill; that takes a closed mesh or a tube with caps",
                                    context.colliders.all()[id].name));
        }

        const Transformd pose = context.colliders.pose(id, context.environment);
        for (const Vec3d& vertex : mesh->vertices) bounds.include(apply(pose, vertex));
        collider.add({{.shape = shape::Surface{mesh}, .transform = pose}}, environment);
    }

    [[nodiscard]] std::optional<Touch> nearest(const Vec3d& point, double within) const {
        return collider.nearest(point, within, all_layers, environment);
    }

    /// Whether a ray crosses it an odd number of times, and so starts inside it.
    [[nodiscard]] bool crosses_odd_times(Vec3d from, const Vec3d& direction) const {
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
};

/// Where the particles of a fill may lie: in its box, inside its container, and clear of colliders and other particles.
class FillDomain {
public:
    /// Throws `Error` if the container is not a closed surface, or lies outside the box. `largest` is the largest
    /// bounding radius.
    FillDomain(const SpawnContext& context, const Fill& request, double largest)
        : periodic_(context.environment.settings.periodic),
          largest_(largest),
          container_(request.inside ? std::make_optional<FillContainer>(context, *request.inside) : std::nullopt),
          box_(clipped_box(request.box)),
          region_{min(box_.centre() - splat(largest), box_.low), max(box_.centre() + splat(largest), box_.high)},
          space_(context, region_, request.particle.mask, largest) {}

    [[nodiscard]] const FreeSpace& space() const { return space_; }
    /// An empty grid over the domain, for its balls with their radii multiplied by `scale`.
    [[nodiscard]] IncrementalGrid make_grid(double scale = 1) const { return {region_, periodic_, largest_ * scale}; }
    [[nodiscard]] const Bounds& region() const { return region_; }
    [[nodiscard]] const Vec3d& periodic() const { return periodic_; }

    /// Where the centre of a ball may lie. On an axis where the box is thinner than the ball, that is the box's middle.
    [[nodiscard]] Bounds centres(double radius) const {
        const Bounds centres = box_.grown(-radius * (1 + wall_gap));
        return spanning_periods({min(centres.low, box_.centre()), max(centres.high, box_.centre())});
    }

    /// The same for a clump, as it is turned.
    [[nodiscard]] Bounds centres(const Grain& clump) const {
        Bounds reach;
        Grain{{{}, clump.ball.radius}, clump.shape, clump.orientation}.for_each_sphere([&](const Sphere& sphere) {
            reach.include(Bounds{sphere.position, sphere.position}.grown(sphere.radius * (1 + wall_gap)));
        });
        Bounds centres{box_.low - reach.low, box_.high - reach.high};
        for (int axis = 0; axis < 3; ++axis) {
            if (centres.low[axis] > centres.high[axis]) centres.low[axis] = centres.high[axis] = box_.centre()[axis];
        }
        return spanning_periods(centres);
    }

    /// The nearest position in the result of `centres`.
    [[nodiscard]] Vec3d keep_in(const Bounds& allowed, const Vec3d& position) const {
        Vec3d kept = min(max(position, allowed.low), allowed.high);
        for (int axis = 0; axis < 3; ++axis) {
            if (wraps(axis)) kept[axis] = position[axis];
        }
        return kept;
    }

    /// Calls `visit(normal, gap)` for a clump's sphere and each face of the box, on the axes where the box has room for
    /// the clump however it is turned.
    template <typename Visit>
    void for_each_face(const Grain& clump, const Sphere& sphere, const Visit& visit) const {
        for (int axis = 0; axis < 3; ++axis) {
            if (wraps(axis) || box_.size()[axis] < 2 * clump.bounding_sphere().radius) continue;
            Vec3d normal{};
            normal[axis] = 1;
            visit(normal, sphere.position[axis] - sphere.radius - box_.low[axis]);
            visit(-normal, box_.high[axis] - sphere.position[axis] - sphere.radius);
        }
    }

    [[nodiscard]] std::optional<Touch> nearest_wall(const Vec3d& position, double within) const {
        const auto collider = space_.nearest_collider(position, within);
        const auto container =
            container_ ? container_->nearest(image_in(container_->bounds, position), within) : std::nullopt;
        return container && (!collider || container->distance < collider->distance) ? container : collider;
    }

    /// Whether a clump is in the container, with the radii of its spheres multiplied by `shrink`.
    [[nodiscard]] bool enclosed(const Grain& clump, double shrink = 1) const {
        return enclosed(clump.bounding_sphere()) || clump.all_spheres([&](const Sphere& sphere) {
            return enclosed(Sphere{sphere.position, sphere.radius * shrink});
        });
    }

    [[nodiscard]] bool holds(const Sphere& ball) const { return space_.holds(ball) && enclosed(ball); }

    /// A place for a ball, drawn uniformly from the domain. None if a long search finds none.
    [[nodiscard]] std::optional<Vec3d> draw(double radius, Random& random) const {
        const Bounds box = centres(radius);
        for (int attempt = 0; attempt < most_attempts; ++attempt) {
            const Vec3d position = random.in_box(box);
            if (holds({position, radius})) return position;
        }
        return std::nullopt;
    }

    /// The same clump in a pose that is drawn from those in the domain.
    [[nodiscard]] std::optional<Grain> draw(Grain clump, Random& random) const {
        for (int attempt = 0; attempt < most_attempts; ++attempt) {
            clump.orientation = random_orientation(random);
            clump.ball.position = random.in_box(centres(clump));
            if (!clump.overlaps(space_.existing()) && space_.clear_of_colliders(clump) && enclosed(clump)) return clump;
        }
        return std::nullopt;
    }

    /// Where a ball that is clear of the walls ends up if it is pushed by `push`. It slides along walls, never through.
    /// `slack` starts at 0 and is updated: it is a distance known to be free, which saves most of the queries.
    [[nodiscard]] Vec3d slide(const Sphere& ball, const Vec3d& push, float& slack) const {
        const auto& [start, radius] = ball;
        const double travel = min(length(push), radius * 0.9);
        if (travel == 0) return start;
        Vec3d end = keep_in(centres(radius), start + push * (travel / length(push)));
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
                end = keep_in(centres(radius), end + wall->normal * (radius * wall_gap - gap));
                continue;
            }
            // If the ball overlaps its old place and is clear in both, it cannot have passed through a wall.
            if (length(end - start) >= 2 * radius) break;
            slack = float(gap * (1 - wall_gap));
            return end;
        }
        return start;
    }

private:
    /// A ball keeps this fraction of its radius from a wall, so that rounding cannot leave it overlapping.
    static constexpr double wall_gap = 1e-6;
    static constexpr int most_attempts = 100'000;

    [[nodiscard]] Bounds clipped_box(Bounds box) const {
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

    [[nodiscard]] bool wraps(int axis) const { return periodic_[axis] > 0 && box_.size()[axis] >= periodic_[axis]; }

    [[nodiscard]] Bounds spanning_periods(Bounds bounds) const {
        for (int axis = 0; axis < 3; ++axis) {
            if (!wraps(axis)) continue;
            bounds.low[axis] = 0;
            bounds.high[axis] = periodic_[axis];
        }
        return bounds;
    }

    /// The periodic image of a position that may lie within a container's bounds. Along an axis that the container
    /// spans, that is the one in the box.
    [[nodiscard]] Vec3d image_in(const Bounds& bounds, const Vec3d& position) const {
        Vec3d image = space_.wrapped(position);
        const Vec3d nearest = image_near(image, bounds.centre(), periodic_);
        for (int axis = 0; axis < 3; ++axis) {
            if (bounds.low[axis] > 0 || bounds.high[axis] < periodic_[axis]) image[axis] = nearest[axis];
        }
        return image;
    }

    [[nodiscard]] bool enclosed(const Sphere& ball) const {
        if (!container_) return true;
        const Vec3d centre = image_in(container_->bounds, ball.position);

        // No mesh is likely to have a face along this direction. Testing both ways guards against grazing an edge.
        const Vec3d direction = normalized(Vec3d{std::numbers::e, std::numbers::pi, std::numbers::sqrt2});
        return container_->crosses_odd_times(centre, direction) &&
               !container_->nearest(centre, least_clearance(ball)) && container_->crosses_odd_times(centre, -direction);
    }

    Vec3d periodic_;
    double largest_;
    std::optional<FillContainer> container_;
    Bounds box_;
    Bounds region_;  ///< The box, widened where it is thinner than the largest ball.
    FreeSpace space_;
};

[[noreturn]] inline void refuse_fill(std::size_t count, std::string_view why) {
    throw Error(fmt::format("there is no room to fill with {} particles: {}", count, why));
}
inline constexpr std::string_view no_gap_for_fill =
    "the gaps between colliders and particles are too narrow, or too small a part of the box";

/// The share of the free space that particles would take, or 0 if they may overlap. It samples that space, so that an
/// impossible request is refused before any work that grows with its count.
[[nodiscard]] double estimate_packing(const FillDomain& domain, std::uint32_t count, double mean_volume,
                                      std::uint64_t seed, ParticleId first_id);

/// The clumps of a valid request, in the order of their ids. Throws `Error` if there is no room.
[[nodiscard]] std::vector<Grain> place_clumps(const SpawnContext& context, const Fill& request);

/// Pushes balls apart, within the domain, until none overlaps another. Returns false if they jam first.
[[nodiscard]] bool separate(std::span<Sphere> balls, const FillDomain& domain, std::uint64_t seed,
                            const Workers& workers);

}  // namespace carom::engine
