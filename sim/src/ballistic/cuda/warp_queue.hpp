#pragma once

#include "sim/src/ballistic/cuda/jobs.hpp"
#include "sim/src/ballistic/cuda/warp.hpp"

// The particles that one warp has in hand.
namespace carom::engine::cuda {

/// The kind of work that a particle waits for.
enum class Need : std::uint8_t {
    coasting,
    walk,     ///< Through the tree of the fixed triangles.
    landing,  ///< A sweep against the rest of the fixed body, and a bounce if that is a brisk one.
    flight,   ///< Anything else.
    relief,   ///< It is through the launch, and its seat is free.
    nothing,  ///< No particle is left for its seat.
};

/// A particle on its way through a launch. Its spin stays in its slot, since only a rough bounce needs that.
struct Traveller {
    Vec3d position, chord, velocity;
    double time = 0, radius = 0;
    std::uint32_t slot = 0, step = 0, contacts = 0;
    Need need = Need::nothing;
    /// Whether the rest of its chord has been searched. If it needs a landing, only the triangles have.
    bool swept = false;
    bool near = false;     ///< That rest may meet a plane, a bowl or something watched.
    bool watched = false;  ///< It may meet a prop or a periodic face.

    [[nodiscard]] constexpr Vec3d move(const FlightJob& job) const { return chord * (job.stage.duration - time); }
    [[nodiscard]] CAROM_HOST_DEVICE Cast cast(const FlightJob& job) const {
        return cast_of(job.stages[step], position, move(job), radius);
    }

    [[nodiscard]] CAROM_HOST_DEVICE Vec3d acceleration(const FlightJob& job) const {
        if (job.fall.drag == 0) return job.fall.gravity;
        return (time == 0 ? job.fall : job.stage.fall_from(time)).acceleration(velocity);
    }

    constexpr void start_step(const FlightJob& job) {
        chord = job.fall.drag > 0 ? job.fall.chord(velocity) : velocity + job.lead;
        time = 0;
        contacts = 0;
        swept = false;
    }

    constexpr void end_step(const FlightJob& job) {
        const Cull& cull = job.cull;  // Asking whether anything expires spares most steps a load of their stage.
        const bool culled =
            cull.excludes(position) || (cull.expires && cull.ends(job.particles, slot, job.stages[step].end));
        need = ++step == job.stages.size() || culled ? Need::relief : Need::coasting;
        start_step(job);
    }

    constexpr void store(const FlightJob& job) const {
        ParticlesView::put(job.particles.position, slot, position);
        ParticlesView::put(job.particles.velocity, slot, velocity);
    }
};

/// A fork, a leaf or a triangle that must be tested against the chord of the particle in some seat.
struct Task {
    static constexpr unsigned seat_bits = 6;
    static constexpr std::size_t most_indices = 1U << (32 - seat_bits);

    std::uint32_t bits;

    [[nodiscard]] static constexpr Task of(std::uint32_t index, unsigned seat) { return {(index << seat_bits) + seat}; }
    [[nodiscard]] constexpr std::uint32_t index() const { return bits >> seat_bits; }
    [[nodiscard]] constexpr unsigned seat() const { return bits & ((1U << seat_bits) - 1); }
};

/// A triangle that a chord may touch, though not before `share` of its move.
struct alignas(8) Find {
    float share;
    Task task;
};

/// On a GPU this lies in shared memory. An H100's processor has room for 16, and for little more if it is to keep a
/// cache.
template <Warp Threads>
struct Squad {
    /// With more particles than threads, most threads can take one that has the same need.
    static constexpr unsigned seats = 2 * Threads::size;
    static_assert(seats <= 1U << Task::seat_bits);
    /// With more forks than this on the stack, they are taken one at a time, and so depth first.
    static constexpr unsigned crowded = 2 * seats;
    static constexpr unsigned most_forks = crowded + (Fork::width - 1) * (Threads::size + NarrowTree::most_levels);
    static constexpr unsigned most_leaves = (1 + Fork::width) * Threads::size;
    /// These are too many for shared memory, so each warp is given room for them elsewhere.
    static constexpr unsigned most_finds = 64 * seats;

    union Search {
        Beam beam;      ///< During a walk.
        TaggedHit hit;  ///< The earliest that is known.

        constexpr Search() : hit() {}
    };

    Traveller travellers[seats];
    Search searches[seats];
    std::uint32_t earliest[seats];  ///< The bits of the least share among its finds, which sort as the shares do.
    Task tasks[most_forks + most_leaves];
    std::uint8_t called[seats];
    std::uint8_t claims[seats];  ///< Which thread may write its hit.

    [[nodiscard]] CAROM_HOST_DEVICE unsigned count(const Threads& warp, Need need) const {
        unsigned count = 0;
        for (unsigned first = 0; first < seats; first += Threads::size)
            count += count_in(warp, travellers[first + warp.lane].need == need);
        return count;
    }

    /// Lists the seats of those that have a need in `called`, and returns how many they are.
    CAROM_HOST_DEVICE unsigned call(const Threads& warp, Need need) {
        unsigned count = 0;
        for (unsigned first = 0; first < seats; first += Threads::size) {
            const bool answers = travellers[first + warp.lane].need == need;
            const unsigned place = draw_number(warp, answers, count);
            if (answers) called[place] = std::uint8_t(first + warp.lane);
        }
        warp.gather();
        return count;
    }
};

}  // namespace carom::engine::cuda
