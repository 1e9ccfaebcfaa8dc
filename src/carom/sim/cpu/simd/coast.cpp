#include "carom/sim/cpu/coast.hpp"

#include "carom/parallel/lanes.hpp"

namespace carom::engine {
namespace {

using Vectors = Vec3<Doubles>;
using Conditions = xsimd::batch_bool<double>;

Vectors load_vectors(const std::array<double*, 3>& column, std::size_t slot) {
    return {load(column[0] + slot), load(column[1] + slot), load(column[2] + slot)};
}

void store(const std::array<double*, 3>& column, std::size_t slot, Conditions stays, const Vectors& old,
           const Vectors& fresh) {
    select(stays, old.x, fresh.x).store_unaligned(column[0] + slot);
    select(stays, old.y, fresh.y).store_unaligned(column[1] + slot);
    select(stays, old.z, fresh.z).store_unaligned(column[2] + slot);
}

Doubles least(const Vectors& values) { return min(min(values.x, values.y), values.z); }

Doubles height_above(const Plane& plane, const Vectors& point) {
    return fma(point.x, Doubles(plane.normal.x),
               fma(point.y, Doubles(plane.normal.y), fma(point.z, Doubles(plane.normal.z), Doubles(-plane.offset))));
}

/// Whether a move might touch the fixed body. A sweep finds a touch only if the move ends within reach of a plane or
/// a bowl, or starts within reach of a bowl.
Conditions may_touch(const BodyView& body, const Vectors& from, const Vectors& move, const Vectors& to, Doubles reach) {
    Doubles room(infinity);
    for (const Tagged<Plane>& plane : body.planes) room = min(room, height_above(plane.shape, to));
    for (const Tagged<Bowl>& bowl : body.bowls) {
        const Vectors centre = cast<Doubles>(bowl.shape.centre);
        room = min(room, bowl.shape.radius - sqrt(max(length_squared(from - centre), length_squared(to - centre))));
    }
    if (body.clearance.contents.empty()) return room <= reach;
    const Doubles spare = body.clearance.at(from + move * Doubles(0.5), gather_bytes) - reach;
    return (room <= reach) | (spare * abs(spare) * 4.0 <= length_squared(move));
}

Conditions may_meet(const Watch& watch, const Vectors& from, const Vectors& to, Doubles reach) {
    const Vectors low = min(from, to), high = max(from, to);
    Doubles room(infinity);
    if (watch.has_region) {
        room = reach + least(min(low - cast<Doubles>(watch.region.low), cast<Doubles>(watch.region.high) - high));
    }
    for (unsigned box = 0; box < watch.box_count; ++box) {
        const Bounds& bounds = watch.boxes[box];
        room = min(room, -least(min(high - cast<Doubles>(bounds.low), cast<Doubles>(bounds.high) - low)));
    }
    for (unsigned gate = 0; gate < watch.gate_count; ++gate) {
        const Doubles start = height_above(watch.gates[gate], from), end = height_above(watch.gates[gate], to);
        room = min(room, max(min(start, end), -max(start, end)));
    }
    return room <= reach;
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY std::size_t coast(const Stage& stage, const Watch& watch, const ParticlesView& particles,
                                   std::size_t first, std::size_t end, std::uint32_t* busy) {
    // Copies, since the compiler must assume that a store to a column could change the originals.
    const Fall fall = stage.fall(stage.duration);
    const Doubles duration(stage.duration), stage_reach(stage.reach);
    const auto position = particles.position, velocity = particles.velocity;
    const BodyView body = *stage.fixed;
    const bool watches = watch.has_region || watch.box_count > 0 || watch.gate_count > 0;

    std::size_t count = 0;
    for (std::size_t group = first; group < end; group += group_size) {
        unsigned bits = 0;
        for (unsigned lane = 0; lane < group_size; lane += Doubles::size) {
            const std::size_t slot = group + lane;
            const Vectors from = load_vectors(position, slot), speed = load_vectors(velocity, slot);
            const Vectors move = fall.chord(speed) * duration;
            const Vectors to = from + move;
            const Doubles reach = fma(load(particles.radius + slot), Doubles(1 + 2 * tolerance::touch),
                                      (stage_reach + max_norm(from) + max_norm(move)) * (4 * tolerance::skin));

            const Doubles flags = load_bytes(particles.status + slot);
            const Conditions watched = watches ? may_meet(watch, from, to, reach) : Conditions(false);
            const Conditions stays = watched | may_touch(body, from, move, to, reach) | (flags != 0.0);
            store(position, slot, stays, from, to);
            store(velocity, slot, stays, speed, speed + fall.acceleration(speed) * duration);

            const Conditions idle = (flags == double(status::gone)) | ((flags == double(status::asleep)) & ~watched);
            bits |= (bits_of(stays) & ~bits_of(idle)) << lane;
        }
        count += append(busy + count, lane_numbers, bits, std::uint32_t(group));
    }
    return count;
}

template std::size_t coast<built_simd>(const Stage&, const Watch&, const ParticlesView&, std::size_t, std::size_t,
                                       std::uint32_t*);

}  // namespace carom::engine
