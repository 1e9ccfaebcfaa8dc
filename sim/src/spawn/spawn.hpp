#pragma once

#include "carom/sim/emitter.hpp"
#include "carom/sim/fill.hpp"
#include "sim/src/colliders/collider_set.hpp"
#include "sim/src/particles/particle_set.hpp"

namespace carom::engine {

/// The parts of a world that fills and emitters need.
struct SpawnContext {
    const Environment& environment;
    const ColliderSet& colliders;
    ParticleSet& particles;
    std::span<const Bounds> blocks{};  ///< See `ParticleSet::overlapping`.
};

/// See `carom::fill`.
ParticleId fill(const SpawnContext& context, const Fill& request);

/// What is precomputed from a valid emitter. It holds no state, and is cheap to copy.
struct EmitterTables {
    explicit EmitterTables(const Emitter& emitter);

    SizeDistribution sizes;
    std::shared_ptr<const std::vector<double>> areas;  ///< The cumulative areas of a surface source's triangles.
    Bounds extent;
};

/// A world's emitters, by id.
struct EmitterSet {
    std::vector<Emitter> emitters;
    std::vector<EmitterTables> tables;
    std::vector<EmitterState> states;
    /// The streams that wait for `emit_late`, each with how many particles its rate has queued in this step.
    std::vector<std::pair<EmitterId, std::uint64_t>> late{};

    /// Whether `emit` could add a particle or change a state within the next `steps`.
    [[nodiscard]] bool may_emit(std::uint64_t steps, const Environment& environment) const;
    /// Adds the particles that are due in the step about to be taken, and those that have waited for room. If
    /// particles can collide, streams are left to `emit_late`.
    void emit(SpawnContext context);
    /// Call after that one step.
    void emit_late(SpawnContext context);
};

/// Whether a world has a clump, a joint or an emitter of clumps. It then takes the colliding stepper even if its
/// particles ignore each other, since the ballistic stepper knows neither.
[[nodiscard]] bool needs_stages(const ParticleSet& particles, const ColliderSet& colliders, const EmitterSet& emitters);

}  // namespace carom::engine
