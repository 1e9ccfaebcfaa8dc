#include "carom/sim/scenery/scenery.hpp"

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

Stretch stretch_through(const Vec3d& pivot, const Transformd& start, const Transformd& middle, const Transformd& end,
                        double duration) {
    const Vec3d from = apply(start, pivot), to = apply(end, pivot);
    if (start == middle && middle == end) return {from, to, {}, start.rotation, end.rotation, {}, {}};
    const Vec3d early = rotation_vector(middle.rotation * conjugate(start.rotation)) * (2 / duration);
    const Vec3d late = rotation_vector(end.rotation * conjugate(middle.rotation)) * (2 / duration);
    return {from,
            to,
            (apply(middle, pivot) - (from + to) / 2.0) * 4.0,
            start.rotation,
            end.rotation,
            lerp(early, late, -0.5),
            lerp(early, late, 1.5)};
}

}  // namespace

void Scenery::update(std::span<const Collider> colliders, const WorldSettings& settings, const Workers& workers) {
    hierarchy_ = Hierarchy(colliders);
    group(colliders, workers);
    describe_surfaces(colliders, settings);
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

void Scenery::suit(std::size_t count, double room, const Workers& workers) {
    // A grid pays for itself only if many particles use it, and only while it fits a core's cache.
    constexpr double cells_each = 10, fewest = 2500, most = 1e6;
    const std::size_t shares = assemblies_.size() / 4 + 1;
    const double cells = min(cells_each * double(count), most) / double(shares);
    const double cell = 2 * room / ClearanceView::band;
    if (cells < fewest) return;
    for (Assembly& assembly : assemblies_) {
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
    stage.knots = store.knots;
    stage.stretches = store.stretches;
    if (store.props.size() > 8) {
        const auto prop_bounds = [&](std::size_t prop) { return store.props[prop].bounds; };
        store.prop_tree = Tree(store.props.size(), prop_bounds, 1, Workers(1));
        stage.prop_tree = store.prop_tree.view();
        stage.prop_order = store.prop_tree.order();
    }
}

void Scenery::trace_props(double from, double to, StageStore& store) const {
    const std::size_t carriers = hierarchy_.carriers().size();
    store.knots = {from, to};
    if (carriers > 0 && to > from) store.knots = hierarchy_.knots(from, to, tolerance::piece);
    const std::size_t pieces = store.knots.size() - 1;

    // Every carrier's pose at each knot, and midway to the next.
    std::vector<Transformd> poses(carriers * (2 * pieces + 1));
    for (std::size_t half = 0; carriers > 0 && half <= 2 * pieces; ++half) {
        const double time = (store.knots[half / 2] + store.knots[(half + 1) / 2]) / 2;
        hierarchy_.carrier_poses(time, std::span(poses).subspan(half * carriers, carriers));
    }
    for (double& knot : store.knots) knot = min(knot - from, store.stage.duration);
    store.knots.back() = store.stage.duration;

    store.props.clear();
    store.stretches.clear();
    for (const Assembly& assembly : std::span(assemblies_).subspan(1)) {
        const Bounds own = bounds_of(assembly.view);
        const bool bounded = is_finite(own.size());
        Prop& prop = store.props.emplace_back(Prop{&assembly.view, bounded ? own.centre() : Vec3d{}, own});
        prop.senses = assembly.senses;
        if (!assembly.carrier) continue;

        const auto pose = [&](std::size_t half) { return poses[half * carriers + *assembly.carrier]; };
        prop.stretches = std::uint32_t(store.stretches.size());
        for (std::size_t piece = 0; piece < pieces; ++piece) {
            const Transformd start = pose(2 * piece), middle = pose(2 * piece + 1), end = pose(2 * piece + 2);
            store.stretches.push_back(
                stretch_through(prop.pivot, start, middle, end, store.knots[piece + 1] - store.knots[piece]));
            prop.moves |= start != middle || middle != end;
        }
        if (!prop.senses) store.stage.reach = max(store.stage.reach, max_norm(store.stretches.back().end));
        if (!bounded) continue;
        prop.travel = 0;
        for (std::size_t piece = 0; piece < pieces; ++piece) {
            const Stretch& stretch = store.stretches[prop.stretches + piece];
            const double turn = max(length(stretch.start_spin), length(stretch.end_spin)) *
                                (store.knots[piece + 1] - store.knots[piece]);
            prop.travel +=
                length(stretch.end - stretch.start) + length(stretch.bulge) + turn * length(own.size()) * 0.52;
        }
        prop.bounds = {};
        for (std::size_t half = 0; half <= 2 * pieces; ++half) prop.bounds.include(placed(own, pose(half)));
        prop.bounds = prop.bounds.grown(square(tolerance::piece) * max_norm(prop.bounds.size()) +
                                        store.stage.skin(prop.bounds.high));
    }
}

}  // namespace carom::engine
