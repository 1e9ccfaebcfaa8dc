#include "sim/src/ballistic/integrate.hpp"

#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {

namespace {

template <bool drags>
std::size_t coast_in(const Stage& stage, const Watch& watch, const ParticlesView& particles, std::size_t first,
                     std::size_t end, std::uint32_t* busy) {
    // A few hundred go through each loop in turn, which keeps every loop short enough to overlap.
    constexpr unsigned batch = 256;
    BatchScreen<batch> screen(*stage.fixed, stage.reach);
    // Copies, since the compiler must assume that a store to a column could change the originals.
    const Fall fall = stage.fall(stage.duration);
    const Doubles duration(stage.duration);
    const auto position = particles.position, velocity = particles.velocity;
    // Without drag, every particle gains the same.
    const Points lead = fall.chord(Points{0.0, 0.0, 0.0}), gain = fall.acceleration(Points{0.0, 0.0, 0.0}) * duration;
    const auto move_of = [&](const Points& speed) { return (drags ? fall.chord(speed) : speed + lead) * duration; };
    const auto gain_of = [&](const Points& speed) { return drags ? fall.acceleration(speed) * duration : gain; };
    std::size_t found = 0;
    for (; first < end; first += batch) {
        const std::size_t left = (end - first + group_size - 1) / group_size * group_size;
        const unsigned count = left < batch ? unsigned(left) : batch;
        for (unsigned lane = 0; lane < count; lane += Doubles::size) {
            screen.put(lane, load(position, first + lane), move_of(load(velocity, first + lane)),
                       load(particles.radius + first + lane));
        }
        screen.look_up(count);

        unsigned staying[batch / group_size];
        for (unsigned group = 0; group < count; group += group_size) {
            const std::uint8_t* flags = particles.status + first + group;
            const unsigned watched = screen.near_watched(watch, group), awake = flagged(flags, ~status::asleep & 0xff);
            const unsigned asleep = flagged(flags, status::asleep) & ~awake;
            const unsigned stays = watched | awake | asleep | screen.near_endless(group) | screen.near_bounded(group);
            const unsigned idle = flagged(flags, status::gone) | (asleep & ~watched);
            staying[group / group_size] = stays | (stays & ~idle) << group_size;
        }
        for (unsigned group = 0; group < count; group += group_size) {
            for (unsigned lane = 0; lane < group_size; lane += Doubles::size) {
                const std::size_t slot = first + group + lane;
                const Conditions stays = conditions_of(staying[group / group_size] >> lane);
                const Points from = load(position, slot), speed = load(velocity, slot);
                store(position, slot, select(stays, from, from + move_of(speed)));
                store(velocity, slot, select(stays, speed, speed + gain_of(speed)));
            }
            found += append(busy + found, lane_numbers, staying[group / group_size] >> group_size,
                            std::uint32_t(first + group));
        }
    }
    return found;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY std::size_t coast(const Stage& stage, const Watch& watch, const ParticlesView& particles,
                                   std::size_t first, std::size_t end, std::uint32_t* busy) {
    return stage.drag > 0 ? coast_in<true>(stage, watch, particles, first, end, busy)
                          : coast_in<false>(stage, watch, particles, first, end, busy);
}

template std::size_t coast<built_simd>(const Stage&, const Watch&, const ParticlesView&, std::size_t, std::size_t,
                                       std::uint32_t*);

}  // namespace carom::engine
