#pragma once

#include "sim/src/ballistic/cuda/jobs.hpp"

// The particles that one warp is working on.
namespace carom::engine::cuda {

/// The kind of work that a particle waits for.
enum class Work : std::uint8_t {
    integrate,  ///< The broad phase, and the rest of the step if that finds nothing.
    traverse,   ///< A sweep against the static triangles, through their BVH.
    resolve,    ///< A sweep against the other static geometry, and the bounce if it is a simple one.
    general,    ///< Anything else, by the same scalar code as on the CPU.
    replace,    ///< It has finished the launch, so its entry can take another particle.
    nothing,    ///< No particle is left for this entry.
};

/// What the broad phase finds that a move may touch.
struct Nearby {
    bool bounded, unbounded, watched;

    [[nodiscard]] constexpr bool none() const { return !bounded && !unbounded && !watched; }
};

/// A particle during a launch. Its spin stays in its slot, because only a bounce with friction needs it.
struct QueuedParticle {
    Vec3d position, chord_velocity, velocity;
    double time = 0, radius = 0;
    std::uint32_t slot = 0, step = 0, contacts = 0;
    Work work = Work::nothing;
    /// Whether the rest of its chord has been swept. While it waits for `Work::resolve`, only against the triangles.
    bool swept = false;
    bool near = false;     ///< The chord may touch a plane, a hollow sphere or a `WatchedVolumes`.
    bool watched = false;  ///< It may touch a `WatchedVolumes`: a kinematic body or a periodic face.

    [[nodiscard]] constexpr Vec3d move(const BallisticJob& job) const {
        return chord_velocity * (job.stage.duration - time);
    }
    [[nodiscard]] CAROM_HOST_DEVICE Cast chord(const BallisticJob& job) const {
        return cast_of(job.stages[step], position, move(job), radius);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d acceleration(const BallisticJob& job) const {
        return (time == 0 || job.fall.drag == 0 ? job.fall : job.stage.fall_from(time)).acceleration(velocity);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Nearby broad_phase(const BallisticJob& job, const Vec3d& by) const {
        const BroadPhase<OneLane>& broad = job.broad_phase;
        const auto path = broad.move(cast<float>(position - broad.centre()), cast<float>(by), float(radius));
        const auto [cell, needed] = broad.query(path);
        const std::span cells = job.static_body.distance_field.cells;
        const std::uint8_t distance = cells.empty() ? 0 : cells[std::uint32_t(cell)];

        // These two tests come between the read of the cell and its use, to hide the latency.
        const bool unbounded = !broad.clears_unbounded(job.static_body, path);
        const std::span watches = job.watches;
        const bool near_watched = !watches.empty() && !broad.clears(watches[watches.size() > 1 ? step : 0], path);
        return {broad.bounded() && !broad.clears_bounded(distance, needed), unbounded, near_watched};
    }

    constexpr void start_step(const BallisticJob& job) {
        chord_velocity = job.fall.chord_velocity(velocity);
        time = 0;
        contacts = 0;
        swept = false;
    }

    constexpr void end_step(const BallisticJob& job) {
        // Testing `expires` first saves most steps a read of their stage.
        const bool removed = job.removal.excludes(position) ||
                             (job.removal.expires && job.removal.ends(job.particles, slot, job.stages[step].end));
        work = ++step == job.stages.size() || removed ? Work::replace : Work::integrate;
        start_step(job);
    }

    constexpr void store(const BallisticJob& job) const {
        ParticlesView::put(job.particles.position, slot, position);
        ParticlesView::put(job.particles.velocity, slot, velocity);
    }
};

/// A BVH node, a leaf or a triangle, to be tested against the chord of the particle in one entry of the queue.
struct Task {
    static constexpr unsigned particle_bits = 6;
    static constexpr std::size_t most_indices = 1U << (32 - particle_bits);

    std::uint32_t bits;

    [[nodiscard]] static constexpr Task of(std::uint32_t index, unsigned entry) {
        return {(index << particle_bits) + entry};
    }
    [[nodiscard]] constexpr std::uint32_t index() const { return bits >> particle_bits; }
    [[nodiscard]] constexpr unsigned entry() const { return bits & ((1U << particle_bits) - 1); }
};

/// A triangle that a chord may touch, though not before `fraction` of its move.
struct alignas(8) CandidateTriangle {
    float fraction;
    Task task;
};

/// On a GPU this lies in shared memory. An H100's multiprocessor has room for 16, and little more beside its cache.
template <Warp Threads>
struct WarpQueue {
    /// With more particles than threads, most threads can find one that waits for the same kind of work.
    static constexpr unsigned capacity = 2 * Threads::size;
    static_assert(capacity <= 1U << Task::particle_bits);
    /// With more nodes than this on the stack, they are taken one at a time, depth first, to bound its size.
    static constexpr unsigned long_stack = 2 * capacity;
    static constexpr unsigned most_nodes = long_stack + (Bvh4Node::width - 1) * (Threads::size + Bvh4::most_levels);
    static constexpr unsigned most_leaves = (1 + Bvh4Node::width) * Threads::size;
    /// These are too many for shared memory, so each warp has room for them in global memory.
    static constexpr unsigned most_candidates = 64 * capacity;

    union Search {
        SlabRay ray;    ///< During a traversal.
        TaggedHit hit;  ///< The earliest that is known.

        constexpr Search() : hit() {}
    };

    QueuedParticle particles[capacity];
    Search searches[capacity];
    std::uint32_t earliest[capacity];  ///< The least fraction among its candidates, as bits, which sort alike.
    Task tasks[most_nodes + most_leaves];
    std::uint8_t selected[capacity];
    std::uint8_t claims[capacity];  ///< Which thread may write its hit.

    [[nodiscard]] CAROM_HOST_DEVICE unsigned count(const Threads& warp, Work work) const {
        unsigned count = 0;
        for (unsigned first = 0; first < capacity; first += Threads::size)
            count += count_in(warp, particles[first + warp.lane].work == work);
        return count;
    }

    /// Lists the entries that wait for one kind of work in `selected`, and returns how many they are.
    CAROM_HOST_DEVICE unsigned select(const Threads& warp, Work work) {
        unsigned count = 0;
        for (unsigned first = 0; first < capacity; first += Threads::size) {
            const bool waits = particles[first + warp.lane].work == work;
            const unsigned place = reserve_index(warp, waits, count);
            if (waits) selected[place] = std::uint8_t(first + warp.lane);
        }
        warp.sync();
        return count;
    }
};

}  // namespace carom::engine::cuda
