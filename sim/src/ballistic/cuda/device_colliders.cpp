#include "sim/src/ballistic/cuda/device_colliders.hpp"

#include <map>

#include "carom/sim/error.hpp"
#include "sim/src/ballistic/cuda/warp_queue.hpp"

namespace carom::engine::cuda {
namespace {

BvhView add_bvh(UploadBuffer& upload, const BvhView& wide, const Bvh4& bvh) {
    return wide.with({upload.add<Bvh4Node>(bvh.nodes), upload.add<Bvh4Leaf>(bvh.leaves).data(),
                      upload.add<std::uint32_t>(bvh.items).data()});
}

CompoundView send_geometry(Executor& executor, UploadBuffer& buffer, const CompoundView& body, const Workers& workers) {
    const Bvh4 solid_bvh(body.solid_bvh, {}, workers), triangle_bvh(body.triangle_bvh, body.triangles, workers);
    if (std::max(triangle_bvh.nodes.size(), triangle_bvh.leaves.size()) > Task::most_indices)
        throw Error("this scene has too many triangles for a GPU; use the device cpu");
    CompoundView sent;
    buffer.send(executor, [&](UploadBuffer& upload) {
        const auto add = [&](auto&... arrays) { ((arrays = upload.add(arrays)), ...); };
        sent = body;
        add(sent.planes, sent.hollow_spheres, sent.solids, sent.solid_planes, sent.solid_edges, sent.triangles,
            sent.triangle_tags);
        sent.solid_bvh = add_bvh(upload, body.solid_bvh, solid_bvh);
        sent.triangle_bvh = add_bvh(upload, body.triangle_bvh, triangle_bvh);
    });
    return sent;
}

/// `shared` points at the tables that do not change with time, which are already in the upload.
Stage add_stage(UploadBuffer& upload, Stage stage, const Stage& shared, std::span<const CompoundView> bodies) {
    stage.static_body = bodies.data();
    stage.surfaces = shared.surfaces;
    stage.load_sites = shared.load_sites;
    stage.site_vectors = shared.site_vectors;
    stage.laws = shared.laws;
    stage.molar_masses = shared.molar_masses;
    stage.belts = upload.add(stage.belts);
    stage.motion_segments = upload.add(stage.motion_segments);

    std::vector kinematic_bodies(stage.kinematic_bodies.begin(), stage.kinematic_bodies.end());
    for (std::size_t body = 0; body + 1 < bodies.size(); ++body) {
        KinematicBody& first = kinematic_bodies[body];
        first.compound = &bodies[body + 1];
        for (KinematicBody& image : std::span(kinematic_bodies).subspan(first.first_image, first.image_count))
            image.compound = first.compound;
    }
    stage.kinematic_bodies = upload.add<KinematicBody>(kinematic_bodies);
    if (!stage.body_bvh.empty()) {
        stage.body_bvh = add_bvh(upload, stage.body_bvh, Bvh4(stage.body_bvh, {}, Workers(1)));
        stage.body_order = upload.add(stage.body_order);
    }
    return stage;
}

}  // namespace

void DeviceColliders::update(Executor& executor, const CollisionWorld& collision_world, const Workers& workers) {
    const auto is_copy_of = [](const Copy& copy, const CollisionWorld::RigidGroup& group) {
        return copy.body == group.body && copy.distance_field == group.distance_field;
    };
    if (std::ranges::equal(copies_, collision_world.groups(), is_copy_of)) return;

    std::map<const Compound*, Copy> before;
    for (Copy& copy : std::exchange(copies_, {})) before[copy.body.get()] = std::move(copy);
    for (const CollisionWorld::RigidGroup& group : collision_world.groups()) {
        Copy copy = std::move(before[group.body.get()]);
        if (!copy.body) copy.view = send_geometry(executor, copy.geometry, group.body->view(), workers);
        if (copy.distance_field != group.distance_field) {
            copy.view.distance_field = group.view.distance_field;
            copy.cells.send(executor, [&](UploadBuffer& upload) {
                copy.view.distance_field.cells = upload.add(group.view.distance_field.cells);
            });
        }
        copy.body = group.body;
        copy.distance_field = group.distance_field;
        copies_.push_back(std::move(copy));
    }
}

void DeviceColliders::send(Executor& executor, std::span<const StageStore> steps, BallisticJob& job) {
    const Stage& first = steps[0].stage;
    job.static_body = copies_[0].view;
    job.fall = first.fall(first.duration);
    double extent = 0;
    std::vector<WatchedVolumes> watches;
    const bool watching = !first.kinematic_bodies.empty() || !WatchedVolumes(first).empty();
    for (const StageStore& step : steps) {
        extent = max(extent, step.stage.extent);
        // Unless a collider moves, the first step's volumes serve for all.
        if (watching && (watches.empty() || !first.motion_segments.empty())) watches.emplace_back(step.stage);
    }
    job.broad_phase = {*first.static_body, extent};

    std::vector<CompoundView> views;
    views.reserve(copies_.size());
    for (const Copy& copy : copies_) views.push_back(copy.view);
    stages_.send(executor, [&](UploadBuffer& upload) {
        const std::span bodies = upload.add<CompoundView>(views);
        const Stage shared{.surfaces = upload.add(first.surfaces),
                           .load_sites = upload.add(first.load_sites),
                           .site_vectors = upload.add(first.site_vectors),
                           .laws = upload.add(first.laws),
                           .molar_masses = upload.add(first.molar_masses)};
        std::vector<Stage> stages;
        stages.reserve(steps.size());
        for (const StageStore& step : steps) stages.push_back(add_stage(upload, step.stage, shared, bodies));
        job.stages = upload.add<Stage>(stages);
        job.stage = stages[0];
        job.watches = upload.add<WatchedVolumes>(watches);
    });
}

}  // namespace carom::engine::cuda
