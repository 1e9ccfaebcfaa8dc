#include "sim/src/toi/first_chords.hpp"

#include "parallel/src/records.hpp"
#include "sim/src/colliders/query_batch.hpp"
#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {
namespace {

/// A register's worth of first chords.
struct Cruise {
    Points position, velocity, chord;
    Conditions carried;

    Cruise(const Fall& fall, const ParticlesView& particles, const BedColumns& bed, std::uint32_t slot)
        : position(load(particles.position, slot)),
          velocity(load(particles.velocity, slot)),
          chord(fall.chord(velocity)),
          carried(conditions_of(bed.status != nullptr ? flagged(bed.status + slot, status::bedded) : 0)) {
        if (bed.status != nullptr) chord = select(carried, load(bed.chord, slot), chord);
    }
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void start_cruise(const Stage& stage, const Watch& watch, const ParticlesView& particles,
                                   const BedColumns& bed, std::uint32_t first, std::uint32_t end, Track* tracks,
                                   Cast* casts, std::uint16_t* irregular) {
    const Fall fall = stage.fall(stage.duration);
    BatchScreen<Sifted::capacity> screen(*stage.fixed, stage.reach);
    const bool watches = !watch.empty();
    unsigned striding[Sifted::capacity / group_size] = {};
    for (std::uint32_t slot = first; slot < end; slot += Doubles::size) {
        const auto [position, velocity, chord, carried] = Cruise(fall, particles, bed, slot);
        const Doubles radius = load(particles.radius + slot);
        CastOf<Doubles> cast = cast_of(stage, position, chord * stage.duration, radius);
        if (bed.status != nullptr) cast.radius = select(carried, min(load(bed.guard + slot), cast.radius), cast.radius);
        store_records(tracks + slot, TrackOf<Doubles>{position, chord, 0.0, radius});
        store_records(casts + (slot - first), cast);

        if (!watches) continue;
        screen.put(slot - first, position, cast.move, 0.0);
        for (int axis = 0; axis < 3; ++axis) {
            if (stage.periodic[axis] > 0)
                striding[(slot - first) / group_size] |= bits_of(abs(cast.move[axis]) > stage.stride[axis] * 0.99)
                                                         << slot % group_size;
        }
    }
    for (std::uint32_t slot = first; slot < end; slot += group_size) {
        const unsigned carried = bed.status != nullptr ? flagged(bed.status + slot, status::bedded) : 0;
        const unsigned held = flagged(particles.status + slot, status::held | status::asleep) & ~carried;
        const unsigned bits = held | screen.near_watched(watch, slot - first) | striding[(slot - first) / group_size];
        irregular[(slot - first) / group_size] = std::uint16_t(bits & group_below(end - slot));
    }
}

template <Simd>
CAROM_SIMD_ENTRY void end_cruise(const Stage& stage, const ParticlesView& particles, const BedColumns& bed,
                                 std::uint32_t first, std::uint32_t end) {
    const Fall fall = stage.fall(stage.duration);
    for (std::uint32_t slot = first; slot < end; slot += Doubles::size) {
        const auto [position, velocity, chord, carried] = Cruise(fall, particles, bed, slot);
        store(particles.position, slot, position + chord * stage.duration);
        store(particles.velocity, slot,
              velocity + select(carried, Points{0.0, 0.0, 0.0}, fall.acceleration(velocity)) * stage.duration);
    }
    if (bed.status == nullptr) {
        __builtin_memset(particles.status + first, 0, end - first);
    } else {
        __builtin_memcpy(particles.status + first, bed.status + first, end - first);
    }
}

template void start_cruise<built_simd>(const Stage&, const Watch&, const ParticlesView&, const BedColumns&,
                                       std::uint32_t, std::uint32_t, Track*, Cast*, std::uint16_t*);
template void end_cruise<built_simd>(const Stage&, const ParticlesView&, const BedColumns&, std::uint32_t,
                                     std::uint32_t);

}  // namespace carom::engine
