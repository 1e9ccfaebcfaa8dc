#include "carom/math/geometry.hpp"
#include "parallel/src/lanes.hpp"
#include "sim/src/measure/double_sum.hpp"
#include "sim/src/measure/impact_batch.hpp"
#include "sim/src/measure/survey.hpp"

namespace carom::engine {
namespace {

void spill(const DoubleSum<Doubles>& sum, Doubles more, Fixed& spilt) {
    double terms[3 * Doubles::size];
    sum.high.store_unaligned(terms);
    sum.low.store_unaligned(terms + Doubles::size);
    more.store_unaligned(terms + 2 * Doubles::size);
    spilt.add_all(terms, 3 * Doubles::size);
}

void add_lanes(DoubleSum<Doubles>& sum, Doubles terms, Fixed& spilt) {
    if (sum.take(terms)) return;
    spill(sum, terms, spilt);
    sum = {};
}

auto is_before(std::size_t first, std::size_t end) {
    constexpr double offsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(offsets) < Doubles(double(end - first));
}

/// Adds those of the register at `lane` whose bits are set, after the first `count` strikes.
void weigh_register(const Volley& volley, unsigned lane, unsigned bits, Strikes& strikes, unsigned count) {
    const Blow<Doubles> blow(load(&volley.mass[lane]), load(volley.normal, lane), load(volley.incoming, lane),
                             load(volley.velocity, lane));
    const Vec3<Doubles> moment = cross(load(volley.point, lane), blow.impulse);
    const auto put = [&](std::size_t place, Doubles values) {
        append(&strikes.amounts[place - entry::impulse][count], Fixed::fit(values), bits);
    };
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
        put(entry::impulse + axis, blow.impulse[axis]);
        put(entry::moment + axis, moment[axis]);
    }
    put(entry::push, blow.push);
    put(entry::cutting, blow.cutting);
    append(&strikes.collider[count], load(&volley.collider[lane]), bits);
    append(&strikes.feature[count], load(&volley.feature[lane]), bits);
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void gather_strikes(const Volley& volley, Strikes& strikes) {
    unsigned count = strikes.count;
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size) {
        const unsigned bits = bits_of(load(&volley.weighs[lane]) != 0.0) & lanes_below(volley.count - lane);
        if (bits == 0) continue;
        weigh_register(volley, lane, bits, strikes, count);
        count += unsigned(__builtin_popcount(bits));
    }
    strikes.count = count;
}

template <Simd>
CAROM_SIMD_ENTRY unsigned sum_strikes(const Strikes& strikes, ColliderId collider, Till& till,
                                      std::span<Fixed, Strikes::entries> spilt) {
    unsigned count = 0;
    for (unsigned at = 0; at < strikes.count; at += Doubles::size) {
        const auto counts = (load(&strikes.collider[at]) == Doubles(double(collider))) & is_before(at, strikes.count);
        if (bits_of(counts) == 0) continue;
        count += unsigned(__builtin_popcount(bits_of(counts)));
#pragma GCC unroll 8
        for (std::size_t column = 0; column < Strikes::entries; ++column) {
            auto& [high, low] = till.sums[column];
            DoubleSum<Doubles> sum{load(high.data()), load(low.data())};
            add_lanes(sum, select(counts, load(&strikes.amounts[column][at]), Doubles(0.0)), spilt[column]);
            sum.high.store_unaligned(high.data());
            sum.low.store_unaligned(low.data());
        }
    }
    return count;
}

template <Simd>
CAROM_SIMD_ENTRY bool take_strike(const Strikes& strikes, unsigned strike, Purse& purse) {
    DoubleSum<Doubles> sums[Strikes::entries / Doubles::size];
    for (std::size_t first = 0; DoubleSum<Doubles> & sum : sums) {
        double terms[Doubles::size];
        for (std::size_t lane = 0; lane < Doubles::size; ++lane) terms[lane] = strikes.amounts[first + lane][strike];
        sum = {load(&purse.high[first]), load(&purse.low[first])};
        if (!sum.take(load(terms))) return false;
        first += Doubles::size;
    }
    for (std::size_t first = 0; const DoubleSum<Doubles>& sum : sums) {
        sum.high.store_aligned(&purse.high[first]);
        sum.low.store_aligned(&purse.low[first]);
        first += Doubles::size;
    }
    return true;
}

template <Simd>
CAROM_SIMD_ENTRY SurveySums survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                         const Bounds& box, const Vec3d& gravity) {
    SurveySums totals;
    std::array<DoubleSum<Doubles>, totals.size() - 1> sums;
    unsigned count = 0;
    for (std::size_t slot = first; slot < end; slot += Doubles::size) {
        const Vec3<Doubles> position = load(particles.position, slot);
        auto inside = is_before(slot, end);
        for (int axis = 0; axis < 3; ++axis)
            inside = inside & (position[axis] >= Doubles(box.low[axis])) & (position[axis] <= Doubles(box.high[axis]));
        if (bits_of(inside) == 0) continue;
        count += unsigned(__builtin_popcount(bits_of(inside)));

        const Doubles mass = load(particles.mass + slot), radius = load(particles.radius + slot);
        const Vec3<Doubles> velocity = load(particles.velocity, slot);
        Doubles motion = length_squared(velocity);
        // Points have no spin to read, and no volume to add.
        const bool has_balls = any(radius != 0.0);
        if (has_balls) motion += length_squared(load(particles.spin, slot) * radius) * 0.4;
        constexpr std::size_t volume = 1;
        const std::array values{mass,
                                radius * radius * radius * ball_volume(1.0),
                                mass * velocity.x,
                                mass * velocity.y,
                                mass * velocity.z,
                                mass * motion * 0.5,
                                mass * dot(cast<Doubles>(-gravity), position)};
#pragma GCC unroll 8
        for (std::size_t place = 0; place < sums.size(); ++place) {
            if (place != volume || has_balls)
                add_lanes(sums[place], select(inside, Fixed::fit(values[place]), Doubles(0.0)), totals[place + 1]);
        }
    }
    totals[0].add(count);
    for (std::size_t place = 0; place < sums.size(); ++place) spill(sums[place], 0.0, totals[place + 1]);
    return totals;
}

template void gather_strikes<built_simd>(const Volley&, Strikes&);
template unsigned sum_strikes<built_simd>(const Strikes&, ColliderId, Till&, std::span<Fixed, Strikes::entries>);
template bool take_strike<built_simd>(const Strikes&, unsigned, Purse&);
template SurveySums survey_slots<built_simd>(const ParticlesView&, std::size_t, std::size_t, const Bounds&,
                                             const Vec3d&);

}  // namespace carom::engine
