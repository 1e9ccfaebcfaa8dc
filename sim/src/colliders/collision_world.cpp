#include "sim/src/colliders/collision_world.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace carom::engine {
namespace {

/// Around a body, in its own frame.
Bounds bounds_of(const BodyView& body) {
    const bool endless = !body.planes.empty() || !body.bowls.empty() || !is_finite(body.clearance.contents.size());
    return endless ? Bounds{splat(-infinity), splat(infinity)} : body.clearance.contents;
}

/// Around a box that has been moved and turned.
Bounds placed(const Bounds& box, const Transformd& pose) {
    const auto [x, y, z] = axes(pose.rotation);
    const auto size_of = [](const Vec3d& side) { return max(side, -side); };
    const Vec3d half = (size_of(x) * box.size().x + size_of(y) * box.size().y + size_of(z) * box.size().z) / 2.0;
    const Vec3d centre = apply(pose, box.centre());
    return {centre - half, centre + half};
}

using Course = std::span<const Courses::Point>;

/// Around a box all along a course whose pieces turn by `angle` at most.
Bounds swept(const Bounds& box, Course course, double angle) {
    if (!is_finite(box.size())) return box;
    Bounds bounds;
    for (const Courses::Point& point : course) bounds.include(placed(box, point.pose));
    return bounds.grown(square(angle) * max_norm(bounds.size()));
}

Stretch stretch_along(Course course, std::size_t piece, const Vec3d& pivot, const Stage& stage) {
    const auto time_at = [&](std::size_t point) {
        return point + 1 == course.size() ? stage.duration : min(course[point].time - stage.start, stage.duration);
    };
    const Transformd &start = course[2 * piece].pose, &middle = course[2 * piece + 1].pose,
                     &end = course[2 * piece + 2].pose;
    Stretch stretch{.start_time = time_at(2 * piece),
                    .end_time = time_at(2 * piece + 2),
                    .start = apply(start, pivot),
                    .end = apply(end, pivot),
                    .start_rotation = start.rotation,
                    .end_rotation = end.rotation};
    if (start == middle && middle == end) return stretch;

    const double duration = stretch.end_time - stretch.start_time;
    const Vec3d early = rotation_vector(middle.rotation * conjugate(start.rotation)) * (2 / duration);
    const Vec3d late = rotation_vector(end.rotation * conjugate(middle.rotation)) * (2 / duration);
    stretch.bulge = (apply(middle, pivot) - (stretch.start + stretch.end) / 2.0) * 4.0;
    stretch.start_spin = lerp(early, late, -0.5);
    stretch.end_spin = lerp(early, late, 1.5);
    return stretch;
}

/// No point of a body that is `width` across, with the pivot in its middle, goes further.
double travel_along(std::span<const Stretch> stretches, double width) {
    double travel = 0;
    for (const Stretch& stretch : stretches) {
        const double turn =
            max(length(stretch.start_spin), length(stretch.end_spin)) * (stretch.end_time - stretch.start_time);
        travel += length(stretch.end - stretch.start) + length(stretch.bulge) + turn * width * 0.52;
    }
    return travel;
}

/// Sets a prop, which has the bounds of its own frame, on its carrier's course.
void follow(Course course, Prop& prop, StageStore& store) {
    prop.stretches = std::uint32_t(store.stretches.size());
    prop.pieces = std::uint32_t(course.size() / 2);
    for (std::size_t piece = 0; piece < prop.pieces; ++piece) {
        store.stretches.push_back(stretch_along(course, piece, prop.pivot, store.stage));
    }
    prop.moves = std::ranges::any_of(course, [&](const Courses::Point& point) { return point.pose != course[0].pose; });
    if (!prop.senses) store.stage.reach = max(store.stage.reach, max_norm(store.stretches.back().end));
    if (!is_finite(prop.bounds.size())) return;

    prop.travel = travel_along(std::span(store.stretches).subspan(prop.stretches), length(prop.bounds.size()));
    prop.bounds = swept(prop.bounds, course, tolerance::piece);
    // Between two points of the course, a parabola strays by a sixteenth of its bulge.
    double bulge = 0;
    for (const Stretch& stretch : std::span(store.stretches).subspan(prop.stretches))
        bulge = max(bulge, max_norm(stretch.bulge));
    prop.bounds = prop.bounds.grown(bulge / 16 + store.stage.skin(prop.bounds.high));
}

}  // namespace

void Scenery::update(std::span<const Collider> colliders, const WorldSettings& settings, const Workers& workers) {
    hierarchy_ = Hierarchy(colliders);
    group(colliders, workers);
    describe_surfaces(colliders, settings);
    find_numbers();
    laws_ = contact_laws(settings);
    molar_masses_ = {settings.materials[0].molar_mass};
    for (const Material& material : settings.materials) molar_masses_.push_back(material.molar_mass);
    weighs_ = std::ranges::any_of(surfaces_, &Surface::weighs);
    reach_ = 0;
    for (const Assembly& assembly : assemblies_) {
        if (!assembly.senses) reach_ = max(reach_, assembly.body->reach());
    }
}

void Scenery::group(std::span<const Collider> colliders, const Workers& workers) {
    std::map<std::pair<std::optional<std::size_t>, bool>, std::vector<Part>> groups{{{std::nullopt, false}, {}}};
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (std::holds_alternative<shape::Group>(colliders[id].shape)) continue;
        groups[{hierarchy_.carrier_of(id), colliders[id].response == Response::sense}].push_back(
            {id, colliders[id].shape, hierarchy_.in_carrier(id)});
    }

    const auto first_collider = [](const std::vector<Part>& parts) {
        return parts.empty() ? no_index : parts[0].collider;
    };
    std::map<ColliderId, Assembly> before;
    for (Assembly& assembly : assemblies_) before[first_collider(assembly.parts)] = std::move(assembly);
    assemblies_.clear();
    for (auto& [key, parts] : groups) {
        const auto [carrier, senses] = key;
        Assembly assembly = std::move(before[first_collider(parts)]);
        if (!assembly.body || assembly.senses != senses || assembly.parts != parts) {
            const auto body = std::make_shared<const Body>(assemble(parts, senses, workers));
            assembly = {carrier, senses, std::move(parts), body, nullptr, body->view()};
        }
        assembly.carrier = carrier;
        assemblies_.push_back(std::move(assembly));
    }
}

void Scenery::describe_surfaces(std::span<const Collider> colliders, const WorldSettings& settings) {
    surfaces_.assign(colliders.size(), {});
    for (std::uint32_t index = 0; const Assembly& assembly : assemblies_) {
        for (const Part& part : assembly.parts) {
            const Collider& collider = colliders[part.collider];
            const auto* sphere = std::get_if<shape::Sphere>(&collider.shape);
            const Material& material = settings.materials[collider.material.value_or(0)];
            const bool weighs = collider.gauges.load || collider.gauges.map;
            surfaces_[part.collider] = {.mask = hierarchy_.enabled(part.collider) ? collider.mask : 0,
                                        .prop = index > 0 ? index - 1 : no_index,
                                        .material = law_index(collider.material),
                                        .response = collider.response,
                                        .concave = sphere != nullptr && sphere->hollow,
                                        .weighs = weighs,
                                        .counts = collider.gauges.any(),
                                        .diffuse = material.diffuse,
                                        .temperature = material.temperature,
                                        .sticking = material.sticking};
            Surface& surface = surfaces_[part.collider];
            surface.plain = surface.response == Response::bounce && surface.diffuse == 0 && surface.sticking == 0;
        }
        ++index;
    }
    for (std::uint32_t index = 0; const ColliderId belt : hierarchy_.belts()) {
        surfaces_[belt].belt = index++;
        surfaces_[belt].plain = false;
    }
}

void Scenery::find_numbers() {
    numbers_.clear();
    for (const Assembly& assembly : assemblies_) {
        for (const Part& part : assembly.parts) {
            const auto* surface = std::get_if<shape::Surface>(&part.shape);
            if (surface == nullptr || surface->mesh->numbers.empty()) continue;
            if (part.collider >= numbers_.size()) numbers_.resize(part.collider + 1);
            numbers_[part.collider] = surface->mesh->numbers;
        }
    }
}

void Scenery::suit(std::size_t count, double room, const Workers& workers) {
    // A grid pays for itself only if many particles use it, and only while it fits a core's cache.
    constexpr double cells_each = 10, fewest = 2500, most = 1e6;
    const double whole = min(cells_each * double(count), most), cell = 2 * room / ClearanceView::band;
    const std::size_t shares = assemblies_.size() / 4 + 1;
    for (Assembly& assembly : assemblies_) {
        // Every particle asks the fixed body's grid, so that one is not cut down to make room for the props'.
        const double cells = &assembly == assemblies_.data() ? whole : whole / double(shares);
        if (cells < fewest) return;
        const bool too_short = room * assembly.view.clearance.per_cell > ClearanceView::band;
        const bool too_coarse = cells > 3 * assembly.asked_cells || cell < assembly.asked_cell / 16;
        if (!too_coarse && (!too_short || assembly.view.clearance.cells.empty())) continue;
        assembly.clearance = std::make_shared<const Clearance>(assembly.body->measure_clearance(cell, cells, workers));
        assembly.view.clearance = assembly.clearance->view();
        assembly.asked_cell = cell;
        assembly.asked_cells = cells;
    }
}

void Scenery::trace(const WorldSettings& settings, double from, double to, double duration, StageStore& store) const {
    store.stage = {.start = from,
                   .end = to,
                   .latest = to > from ? std::nextafter(to, from) : to,
                   .duration = duration,
                   .dt = settings.dt,
                   .gravity = settings.gravity + Vec3d{},  // No -0, whose sign would depend on the path taken.
                   .drag = settings.drag,
                   .rest_speed = settings.rest_speed.value_or(2 * length(settings.gravity) * settings.dt),
                   .seed = settings.seed,
                   .periodic = settings.periodic,
                   .stride = splat(infinity),
                   .reach = reach_,
                   .fixed = &assemblies_[0].view,
                   .surfaces = surfaces_,
                   .laws = laws_,
                   .law_sides = std::uint32_t(settings.materials.size() + 1),
                   .molar_masses = molar_masses_,
                   .weighs = weighs_};
    store.belts.clear();
    for (const ColliderId belt : hierarchy_.belts())
        store.belts.push_back(hierarchy_.surface_velocity(belt, (from + to) / 2));
    trace_props(from, to, store);

    Stage& stage = store.stage;
    stage.belts = store.belts;
    stage.props = store.props;
    stage.stretches = store.stretches;
    if (store.props.size() > 8) {
        const auto prop_bounds = [&](std::size_t prop) { return store.props[prop].bounds; };
        store.prop_tree = Tree(store.props.size(), prop_bounds, 1, Workers(1));
        stage.prop_tree = store.prop_tree.view();
        stage.prop_order = store.prop_tree.order();
    }
}

void Scenery::trace_props(double from, double to, StageStore& store) const {
    store.props.clear();
    store.stretches.clear();
    if (assemblies_.size() == 1) return;
    const Courses courses = hierarchy_.courses(from, to, tolerance::piece);
    for (const Assembly& assembly : std::span(assemblies_).subspan(1)) {
        const Bounds own = bounds_of(assembly.view);
        Prop& prop =
            store.props.emplace_back(Prop{&assembly.view, is_finite(own.size()) ? own.centre() : Vec3d{}, own});
        prop.senses = assembly.senses;
        if (assembly.carrier) follow(courses.of(*assembly.carrier), prop, store);
    }
}

std::vector<Scenery::Tilter> Scenery::tilters(double from, double to) const {
    const Courses courses = hierarchy_.courses(from, to, tolerance::tilt);
    std::vector<Tilter> found;
    for (const Assembly& assembly : assemblies_) {
        if (!assembly.carrier || assembly.senses) continue;
        const Course course = courses.of(*assembly.carrier);
        const std::size_t pieces = course.size() / 2;
        if (pieces > 1) found.push_back({swept(bounds_of(assembly.view), course, tolerance::tilt), pieces});
    }
    return found;
}

}  // namespace carom::engine
