#include "carom/sim/cpu/simd/watch.hpp"

namespace carom::engine {
namespace {

/// Takes a few hundred particles through each of its loops in turn, which keeps every loop short enough to overlap.
class Coaster {
public:
    static constexpr unsigned batch = 256;

    Coaster(const Stage& stage, const Watch& watch, const ParticlesView& particles)
        : stage_(stage),
          watch_(watch),
          particles_(particles),
          fall_(stage.fall(stage.duration)),
          clearance_(stage.fixed->clearance),
          bounded_(!stage.fixed->clearance.contents.empty()) {}

    unsigned run(std::size_t first, unsigned count, std::uint32_t* busy) {
        look(first, count);
        if (bounded_) clearance_.fetch(count);
        return move(first, count, busy);
    }

private:
    void look(std::size_t first, unsigned count) {
        const Fall fall = fall_;
        for (unsigned lane = 0; lane < count; lane += Doubles::size) {
            const Points from = load(particles_.position, first + lane);
            const Points move = fall.chord(load(particles_.velocity, first + lane)) * stage_.duration;
            const Points to = from + move;
            const Doubles reach = fused(load(particles_.radius + first + lane), 1 + 2 * tolerance::touch,
                                        (max(max_norm(from), max_norm(to)) + stage_.reach) * (4 * tolerance::skin));
            const Conditions watched = may_meet(watch_, from, to, reach);
            const Doubles flags = load_bytes(particles_.status + first + lane);
            const Conditions idle = (flags == double(status::gone)) | ((flags == double(status::asleep)) & ~watched);
            stays_[lane / Doubles::size] = watched | (flags != 0.0) | (room_at_ends(*stage_.fixed, from, to) <= reach);
            idle_[lane / Doubles::size] = idle;
            for (int axis = 0; axis < 3; ++axis) to[axis].store_aligned(&ends_[axis][lane]);
            if (bounded_) clearance_.ask(lane, from, move, reach);
        }
    }

    unsigned move(std::size_t first, unsigned count, std::uint32_t* busy) {
        // Copies, since the compiler must assume that a store to a column could change the originals.
        const Fall fall = fall_;
        const Doubles duration(stage_.duration);
        const auto position = particles_.position, velocity = particles_.velocity;
        unsigned found = 0;
        for (unsigned group = 0; group < count; group += group_size) {
            unsigned bits = 0;
            for (unsigned lane = group; lane < group + group_size; lane += Doubles::size) {
                const Conditions stays =
                    stays_[lane / Doubles::size] | (bounded_ ? clearance_.may_touch(lane) : Conditions(false));
                const Points to{load(&ends_[0][lane]), load(&ends_[1][lane]), load(&ends_[2][lane])};
                const Points speed = load(velocity, first + lane);
                store(position, first + lane, select(stays, load(position, first + lane), to));
                store(velocity, first + lane, select(stays, speed, speed + fall.acceleration(speed) * duration));
                bits |= (bits_of(stays) & ~bits_of(idle_[lane / Doubles::size])) << (lane - group);
            }
            found += append(busy + found, lane_numbers, bits, std::uint32_t(first + group));
        }
        return found;
    }

    const Stage& stage_;
    const Watch& watch_;
    const ParticlesView& particles_;
    const Fall fall_;
    ClearanceCheck<batch> clearance_;
    const bool bounded_;
    alignas(64) double ends_[3][batch];
    Conditions stays_[batch / Doubles::size], idle_[batch / Doubles::size];
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY std::size_t coast(const Stage& stage, const Watch& watch, const ParticlesView& particles,
                                   std::size_t first, std::size_t end, std::uint32_t* busy) {
    Coaster coaster(stage, watch, particles);
    std::size_t found = 0;
    for (; first < end; first += Coaster::batch) {
        const std::size_t left = (end - first + group_size - 1) / group_size * group_size;
        found += coaster.run(first, left < Coaster::batch ? unsigned(left) : Coaster::batch, busy + found);
    }
    return found;
}

template std::size_t coast<built_simd>(const Stage&, const Watch&, const ParticlesView&, std::size_t, std::size_t,
                                       std::uint32_t*);

}  // namespace carom::engine
