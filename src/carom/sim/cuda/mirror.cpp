#include "carom/sim/cuda/mirror.hpp"

#include <map>

namespace carom::engine::cuda {
namespace {

TreeView pack_tree(Parcel& parcel, const TreeView& tree, std::span<const BinaryNode> binary) {
    return {{}, {}, {}, tree.frame, tree.bounds, parcel.add(binary)};
}

BodyView send_geometry(Executor& executor, Parcel& geometry, const BodyView& body, const Workers& workers) {
    const std::vector solid_tree = make_binary(body.solid_tree, {}, workers);
    const std::vector facet_tree = make_binary(body.facet_tree, body.facets, workers);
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
        stage.prop_tree = pack_tree(parcel, stage.prop_tree, make_binary(stage.prop_tree, {}, Workers(1)));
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
    job.duration = first.duration;
    for (const StageStore& step : steps) job.reach = max(job.reach, step.stage.reach);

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
        job.watches = parcel.add<Watch>(watches);
    });
}

}  // namespace carom::engine::cuda
