#include "sim/src/ballistic/ballistic_stepper.hpp"

#include "sim/src/colliders/simd/broad_phase.hpp"

namespace carom::engine {
namespace {

template <bool drags>
std::size_t integrate_blocks(const Stage& stage, const WatchedVolumes& watch, const ParticlesView& particles,
                             std::size_t first, std::size_t end, std::uint32_t* busy) {
    // Each loop takes a few hundred particles in turn. Short loop bodies let the processor overlap their iterations.
    constexpr unsigned batch = 256;
    BatchBroadPhase<batch> broad_phase(*stage.static_body, stage.extent);
    // These are copies, because the compiler must assume that a store to a column could change the originals.
    FreeFall fall = stage.fall(stage.duration);
    if (!drags) fall.drag = 0;  // This lets the compiler drop the terms for drag.
    const auto position = particles.position, velocity = particles.velocity;

    std::size_t found = 0;
    for (; first < end; first += batch) {
        const std::size_t left = (end - first + group_size - 1) / group_size * group_size;
        const unsigned count = left < batch ? unsigned(left) : batch;
        for (unsigned lane = 0; lane < count; lane += Doubles::size) {
            broad_phase.put(lane, load(position, first + lane), fall.move(load(velocity, first + lane)),
                            load(particles.radius + first + lane));
        }
        broad_phase.look_up(count);

        unsigned staying[batch / group_size];  // Low half: the lanes not to integrate. High half: those to list.
        for (unsigned group = 0; group < count; group += group_size) {
            const std::uint8_t* flags = particles.status + first + group;
            const unsigned watched = broad_phase.near_watched(watch, group);
            const unsigned awake = flagged(flags, ~status::asleep & 0xff);
            const unsigned asleep = flagged(flags, status::asleep) & ~awake;
            const unsigned stays =
                watched | awake | asleep | broad_phase.near_unbounded(group) | broad_phase.near_bounded(group);
            const unsigned idle = flagged(flags, status::gone) | (asleep & ~watched);
            staying[group / group_size] = stays | (stays & ~idle) << group_size;
        }
        for (unsigned group = 0; group < count; group += group_size) {
            for (unsigned lane = 0; lane < group_size; lane += Doubles::size) {
                const std::size_t slot = first + group + lane;
                const Conditions stays = conditions_of(staying[group / group_size] >> lane);
                const Points from = load(position, slot), speed = load(velocity, slot);
                carom::store(position, slot, select(stays, from, from + fall.move(speed)));
                carom::store(velocity, slot, select(stays, speed, fall.final_velocity(speed)));
            }
            found += append(busy + found, lane_numbers, staying[group / group_size] >> group_size,
                            std::uint32_t(first + group));
        }
    }
    return found;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY std::size_t integrate_clear(const Stage& stage, const WatchedVolumes& watch,
                                             const ParticlesView& particles, std::size_t first, std::size_t end,
                                             std::uint32_t* busy) {
    return stage.drag > 0 ? integrate_blocks<true>(stage, watch, particles, first, end, busy)
                          : integrate_blocks<false>(stage, watch, particles, first, end, busy);
}

CAROM_SIMD_KERNEL(integrate_clear);

}  // namespace carom::engine
