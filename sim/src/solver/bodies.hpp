#pragma once

#include <atomic>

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
    alignas(16) Vec3f shift;  ///< In the last sub-step. Before that is known, what impacts add to it.
    alignas(16) Vec3f ahead;  ///< Where it will be two sub-steps on, from the origin of the grid.
    float reach = 0;          ///< Its radius plus its speculative margin.
};

/// Constraints know a body by its offset in floats.
[[nodiscard]] constexpr std::uint32_t offset_of(std::uint32_t body) {
    return body * (sizeof(SolverBody) / sizeof(float));
}
[[nodiscard]] constexpr std::uint32_t body_at(std::uint32_t offset) { return offset / offset_of(1); }

/// What the iterations do not need of a body.
struct alignas(64) BodyHistory {
    alignas(16) Vec3f velocity;  ///< Before this sub-step, with its impacts so far.
    alignas(16) Vec3f rim;
    alignas(16) Vec3f travel;  ///< In all the sub-steps so far.
    float last_impact;         ///< Seconds into the stage.
    alignas(16) Vec3f start;   ///< `ahead` and `reach` at the start of the stage.
    float reach;
};

/// A particle at the start of the stage, in one cache line. `Real` is a double or a register of them.
template <typename Real>
struct BodyStateOf {
    Vec3<Real> position;
    Real radius;
    Vec3<Real> velocity;
    Real mass;
};
using BodyState = BodyStateOf<double>;

/// How a body turns, in a world with clumps. The first two quarters hold its `spin_response` as a symmetric matrix in
/// the world's axes. A clump's radius is that of its bounding sphere.
struct alignas(64) BodyRotation {
    Vec3f diagonal{};
    float per_radius = 0;              ///< 0 unless it is a clump.
    alignas(16) Vec3f off_diagonal{};  ///< yz, xz and xy.
    alignas(16) Vec3f turn{};          ///< The axis times the angle. It is to turning what `shift` is to moving.
    float radius = 0;
    Quaternion<float> turned{};  ///< In all the sub-steps so far.

    [[nodiscard]] constexpr Mat3d response() const {
        const Vec3d d = cast<double>(diagonal), o = cast<double>(off_diagonal);
        return {{{{d.x, o.z, o.y}, {o.z, d.y, o.x}, {o.y, o.x, d.z}}}};
    }
};

/// The spheres of all bodies, in a world with clumps. Offsets are from a body's centre at the start of the stage. Pairs
/// know a sphere by the `offset_of` its index. Each column can be read for a group past its end.
struct SolverSpheres {
    Buffer<std::uint32_t> first;  ///< Of each body, and then their count.
    Buffer<float> body_reach;     ///< From each body's centre, around the swept spheres of all its spheres.

    Buffer<std::uint32_t> owner;  ///< The `offset_of` its body.
    /// For the search for near pairs. Its `shift` holds its offset, and its velocity is that at the start.
    Buffer<SolverBody> moving;
    Buffer<BodyState> states;                   ///< As if each were a ball with the mass of its body.
    std::array<Buffer<float>, 3> swept_offset;  ///< See `SearchMargins::sphere`.
    Buffer<float> swept_radius;

    [[nodiscard]] std::uint32_t count_of(std::uint32_t body) const { return first[body + 1] - first[body]; }
    [[nodiscard]] const Vec3f& offset_at(std::uint32_t sphere) const { return moving[sphere].shift; }
    [[nodiscard]] Vec3f swept_offset_at(std::uint32_t sphere) const {
        return {swept_offset[0][sphere], swept_offset[1][sphere], swept_offset[2][sphere]};
    }
};

/// A joint as the iterations see it.
struct SolverJoint {
    std::uint32_t rank = no_index;        ///< Of a particle near it, if there is one.
    std::uint32_t island = no_index;      ///< That of all those particles.
    bool loaded = false, struck = false;  ///< As in `BodyFlags`.

    FreeFall damped{};  ///< Over one sub-step.
    double travel = 0, speed = 0;
    double last_speed = 0;  ///< Before this sub-step, with its impacts so far.
    double shift = 0;       ///< As in `SolverBody`.
    double force = 0;       ///< Its own, in this sub-step.
    double impulse = 0;     ///< Of all its contacts, in one sub-step.
};

struct BodyInfo {
    std::uint32_t slot = no_index;  ///< None for a body that has been moved to another batch.
    std::uint32_t rank = 0;         ///< In the grid.
    ParticleId id = 0;
    Mask mask = 0;
    ContactRange contacts{};
    MaterialIndex material = 0;
};

/// What has happened to a body in a stage. Contacts set these in any order, so they are apart, and stay in cache.
struct BodyFlags {
    bool loaded = false;   ///< Another particle has leant on it.
    bool struck = false;   ///< It has had an impact with another.
    bool touches = false;  ///< It has a lasting contact with another.
    bool driven = false;   ///< It is near a moving surface.
    bool absorbed = false, near_collider = false;
};

struct BodyOutcome {
    /// The most sub-steps a second that the contacts that it owns have needed: at once, and if their loads last.
    float urgent_rate = 0, lasting_rate = 0;
    float clearance = 0;  ///< A shorter chord needs no sweep against the colliders.
    std::uint32_t collider_impacts = 0, unlogged_impacts = 0;  ///< The latter are of pairs, if events are only counted.
};

/// The bodies that pairs connect, directly or not. Nothing passes between two islands within a stage.
struct Island {
    /// What it knows of its bodies. Each is the greatest of any of them.
    enum Greatest : std::uint8_t { sub_step_rate, height, depth, per_radius, mass, per_mass, energy, count };

    std::uint32_t size = 0;
    std::array<float, count>
        greatest{};  ///< Heights, depths and masses are relative to its first body's. An energy is m v^2.
    // After the solve.
    bool loaded = false;    ///< Whether any of its bodies has leant on another, or had a lasting contact with one.
    bool moves = false;     ///< Whether any is not still.
    bool restless = false;  ///< If all are: whether any has not been so for long enough, or a collider moves near it.

    /// About how many sub-steps its slowest vibration under gravity takes. The iterations carry a load through about
    /// one grain in each, and move a heavy ball the less, the lighter its supports are.
    [[nodiscard]] float period() const {
        return ((greatest[height] + greatest[depth]) * greatest[per_radius] + 2) +
               8 * sqrt(greatest[mass] * greatest[per_mass]);
    }
};

/// Sets a flag that other threads may set too, without taking its cache line from them if it is set already.
inline void raise_flag(bool& flag) {
    const std::atomic_ref shared(flag);
    if (!shared.load(std::memory_order_relaxed)) shared.store(true, std::memory_order_relaxed);
}

/// A sphere near a collider.
struct NearCollider {
    std::uint32_t body;
    std::uint32_t sphere;  ///< Among the body's.
    TaggedNearest nearest;
};

/// Memory that one thread reuses.
struct alignas(128) SolverScratch {
    QueryBatch batch;
    BodyPairs candidates, near, near_spheres;
    std::vector<GridQuery> queries;
    std::vector<NearCollider> collider_contacts;
    std::vector<std::uint64_t> groups_used;   ///< By body. All zero between tiles.
    std::vector<std::uint8_t> tiles_touched;  ///< Likewise, by tile.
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
    bool has_rolling_friction, keeps_events;

    [[nodiscard]] SolverScratch& scratch() const { return scratches[workers.current()]; }
    [[nodiscard]] EventBuffer& events() const { return event_buffers.mine(workers); }
};

/// The particles that the solver takes in one stage, in the order of their cells and ids. Islands that need other
/// sub-steps than the largest one are then moved to the end.
struct SolverBodies {
    std::uint32_t size = 0;
    std::uint32_t none = 0;  ///< The index of a body that stands for any particle that the solver does not take.
    Grid grid;               ///< Of all the particles.
    Buffer<std::uint32_t> body_at_rank;

    Buffer<BodyState> states;
    Buffer<BodyInfo> infos;
    Buffer<BodyHistory> histories;
    Buffer<BodyFlags> flags;
    Buffer<BodyOutcome> outcomes;
    Buffer<std::uint32_t> island_of;  ///< While pairs are being found, its parent in a union-find forest.
    Buffer<Island> islands;           ///< Each under the index of its first body.
    Buffer<SolverBody> moving;        ///< The particles, and then the points of colliders.
    std::uint32_t moving_count = 0;
    std::vector<SolverJoint> joints;

    // Only in a world with clumps.
    Buffer<BodyRotation> rotations;  ///< Beside `moving`.
    SolverSpheres spheres;

    /// Chooses the particles that lean on each other, or are about to, and loads them. Returns false if one of them
    /// belongs to a sleeping island, which must wake first.
    [[nodiscard]] bool select(const SolverContext& context);

    /// Whether the solver's result for a body is used. If not, it is left to the time-of-impact solver, which is exact.
    [[nodiscard]] bool moves(std::uint32_t body) const {
        return flags[body].loaded || (flags[body].struck && islands[island_of[body]].loaded);
    }

    [[nodiscard]] bool moves_joint(std::uint32_t joint) const {
        return joints[joint].loaded || (joints[joint].struck && islands[joints[joint].island].loaded);
    }

    /// The sphere with which a contact's first body touches, as it has turned by now. Its centre is relative to that
    /// body's.
    [[nodiscard]] ClumpSphere sphere_of(const SolverTile& tile, ContactLane place) const {
        const double radius = states[body_at(tile.groups[place.group].a[place.lane])].radius;
        const ArmGroup* arms = tile.arms_of(place.group);
        if (arms == nullptr) return {{}, radius};
        return {cast<double>(vector_at(arms->arm_a, place.lane)) * radius,
                spheres.states[arms->sphere_a[place.lane]].radius};
    }

    /// Calls `visit(body, slot)` for each of a tile's particles.
    template <typename Visit>
    void for_each(const SolverTile& tile, const Visit& visit) const {
        for (std::uint32_t body = tile.first; body < tile.end; ++body) {
            if (infos[body].slot != no_index) visit(body, infos[body].slot);
        }
    }

    /// Broad phase: lists the pairs from a tile's bodies to later ones.
    void find_pairs(const SolverContext& context, SolverTile& tile) const;

    /// Takes out those `pairs`, of spheres if there are clumps, that may touch within `time`. The result lasts until
    /// this thread's next call.
    [[nodiscard]] const BodyPairs& take_near(const SolverContext& context, BodyPairs& pairs, double time) const;
};

}  // namespace carom::engine
