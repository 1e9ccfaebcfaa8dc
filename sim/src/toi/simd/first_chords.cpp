#include "sim/src/toi/first_chords.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {
namespace {

/// A register's worth of first chords.
struct FirstChords {
    Points position, velocity, chord_velocity;
    Conditions free;  ///< Neither asleep nor moved by the contact solver.

    FirstChords(const FreeFall& fall, const ParticlesView& particles, const SolvedMotion& solved, std::uint32_t slot)
        : position(load(particles.position, slot)),
          velocity(load(particles.velocity, slot)),
          chord_velocity(fall.chord_velocity(velocity)) {
        const unsigned moved = solved.empty() ? 0 : flagged<Doubles::size>(solved.status + slot, status::solved);
        const unsigned asleep =
            solved.has_sleepers ? flagged<Doubles::size>(particles.status + slot, status::asleep) : 0;
        free = conditions_of(~(moved | asleep));
        if (asleep != 0) chord_velocity = select(free, chord_velocity, Points{0.0, 0.0, 0.0});
        if (moved != 0)
            chord_velocity = select(conditions_of(moved), load(solved.chord_velocity, slot), chord_velocity);
    }
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void start_first_chords(const Stage& stage, const WatchedVolumes& watch,
                                         const ParticlesView& particles, const SolvedMotion& solved,
                                         std::uint32_t first, std::uint32_t end, SweptSphere* swept_spheres,
                                         Cast* casts, std::uint16_t* irregular) {
    const FreeFall fall = stage.fall(stage.duration);
    BatchBroadPhase<CulledCasts::capacity> broad_phase(*stage.static_body, stage.extent);
    const bool watches = !watch.empty();
    unsigned striding[CulledCasts::capacity / group_size] = {};
    for (std::uint32_t slot = first; slot < end; slot += Doubles::size) {
        const auto [position, velocity, chord_velocity, free] = FirstChords(fall, particles, solved, slot);
        const Doubles radius = load(particles.radius + slot);
        CastOf<Doubles> cast = cast_of(stage, position, chord_velocity * stage.duration, radius);
        if (!solved.empty())
            cast.radius = select(free, cast.radius, min(load(solved.sweep_radius + slot), cast.radius));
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
        const unsigned moved = solved.empty() ? 0 : flagged(solved.status + slot, status::solved);
        const unsigned supported = flagged(particles.status + slot, status::supported) & ~moved;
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
        const auto [position, velocity, chord_velocity, free] = FirstChords(fall, particles, solved, slot);
        store(particles.position, slot, position + chord_velocity * stage.duration);
        store(particles.velocity, slot, select(free, fall.final_velocity(velocity), velocity));
    }
    std::uint8_t* const statuses = particles.status;
    const std::uint8_t* const given = solved.empty() ? statuses : solved.status;
    const std::uint8_t kept = solved.empty() ? status::asleep : std::uint8_t(~status::solved);
    for (std::uint32_t slot = first; slot < end; ++slot) statuses[slot] = given[slot] & kept;
}

CAROM_SIMD_KERNEL(start_first_chords);
CAROM_SIMD_KERNEL(finish_first_chords);

}  // namespace carom::engine
