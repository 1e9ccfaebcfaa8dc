#include "carom/render/collider_models.hpp"

#include <algorithm>

#include "carom/math/geometry.hpp"
#include "carom/render/camera.hpp"
#include "carom/run/clump_geometry.hpp"
#include "render/src/tessellate.hpp"

namespace carom::render {
namespace {

constexpr double glass_opacity = 0.09, marker_opacity = 0.16;

Bounds moved_box(const Transformd& transform, const Bounds& box) {
    Bounds moved;
    if (box.empty()) return moved;
    for (const Vec3d& corner : corners(box)) moved.include(apply(transform, corner));
    return moved;
}

std::optional<Vec3d> plane_normal(const Instant& instant, ColliderId id) {
    const auto* plane = std::get_if<shape::Plane>(&instant.scenery->colliders[id].shape);
    if (plane == nullptr) return std::nullopt;
    return rotate(instant.poses[id].rotation, normalized(plane->normal));
}

/// A point at which an emitter's particles appear, in its own frame. The origin of a mesh may be far from its
/// triangles.
Vec3d source_centre(const Emitter& emitter) {
    const auto* surface = std::get_if<source::Surface>(&emitter.source);
    if (surface == nullptr) return {};
    const std::vector<Vec3d>& vertices = surface->mesh->vertices;
    for (const auto& [first, second, third] : surface->mesh->triangles) {
        const Vec3d &a = vertices[first], &b = vertices[second], &c = vertices[third];
        const double area = triangle_area(a, b, c);
        if (area > 0) return (a + b + c) / 3.0 + triangle_normal(a, b, c) * (0.05 * sqrt(area));
    }
    return {};
}

/// Whether a mesh has a few of the particles or an emitter inside it.
bool holds_particles(const Model& model, const Instant& instant, ColliderId id) {
    const auto holds = [&](const Vec3d& point) {
        const Vec3d local = apply(inverse(instant.poses[id]), point);
        return model.bounds.grown(1e-3 * length(model.bounds.size())).contains(local) && surrounds(model, local);
    };
    for (std::size_t index = 0; index < instant.particles.size(); index += instant.particles.size() / 3 + 1) {
        if (holds(instant.particles[index].position)) return true;
    }
    return std::ranges::any_of(instant.scenery->emitters, [&](const Emitter& emitter) {
        return holds(apply(instant.pose_of(emitter), source_centre(emitter)));
    });
}

bool is_container(const Shape& shape, const Model& model, const Instant& instant, ColliderId id) {
    return std::visit(
        [&]<typename Kind>(const Kind& kind) {
            if constexpr (requires { kind.hollow; }) {
                return kind.hollow;
            } else if constexpr (std::is_same_v<Kind, shape::Surface>) {
                return is_open(model) || holds_particles(model, instant, id);
            } else {
                return std::is_same_v<Kind, shape::Tube> || std::is_same_v<Kind, shape::Wall>;
            }
        },
        shape);
}

/// Outlines are light on a see-through collider and dark on an opaque one. A wall's are bold, because they are all that
/// shows of it from above.
void add_outline(const DrawnCollider& drawn, bool is_wall, Frame& frame) {
    const Rgba colour =
        drawn.colour.alpha < 255 ? with_opacity(drawn.colour.colour, is_wall ? 0.9 : 0.55) : with_opacity({}, 0.25);
    for (const auto& [from, to] : drawn.model->outline) {
        frame.strokes.push_back(
            {frame.local(apply(drawn.pose, from)), frame.local(apply(drawn.pose, to)), is_wall ? 2 : 1.1F, colour});
    }
}

}  // namespace

ColliderModels::ColliderModels(const Instant& first, const Look& look, const Bounds& particle_bounds)
    : look_(look), up_(Camera{.z_up = look.z_up}.up()) {
    // The finite shapes determine the view's bounds. Only then can the endless shapes be cut to those bounds.
    for (ColliderId id = 0; id < first.poses.size(); ++id) {
        built_.push_back(is_endless(first.scenery->colliders[id].shape) ? Built{} : build(first, id));
    }
    view_bounds_ = find_view_bounds(first, particle_bounds);
    lowest_ = dot(view_bounds_.low, up_) - 0.05 * length(view_bounds_.size());
}

Bounds ColliderModels::find_view_bounds(const Instant& first, Bounds particle_bounds) const {
    for (const Emitter& emitter : first.scenery->emitters)
        particle_bounds.include(moved_box(first.pose_of(emitter), extent_of(emitter)));
    Bounds view_bounds = particle_bounds;
    if (!particle_bounds.empty()) view_bounds = periodic_cell(first.scenery->settings.periodic, particle_bounds);

    for (ColliderId id = 0; id < built_.size(); ++id) {
        const Transformd& pose = first.poses[id];
        if (paint_of(look_.colliders, id).opacity == 0) continue;
        if (built_[id].model) {
            view_bounds.include(moved_box(pose * Transformd{.scale = built_[id].scale}, built_[id].model->bounds));
        } else if (const auto* wall = std::get_if<shape::Wall>(&first.scenery->colliders[id].shape)) {
            for (const auto& [x, z] : {wall->from, wall->to}) view_bounds.include(apply(pose, {x, 0, z}));
        }
    }
    if (view_bounds.empty()) view_bounds = Bounds{{}, {}};

    const Vec3d middle = view_bounds.centre();
    for (ColliderId id = 0; id < built_.size(); ++id) {
        if (const auto normal = plane_normal(first, id)) {
            view_bounds.include(middle - *normal * dot(*normal, middle - first.poses[id].position));
        }
    }

    // A ball that falls straight down still needs some room about it.
    const double widest = max_norm(view_bounds.size());
    const Vec3d room = splat(widest > 0 ? 0.04 * widest : 1);
    view_bounds.include({view_bounds.centre() - room, view_bounds.centre() + room});
    return view_bounds;
}

ColliderModels::Built ColliderModels::build(const Instant& instant, ColliderId id) const {
    Built built{.shape = instant.scenery->colliders[id].shape};
    built.endless = is_endless(built.shape);

    // Scenes repeat a few shapes many times over, and all spheres are alike.
    const auto* sphere = std::get_if<shape::Sphere>(&built.shape);
    built.scale = sphere != nullptr ? sphere->radius : 1;
    const auto alike = [&](const Built& other) {
        if (sphere != nullptr) return std::holds_alternative<shape::Sphere>(other.shape);
        return other.model && !other.endless && other.shape == built.shape;
    };
    const auto recent = std::span(built_).last(std::min<std::size_t>(built_.size(), 64));
    if (const auto twin = std::ranges::find_if(recent, alike); twin != recent.end()) {
        built.model = twin->model;
    } else {
        const Bounds view_bounds =
            moved_box(inverse(instant.poses[id]), view_bounds_.grown(1e-3 * length(view_bounds_.size())));
        built.model =
            std::make_shared<Model>(tessellate(sphere != nullptr ? shape::Sphere{} : built.shape, view_bounds));
    }

    // A plane that is too steep for things to lie on is a wall or a lid, and so is drawn see-through.
    const std::optional<Vec3d> normal = plane_normal(instant, id);
    built.container = normal ? dot(*normal, up_) < 0.3 : is_container(built.shape, *built.model, instant, id);
    return built;
}

void ColliderModels::place(const Instant& instant, const Style& style, Frame& frame) {
    const std::vector<Collider>& colliders = instant.scenery->colliders;
    built_.resize(colliders.size());
    frame.ground = {.height = lowest_, .colour = with_opacity(palette::ground_on(style.background), 0.55)};

    for (ColliderId id = 0; id < colliders.size(); ++id) {
        Built& built = built_[id];
        if (!built.model || built.shape != colliders[id].shape) built = build(instant, id);
        const Rgba colour = colour_of(instant, id, style);
        if (!instant.enabled[id] || colour.alpha == 0) continue;

        // The ground is opaque, so a floor that asks to be translucent is drawn as other colliders are.
        const Paint paint = paint_for(instant, id);
        if (!frame.ground.collider && is_floor(instant, id) && paint.opacity.value_or(1) == 1) {
            frame.ground = {.height = dot(instant.poses[id].position, up_),
                            .colour = {paint.colour.value_or(frame.ground.colour.colour)},
                            .collider = id};
        } else if (!built.model->corners.empty()) {
            frame.colliders.push_back({id, built.model, instant.poses[id] * Transformd{.scale = built.scale}, colour});
            add_outline(frame.colliders.back(), std::holds_alternative<shape::Wall>(built.shape), frame);
        }
    }
}

bool ColliderModels::is_floor(const Instant& instant, ColliderId id) const {
    const std::optional<Vec3d> normal = plane_normal(instant, id);
    return normal && dot(*normal, up_) > 1 - 1e-12 && instant.scenery->colliders[id].response != Response::sense;
}

Paint ColliderModels::paint_for(const Instant& instant, ColliderId id) const {
    const std::vector<Collider>& colliders = instant.scenery->colliders;
    Paint paint = paint_of(look_.colliders, id);
    const auto fill_in_from = [&](const Paint& other) {
        if (!paint.colour) paint.colour = other.colour;
        if (!paint.opacity) paint.opacity = other.opacity;
    };
    if (colliders[id].material) fill_in_from(paint_of(look_.materials, *colliders[id].material));
    for (auto above = colliders[id].parent; above && std::holds_alternative<shape::Group>(colliders[*above].shape);
         above = colliders[*above].parent)
        fill_in_from(paint_of(look_.colliders, *above));
    return paint;
}

Rgba ColliderModels::colour_of(const Instant& instant, ColliderId id, const Style& style) const {
    const Collider& collider = instant.scenery->colliders[id];
    Colour colour = built_[id].container ? palette::glass_on(style.background) : palette::solid;
    double opacity = built_[id].container ? glass_opacity : 1;
    if (collider.response != Response::bounce) {
        colour = collider.response == Response::sense ? palette::sensor : palette::absorber;
        opacity = marker_opacity;
    }

    const Paint paint = paint_for(instant, id);
    opacity = paint.opacity.value_or(opacity);
    if (style.see_through == SeeThrough::all) opacity = min(opacity, marker_opacity);
    if (style.see_through == SeeThrough::none && opacity > 0) opacity = 1;
    return with_opacity(paint.colour.value_or(colour), opacity);
}

Bounds bounds_of(const DrawnCollider& drawn) { return moved_box(drawn.pose, drawn.model->bounds); }

Bounds periodic_cell(const Vec3d& periodic, Bounds open) {
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] > 0) open.low[axis] = 0, open.high[axis] = periodic[axis];
    }
    return open;
}

Bounds robust_bounds(std::span<const Particle> particles, std::span<const Clump> clumps) {
    ClumpGeometry geometry(clumps);
    Bounds all;
    for (const Particle& particle : particles) {
        const double reach = clumps.empty() ? particle.radius : geometry.bounding_radius(particle);
        all.include(Bounds{particle.position, particle.position}.grown(reach));
    }
    if (particles.size() < 100) return all;

    // Take the box that leaves out the outermost 2% on each side, and grow it by half its size.
    Bounds most;
    for (int axis = 0; axis < 3; ++axis) {
        std::vector<double> sample;
        for (std::size_t index = 0; index < particles.size(); index += particles.size() / 4096 + 1) {
            sample.push_back(particles[index].position[axis]);
        }
        std::ranges::sort(sample);
        most.low[axis] = sample[sample.size() / 50];
        most.high[axis] = sample[sample.size() - 1 - sample.size() / 50];
    }
    most = most.grown(0.5 * max_norm(most.size()));
    return {max(all.low, most.low), min(all.high, most.high)};
}

}  // namespace carom::render
