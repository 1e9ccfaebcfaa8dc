#pragma once

#include "collision/src/grid.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/measure/event_buffer.hpp"
#include "sim/src/solver/contact_cache.hpp"
#include "sim/src/solver/step_statistics.hpp"
#include "sim/src/solver/tile.hpp"

namespace carom::engine {

/// A particle, or a point of a moving collider, as the iterations see it. SIMD code reads each quarter in one piece.
struct alignas(64) SolverBody {
    Vec3f velocity;
    float response = 0;       ///< See `spin_response`.
    alignas(16) Vec3f rim;    ///< Spin times radius.
    float weightless = 0;     ///< The fraction of its inertia that comes from mass scaling, and has no weight.
    alignas(16) Vec3f shift;  ///< In the last sub-step.
    alignas(16) Vec3f ahead;  ///< Where it will be two sub-steps on, from the origin of the grid.
    float reach = 0;          ///< Its radius plus its speculative margin.
};

/// Constraints know a body by its offset in floats.
[[nodiscard]] constexpr std::uint32_t offset_of(std::uint32_t body) {
    return body * (sizeof(SolverBody) / sizeof(float));
}
[[nodiscard]] constexpr std::uint32_t body_at(std::uint32_t offset) { return offset / offset_of(1); }

/// What only the integration of a particle needs.
struct alignas(64) BodyHistory {
    alignas(16) Vec3f velocity;  ///< Before this sub-step.
    alignas(16) Vec3f rim;
    alignas(16) Vec3f travel;  ///< In all the sub-steps so far.
    alignas(16) Vec3f start;   ///< `ahead` and `reach` at the start of the stage.
    float reach;
};

/// A particle at the start of the stage, in one cache line. `Real` is a double or a register of them.
template <typename Real>
struct BodyStateOf {
    Vec3<Real> position;
    Real radius;
    Vec3<Real> velocity;
    Real inertia;  ///< The mass with which the solver moves it.
};
using BodyState = BodyStateOf<double>;

struct BodyInfo {
    std::uint32_t slot = 0, rank = 0;  ///< Its places among the particles and in the grid.
    ParticleId id = 0;
    Mask mask = 0;
    ContactRange contacts{};
    MaterialIndex material = 0;
};

struct BodyOutcome {
    bool loaded = false;   ///< Another particle has pushed it. If not, the solver's result for it is not used.
    bool touches = false;  ///< It has a lasting contact with another.
};

/// Memory that one thread reuses.
struct alignas(128) SolverScratch {
    QueryBatch batch;
    BodyPairs candidates, near;
    std::vector<GridQuery> queries;
    std::vector<std::pair<std::uint32_t, TaggedNearest>> collider_contacts;  ///< Each with its body.
    std::vector<std::uint64_t> groups_used;                                  ///< By body. All zero between tiles.
    std::vector<std::uint8_t> tiles_touched;                                 ///< Likewise, by tile.
};

/// What the phases of the solver share, apart from the bodies and the tiles.
struct SolverContext {
    const Stage& stage;
    const ParticlesView& particles;
    const StepStatistics& statistics;
    ContactCache& cache;
    EventBuffers& event_buffers;
    const Workers& workers;
    std::span<SolverScratch> scratches;
    /// For each cached contact between particles, the other one, until it is known to go on. Readable for a group more.
    Buffer<ParticleId>& partners;
    bool has_rolling_friction;

    [[nodiscard]] SolverScratch& scratch() const { return scratches[workers.current()]; }
    [[nodiscard]] EventBuffer& events() const { return event_buffers.mine(workers); }
};

/// The particles that the solver takes in one stage, in the order of their cells and ids.
struct SolverBodies {
    std::uint32_t size = 0;  ///< As an index, it stands for any other particle.
    Grid grid;               ///< Of all the particles.
    Buffer<std::uint32_t> body_at_rank;

    Buffer<BodyState> states;
    Buffer<BodyInfo> infos;
    Buffer<BodyHistory> histories;
    Buffer<BodyOutcome> outcomes;
    Buffer<SolverBody> moving;  ///< The particles, and then the points of colliders.
    std::uint32_t moving_count = 0;

    /// Chooses the particles that lean on each other, or are about to, and loads them.
    void select(const SolverContext& context);

    /// Broad phase: lists the pairs from a tile's bodies to later ones.
    void find_pairs(const SolverContext& context, SolverTile& tile) const;

    /// Takes out those `pairs` that may touch within `time`. The result lasts until this thread's next call.
    [[nodiscard]] const BodyPairs& take_near(const SolverContext& context, BodyPairs& pairs, double time) const;
};

}  // namespace carom::engine
