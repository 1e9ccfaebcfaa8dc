#include "carom/run/stored_measurements.hpp"

#include <algorithm>

#include "carom/parallel/float_mode.hpp"
#include "carom/sim/hierarchy.hpp"

namespace carom {
namespace {

// All that the sums do not depend on is left out, so that no rule of this release for it can refuse an old scene.

WorldSettings settings_to_measure(const WorldSettings& stored) {
    WorldSettings settings{.dt = stored.dt,
                           .gravity = stored.gravity,
                           .particle_collisions = false,
                           .materials = {},
                           .clumps = stored.clumps};
    for (const Material& material : stored.materials) {
        settings.materials.push_back(
            {.hardness = material.hardness, .finnie = material.finnie, .archard = material.archard});
    }
    return settings;
}

/// Each stands still at its pose of that time. They are switched off, so that no search trees are built for them.
std::vector<Collider> colliders_to_measure(const Snapshot& snapshot) {
    const std::vector<Collider>& stored = snapshot.colliders;
    const double time = double(snapshot.steps) * snapshot.settings.dt;
    const Joint any_joint{.axis = {1, 0, 0}, .mass = 1};
    Hierarchy hierarchy(stored);
    hierarchy.place_joints(snapshot.joints);
    std::vector<Collider> colliders;
    for (ColliderId id = 0; id < stored.size(); ++id) {
        const bool has_map = stored[id].gauges.map || (stored[id].gauges.load && !face_normals(stored[id]).empty());
        colliders.push_back({.name = stored[id].name,
                             .shape = has_map ? stored[id].shape : Shape{},
                             .transform = hierarchy.pose(id, time),
                             .material = stored[id].material,
                             .enabled = false,
                             .gauges = stored[id].gauges,
                             .joint = stored[id].joint ? std::optional(any_joint) : std::nullopt});
    }
    return colliders;
}

}  // namespace

World world_to_measure(const Recording& recording, std::uint64_t step) {
    const DefaultFloatMode float_mode;
    Snapshot snapshot = recording.checkpoint(step).world;
    const auto is_region = [](const Measurement& measurement) { return measurement.kind == Measurement::Kind::region; };
    if (std::ranges::none_of(recording.scene()->measurements, is_region)) snapshot.particles.clear();
    snapshot.status.assign(snapshot.particles.size(), 0);
    snapshot.contacts.clear();
    snapshot.emitters.clear();
    snapshot.emitter_states.clear();
    snapshot.settings = settings_to_measure(snapshot.settings);
    snapshot.colliders = colliders_to_measure(snapshot);
    // The poses hold the travel already, so it must not move them again.
    for (JointState& joint : snapshot.joints) joint = {joint.collider, joint.travel, joint.speed, joint.travel};
    return blame({recording.file().string()}, [&] { return World(snapshot, {.threads = 1}); });
}

Series stored_measurements(const Recording& recording,
                           const std::function<void(double time, std::span<const double> values)>& take) {
    return blame({recording.file().string()}, [&] {
        Series series(*recording.scene(), world_to_measure(recording, recording.first_step()));
        if (series.quantities().empty()) return series;
        for (const std::uint64_t step : recording.checkpoint_steps()) {
            const World world = world_to_measure(recording, step);
            const std::vector<double> values = series.take_row(world);
            if (take) take(world.time(), values);
        }
        return series;
    });
}

}  // namespace carom
