#include "sim/src/ballistic/cuda/device_colliders.hpp"

#include <map>

#include "carom/sim/error.hpp"
#include "sim/src/ballistic/cuda/warp_queue.hpp"

namespace carom::engine::cuda {
namespace {

TreeView pack_tree(Parcel& parcel, const TreeView& wide, const NarrowTree& tree) {
    return wide.narrowed({parcel.add<Fork>(tree.forks), parcel.add<Leaf>(tree.leaves).data(),
                          parcel.add<std::uint32_t>(tree.items).data()});
}

BodyView send_geometry(Executor& executor, Parcel& geometry, const BodyView& body, const Workers& workers) {
    const NarrowTree solid_tree(body.solid_tree, {}, workers), facet_tree(body.facet_tree, body.facets, workers);
    if (std::max(facet_tree.forks.size(), facet_tree.leaves.size()) > Task::most_indices)
        throw Error("this scene has too many triangles for a GPU; use the device cpu");
    BodyView sent;
    geometry.send(executor, [&](Parcel& parcel) {
        sent = {parcel.add(body.planes),
                parcel.add(body.bowls),
                parcel.add(body.solids),
                parcel.add(body.solid_planes),
                parcel.add(body.solid_edges),
                parcel.add(body.facets),
                parcel.add(body.facet_tags),
                pack_tree(parcel, body.solid_tree, solid_tree),
                pack_tree(parcel, body.facet_tree, facet_tree),
                body.clearance};
    });
    return sent;
}

/// `shared` is a stage whose tables, which do not change with time, are in the parcel already.
Stage pack_stage(Parcel& parcel, Stage stage, const Stage& shared, std::span<const BodyView> bodies) {
    stage.fixed = bodies.data();
    stage.surfaces = shared.surfaces;
    stage.laws = shared.laws;
    stage.molar_masses = shared.molar_masses;
    stage.belts = parcel.add(stage.belts);
    stage.stretches = parcel.add(stage.stretches);

    std::vector props(stage.props.begin(), stage.props.end());
    for (std::size_t prop = 0; prop + 1 < bodies.size(); ++prop) props[prop].body = &bodies[prop + 1];
    stage.props = parcel.add<Prop>(props);
    if (!stage.prop_tree.empty()) {
        stage.prop_tree = pack_tree(parcel, stage.prop_tree, NarrowTree(stage.prop_tree, {}, Workers(1)));
        stage.prop_order = parcel.add(stage.prop_order);
    }
    return stage;
}

std::vector<Watch> watches_of(std::span<const StageStore> steps) {
    const Stage& first = steps[0].stage;
    if (first.props.empty() && !first.wraps()) return {};
    std::vector<Watch> watches;
    for (const StageStore& step : first.stretches.empty() ? steps.first(1) : steps) watches.emplace_back(step.stage);
    return watches;
}

}  // namespace

void Mirror::update(Executor& executor, const Scenery& scenery, const Workers& workers) {
    const auto holds = [](const Copy& copy, const Scenery::Assembly& assembly) {
        return copy.body == assembly.body && copy.clearance == assembly.clearance;
    };
    if (std::ranges::equal(copies_, scenery.assemblies(), holds)) return;

    std::map<const Body*, Copy> before;
    for (Copy& copy : std::exchange(copies_, {})) before[copy.body.get()] = std::move(copy);
    for (const Scenery::Assembly& assembly : scenery.assemblies()) {
        Copy copy = std::move(before[assembly.body.get()]);
        if (!copy.body) copy.view = send_geometry(executor, copy.geometry, assembly.body->view(), workers);
        if (copy.clearance != assembly.clearance) {
            copy.view.clearance = assembly.view.clearance;
            copy.cells.send(executor, [&](Parcel& parcel) {
                copy.view.clearance.cells = parcel.add(assembly.view.clearance.cells);
            });
        }
        copy.body = assembly.body;
        copy.clearance = assembly.clearance;
        copies_.push_back(std::move(copy));
    }
}

void Mirror::send(Executor& executor, std::span<const StageStore> steps, FlightJob& job) {
    const Stage& first = steps[0].stage;
    job.fixed = copies_[0].view;
    job.fall = first.fall(first.duration);
    job.lead = job.fall.chord(Vec3d{});
    double reach = 0;
    for (const StageStore& step : steps) reach = max(reach, step.stage.reach);
    job.screen = {*first.fixed, reach};

    std::vector<BodyView> views;
    views.reserve(copies_.size());
    for (const Copy& copy : copies_) views.push_back(copy.view);
    const std::vector<Watch> watches = watches_of(steps);
    stages_.send(executor, [&](Parcel& parcel) {
        const std::span bodies = parcel.add<BodyView>(views);
        const Stage shared{.surfaces = parcel.add(first.surfaces),
                           .laws = parcel.add(first.laws),
                           .molar_masses = parcel.add(first.molar_masses)};
        std::vector<Stage> stages;
        stages.reserve(steps.size());
        for (const StageStore& step : steps) stages.push_back(pack_stage(parcel, step.stage, shared, bodies));
        job.stages = parcel.add<Stage>(stages);
        job.stage = stages[0];
        job.watches = parcel.add<Watch>(watches);
    });
}

}  // namespace carom::engine::cuda
