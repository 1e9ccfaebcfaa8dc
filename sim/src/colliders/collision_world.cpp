#include "sim/src/colliders/collision_world.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace carom::engine {
namespace {

/// Around a body, in its own frame.
Bounds own_bounds(const CompoundView& body) {
    const bool endless =
        !body.planes.empty() || !body.hollow_spheres.empty() || !is_finite(body.distance_field.contents.size());
    return endless ? Bounds{splat(-infinity), splat(infinity)} : body.distance_field.contents;
}

/// Around a box that has been moved and turned.
Bounds placed(const Bounds& box, const Transformd& pose) {
    const auto [x, y, z] = axes(pose.rotation);
    const auto size_of = [](const Vec3d& side) { return max(side, -side); };
    const Vec3d half = (size_of(x) * box.size().x + size_of(y) * box.size().y + size_of(z) * box.size().z) / 2.0;
    const Vec3d centre = apply(pose, box.centre());
    return {centre - half, centre + half};
}

using Trajectory = std::span<const Trajectories::Point>;

/// Around a box all along a trajectory whose segments turn by `angle` at most.
Bounds swept(const Bounds& box, Trajectory trajectory, double angle) {
    if (!is_finite(box.size())) return box;
    Bounds bounds;
    for (const Trajectories::Point& point : trajectory) bounds.include(placed(box, point.pose));
    return bounds.grown(square(angle) * max_norm(bounds.size()));
}

MotionSegment segment_along(Trajectory trajectory, std::size_t index, const Vec3d& pivot, const Stage& stage) {
    const auto time_at = [&](std::size_t point) {
        return point + 1 == trajectory.size() ? stage.duration
                                              : min(trajectory[point].time - stage.start, stage.duration);
    };
    const Transformd &start = trajectory[2 * index].pose, &middle = trajectory[2 * index + 1].pose,
                     &end = trajectory[2 * index + 2].pose;
    MotionSegment segment{.start_time = time_at(2 * index),
                          .end_time = time_at(2 * index + 2),
                          .start = apply(start, pivot),
                          .end = apply(end, pivot),
                          .start_rotation = start.rotation,
                          .end_rotation = end.rotation};
    if (start == middle && middle == end) return segment;

    const double duration = segment.end_time - segment.start_time;
    const Vec3d early = rotation_vector(middle.rotation * conjugate(start.rotation)) * (2 / duration);
    const Vec3d late = rotation_vector(end.rotation * conjugate(middle.rotation)) * (2 / duration);
    segment.bulge = (apply(middle, pivot) - (segment.start + segment.end) / 2.0) * 4.0;
    segment.start_spin = lerp(early, late, -0.5);
    segment.end_spin = lerp(early, late, 1.5);
    return segment;
}

/// No point of a body that is `width` across, with the pivot in its middle, goes further.
double travel_along(std::span<const MotionSegment> motion_segments, double width) {
    double travel = 0;
    for (const MotionSegment& segment : motion_segments) {
        const double turn =
            max(length(segment.start_spin), length(segment.end_spin)) * (segment.end_time - segment.start_time);
        travel += length(segment.end - segment.start) + length(segment.bulge) + turn * width * 0.52;
    }
    return travel;
}

/// What a moving body, with the bounds of its own frame, adds to the size of the coordinates of a particle that touches
/// it. Its frame's coordinates count only if such a particle can have much smaller ones.
double extent_of(const KinematicBody& body, double own_extent, const MotionSegment& segment) {
    const double position = max_norm(segment.end), pivot = max_norm(body.pivot);
    if (is_finite(body.bounds.size()))
        return max(min(max(position, own_extent), tolerance::extent * max_norm(body.bounds.size())),
                   pivot > 4 * position ? pivot : 0);

    const CompoundView& compound = *body.compound;
    const Vec3d origin = rotate(conjugate(segment.end_rotation), -segment.end);
    double nearest = compound.hollow_spheres.empty() && compound.distance_field.contents.empty() ? infinity : 0;
    for (const Tagged<Plane>& plane : compound.planes)
        nearest = min(nearest, abs(signed_distance(plane.shape, origin)));
    const double extent = max(position, own_extent);
    return extent > 4 * nearest ? extent : 0;
}

/// Sets a kinematic body, which has the bounds of its own frame, on its moving frame's trajectory.
void set_trajectory(Trajectory trajectory, double own_extent, KinematicBody& body, StageStore& store) {
    body.motion_segments = std::uint32_t(store.motion_segments.size());
    body.segment_count = std::uint32_t(trajectory.size() / 2);
    for (std::size_t segment = 0; segment < body.segment_count; ++segment) {
        store.motion_segments.push_back(segment_along(trajectory, segment, body.pivot, store.stage));
    }
    body.moves = std::ranges::any_of(
        trajectory, [&](const Trajectories::Point& point) { return point.pose != trajectory[0].pose; });
    if (!body.senses)
        store.stage.extent = max(store.stage.extent, extent_of(body, own_extent, store.motion_segments.back()));
    if (!is_finite(body.bounds.size())) return;

    body.travel =
        travel_along(std::span(store.motion_segments).subspan(body.motion_segments), length(body.bounds.size()));
    body.bounds = swept(body.bounds, trajectory, tolerance::segment_turn);
    // Between two points of the trajectory, a parabola strays by a sixteenth of its bulge.
    double bulge = 0;
    for (const MotionSegment& segment : std::span(store.motion_segments).subspan(body.motion_segments))
        bulge = max(bulge, max_norm(segment.bulge));
    body.bounds = body.bounds.grown(bulge / 16 + store.stage.skin(body.bounds.high));
}

/// Makes `first` the first periodic image of a group whose shapes have these `bounds`, and appends the others.
void add_images(const CollisionWorld::RigidGroup& group, const Bounds& bounds, Trajectory trajectory,
                KinematicBody& first, StageStore& store) {
    const Vec3d& periodic = store.stage.periodic;
    // Of a cavity, every image is needed that is the nearest to some point of the box.
    const double margin = group.senses ? 0 : group.encloses ? 0.5 : image_margin;
    const std::vector<Vec3d> shifts = image_shifts(bounds, trajectory, group.overhang, margin, periodic);
    for (int axis = 0; group.encloses && axis < 3; ++axis) {
        if (std::isfinite(bounds.size()[axis])) first.pivot[axis] = bounds.centre()[axis];
        if (shifts.front()[axis] != shifts.back()[axis]) first.enclosed_axes |= 1U << axis;
    }

    const KinematicBody unplaced = first;
    const auto first_image = std::uint32_t(store.kinematic_bodies.size());
    std::vector<Trajectories::Point> shifted;
    for (const Vec3d& shift : shifts) {
        KinematicBody& body = &shift == shifts.data() ? first : store.kinematic_bodies.emplace_back(unplaced);
        shifted.assign(trajectory.begin(), trajectory.end());
        for (Trajectories::Point& point : shifted) point.pose.position += shift;
        set_trajectory(shifted, group.body->extent(), body, store);
        body.shift = shift;
    }
    first.first_image = first_image;
    first.image_count = std::uint32_t(shifts.size() - 1);
}

}  // namespace

void CollisionWorld::update(std::span<const Collider> colliders, const WorldSettings& settings,
                            const Workers& workers) {
    hierarchy_ = Hierarchy(colliders);
    periodic_ = settings.periodic;
    std::vector<PeriodicPart> repeated;
    if (periodic_ != Vec3d{}) repeated = periodic_parts(colliders, hierarchy_, periodic_);
    group(colliders, repeated, workers);
    describe_surfaces(colliders, settings);
    find_load_sites(colliders, repeated);
    find_numberings();
    laws_ = contact_laws(settings);
    molar_masses_ = {settings.materials[0].molar_mass};
    for (const Material& material : settings.materials) molar_masses_.push_back(material.molar_mass);
    measures_load_ = std::ranges::any_of(surfaces_, &SurfaceProperties::measures_load);
}

void CollisionWorld::group(std::span<const Collider> colliders, std::span<const PeriodicPart> repeated,
                           const Workers& workers) {
    // A collider that encloses has a group to itself.
    using Key = std::tuple<std::optional<ColliderId>, std::optional<std::size_t>, bool, Overhang>;
    std::map<Key, std::vector<CompoundPart>> groups{{{}, {}}};
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (std::holds_alternative<shape::Group>(colliders[id].shape)) continue;
        const std::optional<std::size_t> moving_frame = hierarchy_.moving_frame_of(id);
        const bool senses = colliders[id].response == Response::sense;
        if (repeated.empty()) {
            groups[{{}, moving_frame, senses, {}}].push_back({id, colliders[id].shape, hierarchy_.in_moving_frame(id)});
            continue;
        }
        const std::optional encloser = repeated[id].encloses ? std::optional(id) : std::nullopt;
        std::ranges::copy(repeated[id].parts,
                          std::back_inserter(groups[{encloser, moving_frame, senses, repeated[id].overhang}]));
    }

    const auto first_collider = [](const std::vector<CompoundPart>& parts) {
        return parts.empty() ? no_index : parts[0].collider;
    };
    std::map<ColliderId, RigidGroup> before;
    for (RigidGroup& group : groups_) before[first_collider(group.parts)] = std::move(group);
    groups_.clear();
    for (auto& [key, parts] : groups) {
        const auto [encloser, moving_frame, senses, overhang] = key;
        RigidGroup group = std::move(before[first_collider(parts)]);
        if (!group.body || group.senses != senses || group.parts != parts) {
            const auto body = std::make_shared<const Compound>(build_compound(parts, senses, workers));
            group = {moving_frame, senses, std::move(parts), body, nullptr, body->view()};
        }
        group.moving_frame = moving_frame;
        group.overhang = overhang;
        group.encloses = encloser.has_value();
        if (repeated.empty() || !(moving_frame || encloser)) {
            group.repeated_bounds.reset();
        } else if (!group.repeated_bounds) {
            Bounds& bounds = group.repeated_bounds.emplace();
            for (const CompoundPart& part : group.parts) bounds.include(bounds_of(part.shape, part.transform, senses));
        }
        groups_.push_back(std::move(group));
    }
}

void CollisionWorld::describe_surfaces(std::span<const Collider> colliders, const WorldSettings& settings) {
    surfaces_.assign(colliders.size(), {});
    std::map<std::optional<ColliderId>, std::uint32_t> joints{{std::nullopt, no_index}};
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (colliders[id].joint) joints.emplace(id, std::uint32_t(joints.size() - 1));
    }
    for (std::uint32_t index = 0; const RigidGroup& group : groups_) {
        for (const CompoundPart& part : group.parts) {
            const Collider& collider = colliders[part.collider];
            const auto* sphere = std::get_if<shape::Sphere>(&collider.shape);
            const Material& material = settings.materials[collider.material.value_or(0)];
            const bool measures_load = collider.gauges.load || collider.gauges.map;
            surfaces_[part.collider] = {.mask = hierarchy_.enabled(part.collider) ? collider.mask : 0,
                                        .body = index > 0 ? index - 1 : no_index,
                                        .joint = joints.at(hierarchy_.joint_of(part.collider)),
                                        .material = wall_column(collider.material, settings),
                                        .response = collider.response,
                                        .concave = sphere != nullptr && sphere->hollow,
                                        .measures_load = measures_load,
                                        .counts = collider.gauges.any(),
                                        .diffuse = material.diffuse,
                                        .temperature = material.temperature,
                                        .sticking = material.sticking};
            SurfaceProperties& surface = surfaces_[part.collider];
            surface.plain = surface.response == Response::bounce && surface.diffuse == 0 && surface.sticking == 0;
        }
        ++index;
    }
    for (std::uint32_t index = 0; const ColliderId belt : hierarchy_.belts()) {
        surfaces_[belt].belt = index++;
        surfaces_[belt].plain = false;
    }
}

void CollisionWorld::find_load_sites(std::span<const Collider> colliders, std::span<const PeriodicPart> repeated) {
    load_sites_.clear();
    site_vectors_.clear();
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const Collider& collider = colliders[id];
        const std::vector<Vec3d> normals = collider.gauges.load ? face_normals(collider) : std::vector<Vec3d>{};
        if (!collider.gauges.any() || (repeated.empty() && normals.empty())) continue;
        surfaces_[id].load_site = std::uint32_t(load_sites_.size());
        LoadSite& site = load_sites_.emplace_back(LoadSite{.triangles = std::uint32_t(feature_count(collider.shape)),
                                                           .first_face = std::uint32_t(site_vectors_.size()),
                                                           .face_count = std::uint32_t(normals.size())});
        for (const Vec3d& normal : normals)
            site_vectors_.push_back(rotate(hierarchy_.in_moving_frame(id).rotation, normal));
        if (repeated.empty() || repeated[id].shifts.empty()) continue;
        site.first_shift = std::uint32_t(site_vectors_.size());
        std::ranges::copy(repeated[id].shifts, std::back_inserter(site_vectors_));
    }
}

void CollisionWorld::find_numberings() {
    numberings_.clear();
    for (const RigidGroup& group : groups_) {
        for (const CompoundPart& part : group.parts) {
            Numbering numbering{feature_count(part.shape), {}};
            if (const auto* surface = std::get_if<shape::Surface>(&part.shape))
                numbering.numbers = surface->mesh->numbers;
            if (part.image == 0 && numbering.numbers.empty()) continue;
            if (part.collider >= numberings_.size()) numberings_.resize(part.collider + 1);
            numberings_[part.collider] = numbering;
        }
    }
}

void CollisionWorld::fit_distance_fields(std::size_t count, double room, const Workers& workers) {
    // A grid pays for itself only if many particles use it, and only while it fits a core's cache.
    constexpr double cells_each = 10, fewest = 2500, most = 1e6;
    const double whole = min(cells_each * double(count), most), cell = 2 * room / DistanceFieldView::band;
    const std::size_t fractions = groups_.size() / 4 + 1;
    for (RigidGroup& group : groups_) {
        // Every particle asks the static body's grid, so that one is not cut down to make room for the kinematic
        // bodies'.
        const double cells = &group == groups_.data() ? whole : whole / double(fractions);
        if (cells < fewest) return;
        const bool too_short = room * group.view.distance_field.per_cell > DistanceFieldView::band;
        const bool too_coarse = cells > 3 * group.asked_cells || cell < group.asked_cell / 16;
        if (!too_coarse && (!too_short || group.view.distance_field.cells.empty())) continue;
        group.distance_field = std::make_shared<const DistanceField>(group.view, cell, cells, workers);
        group.view.distance_field = group.distance_field->view();
        group.asked_cell = cell;
        group.asked_cells = cells;
    }
}

void CollisionWorld::prepare_stage(const WorldSettings& settings, double from, double to, double duration,
                                   StageStore& store) const {
    const Compound& fixed = *groups_[0].body;
    store.stage = {.start = from,
                   .end = to,
                   .latest = to > from ? std::nextafter(to, from) : to,
                   .duration = duration,
                   .dt = settings.dt,
                   .gravity = settings.gravity + Vec3d{},  // No -0, whose sign would depend on the path taken.
                   .drag = settings.drag,
                   .gravity_size = length(settings.gravity),
                   .rest_speed = settings.rest_speed.value_or(-1),
                   .seed = settings.seed,
                   .periodic = settings.periodic,
                   .stride = splat(infinity),
                   .extent = min(fixed.extent(), tolerance::extent * fixed.largest_size()),
                   .static_body = &groups_[0].view,
                   .surfaces = surfaces_,
                   .load_sites = load_sites_,
                   .site_vectors = site_vectors_,
                   .laws = laws_,
                   .law_columns = std::uint32_t(laws_.size() / (settings.materials.size() + 1)),
                   .molar_masses = molar_masses_,
                   .measures_load = measures_load_};
    store.belts.clear();
    for (const ColliderId belt : hierarchy_.belts())
        store.belts.push_back(hierarchy_.surface_velocity(belt, (from + to) / 2));
    add_kinematic_bodies(from, to, store);

    Stage& stage = store.stage;
    stage.belts = store.belts;
    stage.kinematic_bodies = store.kinematic_bodies;
    stage.motion_segments = store.motion_segments;
    double furthest = fixed.extent();
    for (const MotionSegment& segment : store.motion_segments) furthest = max(furthest, max_norm(segment.end));
    // The images that a particle leaves and meets at a face differ by the rounding of a period.
    if (!surfaces_.empty()) stage.extent = max(stage.extent, max_norm(periodic_) / tolerance::longest_chord);
    // With no extent there are only planes, which have no seams to slip through.
    stage.has_far_colliders = stage.extent > 0 && furthest > tolerance::longest_chord * stage.extent;
    if (store.kinematic_bodies.size() > 8) {
        const auto body_bounds = [&](std::size_t body) { return store.kinematic_bodies[body].bounds; };
        store.body_bvh = Bvh16(store.kinematic_bodies.size(), body_bounds, 1, Workers(1));
        stage.body_bvh = store.body_bvh.view();
        stage.body_order = store.body_bvh.order();
    }
}

void CollisionWorld::add_kinematic_bodies(double from, double to, StageStore& store) const {
    store.kinematic_bodies.assign(groups_.size() - 1, {});
    store.motion_segments.clear();
    if (groups_.size() == 1) return;
    const Trajectories trajectories = hierarchy_.trajectories(from, to, tolerance::segment_turn);
    const std::array<Trajectories::Point, 3> standing{{{from}, {(from + to) / 2}, {to}}};
    for (std::size_t index = 0; const RigidGroup& group : std::span(groups_).subspan(1)) {
        const Bounds own = own_bounds(group.view);
        KinematicBody body{&group.view, is_finite(own.size()) ? own.centre() : Vec3d{}, own};
        body.senses = group.senses;
        if (!group.parts.empty()) body.joint = surfaces_[group.parts[0].collider].joint;
        const Trajectory trajectory = group.moving_frame ? trajectories.of(*group.moving_frame) : standing;
        if (group.repeated_bounds) {
            add_images(group, *group.repeated_bounds, trajectory, body, store);
        } else if (group.moving_frame) {
            set_trajectory(trajectory, group.body->extent(), body, store);
        }
        store.kinematic_bodies[index++] = body;
    }
}

std::vector<CollisionWorld::TurningBody> CollisionWorld::turning_bodies(double from, double to) const {
    const Trajectories trajectories = hierarchy_.trajectories(from, to, tolerance::stage_turn);
    std::vector<TurningBody> found;
    for (const RigidGroup& group : groups_) {
        if (!group.moving_frame || group.senses) continue;
        const Trajectory trajectory = trajectories.of(*group.moving_frame);
        const std::size_t segment_count = trajectory.size() / 2;
        if (segment_count == 1) continue;
        Bounds bounds = swept(own_bounds(group.view), trajectory, tolerance::stage_turn);
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic_[axis] > 0) bounds.low[axis] = -infinity, bounds.high[axis] = infinity;
        }
        found.push_back({bounds, segment_count});
    }
    return found;
}

}  // namespace carom::engine
