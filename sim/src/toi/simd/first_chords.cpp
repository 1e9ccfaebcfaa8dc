#include "sim/src/toi/first_chords.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {
namespace {

/// A register's worth of first chords.
struct FirstChords {
    Points position, velocity, chord_velocity;
    Conditions in_island;

    FirstChords(const FreeFall& fall, const ParticlesView& particles, const SolvedMotion& solved, std::uint32_t slot)
        : position(load(particles.position, slot)),
          velocity(load(particles.velocity, slot)),
          chord_velocity(fall.chord_velocity(velocity)),
          in_island(conditions_of(solved.status != nullptr ? flagged(solved.status + slot, status::in_island) : 0)) {
        if (solved.status != nullptr)
            chord_velocity = select(in_island, load(solved.chord_velocity, slot), chord_velocity);
    }
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void start_first_chords(const Stage& stage, const WatchedVolumes& watch,
                                         const ParticlesView& particles, const SolvedMotion& solved,
                                         std::uint32_t first, std::uint32_t end, SweptSphere* swept_spheres,
                                         Cast* casts, std::uint16_t* irregular) {
    const FreeFall fall = stage.fall(stage.duration);
    BatchBroadPhase<CulledCasts::capacity> broad_phase(*stage.static_body, stage.reach);
    const bool watches = !watch.empty();
    unsigned striding[CulledCasts::capacity / group_size] = {};
    for (std::uint32_t slot = first; slot < end; slot += Doubles::size) {
        const auto [position, velocity, chord_velocity, in_island] = FirstChords(fall, particles, solved, slot);
        const Doubles radius = load(particles.radius + slot);
        CastOf<Doubles> cast = cast_of(stage, position, chord_velocity * stage.duration, radius);
        if (solved.status != nullptr)
            cast.radius = select(in_island, min(load(solved.sweep_radius + slot), cast.radius), cast.radius);
        store_records(swept_spheres + slot, SweptSphereOf<Doubles>{position, chord_velocity, 0.0, radius});
        store_records(casts + (slot - first), cast);

        if (!watches) continue;
        broad_phase.put(slot - first, position, cast.move, 0.0);
        for (int axis = 0; axis < 3; ++axis) {
            if (stage.periodic[axis] > 0)
                striding[(slot - first) / group_size] |= bits_of(abs(cast.move[axis]) > stage.stride[axis] * 0.99)
                                                         << slot % group_size;
        }
    }
    for (std::uint32_t slot = first; slot < end; slot += group_size) {
        const unsigned in_island = solved.status != nullptr ? flagged(solved.status + slot, status::in_island) : 0;
        const unsigned supported = flagged(particles.status + slot, status::supported | status::asleep) & ~in_island;
        const unsigned bits =
            supported | broad_phase.near_watched(watch, slot - first) | striding[(slot - first) / group_size];
        irregular[(slot - first) / group_size] = std::uint16_t(bits & group_below(end - slot));
    }
}

template <Simd>
CAROM_SIMD_ENTRY void finish_first_chords(const Stage& stage, const ParticlesView& particles,
                                          const SolvedMotion& solved, std::uint32_t first, std::uint32_t end) {
    const FreeFall fall = stage.fall(stage.duration);
    for (std::uint32_t slot = first; slot < end; slot += Doubles::size) {
        const auto [position, velocity, chord_velocity, in_island] = FirstChords(fall, particles, solved, slot);
        store(particles.position, slot, position + chord_velocity * stage.duration);
        store(particles.velocity, slot, select(in_island, velocity, fall.final_velocity(velocity)));
    }
    if (solved.status == nullptr) {
        __builtin_memset(particles.status + first, 0, end - first);
    } else {
        __builtin_memcpy(particles.status + first, solved.status + first, end - first);
    }
}

CAROM_SIMD_KERNEL(start_first_chords);
CAROM_SIMD_KERNEL(finish_first_chords);

}  // namespace carom::engine
