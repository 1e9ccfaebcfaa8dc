#pragma once

#include "sim/src/ballistic/cuda/jobs.hpp"
#include "sim/src/ballistic/cuda/warp.hpp"

// The particles that one warp has in hand.
namespace carom::engine::cuda {

/// The kind of work that a particle waits for.
enum class Work : std::uint8_t {
    integrate,
    traverse,  ///< Through the tree of the fixed triangles.
    resolve,   ///< A sweep against the rest of the fixed body, and a bounce if that is a brisk one.
    state,     ///< Anything else.
    replace,   ///< It is through the launch, and its seat is free.
    nothing,   ///< No particle is left for its seat.
};

/// A particle on its way through a launch. Its spin stays in its slot, since only a rough bounce needs that.
struct QueuedParticle {
    Vec3d position, chord_velocity, velocity;
    double time = 0, radius = 0;
    std::uint32_t slot = 0, step = 0, contacts = 0;
    Work work = Work::nothing;
    /// Whether the rest of its chord has been searched. If it needs a landing, only the triangles have.
    bool swept = false;
    bool near = false;     ///< That rest may meet a plane, a bowl or something watched.
    bool watched = false;  ///< It may meet a prop or a periodic face.

    [[nodiscard]] constexpr Vec3d move(const BallisticJob& job) const {
        return chord_velocity * (job.stage.duration - time);
    }
    [[nodiscard]] CAROM_HOST_DEVICE Cast cast(const BallisticJob& job) const {
        return cast_of(job.stages[step], position, move(job), radius);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d acceleration(const BallisticJob& job) const {
        return (time == 0 || job.fall.drag == 0 ? job.fall : job.stage.fall_from(time)).acceleration(velocity);
    }

    constexpr void start_step(const BallisticJob& job) {
        chord_velocity = job.fall.chord_velocity(velocity);
        time = 0;
        contacts = 0;
        swept = false;
    }

    constexpr void end_step(const BallisticJob& job) {
        const RemovalRules& removal =
            job.removal;  // Asking whether anything expires spares most steps a load of their stage.
        const bool culled =
            removal.excludes(position) || (removal.expires && removal.ends(job.particles, slot, job.stages[step].end));
        work = ++step == job.stages.size() || culled ? Work::replace : Work::integrate;
        start_step(job);
    }

    constexpr void store(const BallisticJob& job) const {
        ParticlesView::put(job.particles.position, slot, position);
        ParticlesView::put(job.particles.velocity, slot, velocity);
    }
};

/// A fork, a leaf or a triangle that must be tested against the chord of the particle in some seat.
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

/// On a GPU this lies in shared memory. An H100's processor has room for 16, and for little more if it is to keep a
/// cache.
template <Warp Threads>
struct WarpQueue {
    /// With more particles than threads, most threads can take one that has the same need.
    static constexpr unsigned capacity = 2 * Threads::size;
    static_assert(capacity <= 1U << Task::particle_bits);
    /// With more forks than this on the stack, they are taken one at a time, and so depth first.
    static constexpr unsigned crowded = 2 * capacity;
    static constexpr unsigned most_nodes = crowded + (Bvh4Node::width - 1) * (Threads::size + Bvh4::most_levels);
    static constexpr unsigned most_leaves = (1 + Bvh4Node::width) * Threads::size;
    /// These are too many for shared memory, so each warp is given room for them elsewhere.
    static constexpr unsigned most_candidates = 64 * capacity;

    union Search {
        SlabRay ray;    ///< During a walk.
        TaggedHit hit;  ///< The earliest that is known.

        constexpr Search() : hit() {}
    };

    QueuedParticle particles[capacity];
    Search searches[capacity];
    std::uint32_t earliest[capacity];  ///< The bits of the least share among its finds, which sort as the shares do.
    Task tasks[most_nodes + most_leaves];
    std::uint8_t selected[capacity];
    std::uint8_t claims[capacity];  ///< Which thread may write its hit.

    [[nodiscard]] CAROM_HOST_DEVICE unsigned count(const Threads& warp, Work work) const {
        unsigned count = 0;
        for (unsigned first = 0; first < capacity; first += Threads::size)
            count += count_in(warp, particles[first + warp.lane].work == work);
        return count;
    }

    /// Lists the seats of those that have a need in `selected`, and returns how many they are.
    CAROM_HOST_DEVICE unsigned select(const Threads& warp, Work work) {
        unsigned count = 0;
        for (unsigned first = 0; first < capacity; first += Threads::size) {
            const bool answers = particles[first + warp.lane].work == work;
            const unsigned place = reserve_index(warp, answers, count);
            if (answers) selected[place] = std::uint8_t(first + warp.lane);
        }
        warp.gather();
        return count;
    }
};

}  // namespace carom::engine::cuda
