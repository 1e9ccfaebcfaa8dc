#include "sim/src/measure/sums.hpp"

#include "parallel/src/lanes.hpp"

namespace carom::engine {
namespace {

void move_to_overflow(const DoubleSum<Doubles>& sum, Doubles more, ExactSum& overflow) {
    double terms[3 * Doubles::size];
    sum.high.store_unaligned(terms);
    sum.low.store_unaligned(terms + Doubles::size);
    more.store_unaligned(terms + 2 * Doubles::size);
    overflow.add_all(terms);
}

void add_lanes(DoubleSum<Doubles>& sum, Doubles terms, ExactSum& overflow) {
    if (sum.try_add(terms)) return;
    move_to_overflow(sum, terms, overflow);
    sum = {};
}

auto is_before(std::size_t first, std::size_t end) {
    constexpr double offsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(offsets) < Doubles(double(end - first));
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned sum_impacts(const ImpactBatch& impacts, LaneSums& lane_sums) {
    const Doubles collider = double(lane_sums.collider);
    unsigned count = 0;
    for (unsigned at = 0; at < impacts.count; at += Doubles::size) {
        const auto matches = (load(&impacts.collider[at]) == collider) & is_before(at, impacts.count);
        if (bits_of(matches) == 0) continue;
        count += unsigned(__builtin_popcount(bits_of(matches)));
#pragma GCC unroll 8
        for (std::size_t column = 0; column < ImpactBatch::entries; ++column) {
            auto& [high, low] = lane_sums.sums[column];
            DoubleSum<Doubles> sum{load(high.data()), load(low.data())};
            add_lanes(sum, select(matches, load(&impacts.amounts[column][at]), Doubles(0.0)),
                      lane_sums.overflow[column]);
            sum.high.store_unaligned(high.data());
            sum.low.store_unaligned(low.data());
        }
    }
    return count;
}

template <Simd>
CAROM_SIMD_ENTRY bool sum_impact(const ImpactBatch& impacts, unsigned impact, PackedSums& packed) {
    DoubleSum<Doubles> sums[ImpactBatch::entries / Doubles::size];
    for (std::size_t first = 0; DoubleSum<Doubles> & sum : sums) {
        double terms[Doubles::size];
        for (std::size_t lane = 0; lane < Doubles::size; ++lane) terms[lane] = impacts.amounts[first + lane][impact];
        sum = {load(&packed.high[first]), load(&packed.low[first])};
        if (!sum.try_add(load(terms))) return false;
        first += Doubles::size;
    }
    for (std::size_t first = 0; const DoubleSum<Doubles>& sum : sums) {
        sum.high.store_aligned(&packed.high[first]);
        sum.low.store_aligned(&packed.low[first]);
        first += Doubles::size;
    }
    return true;
}

template <Simd>
CAROM_SIMD_ENTRY ExactSurvey survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                          const Bounds& box, const Vec3d& gravity) {
    ExactSurvey survey;
    auto& totals = survey.sums;
    std::array<DoubleSum<Doubles>, std::tuple_size_v<decltype(survey.sums)> - 1> sums;  // All but the count.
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
        Doubles speed_squared = length_squared(velocity);
        // Points have no spin to read, and no volume to add.
        const bool has_balls = any(radius != 0.0);
        if (has_balls) speed_squared += length_squared(load(particles.spin, slot) * radius) * 0.4;
        constexpr std::size_t volume = 1;
        const std::array values{mass,
                                radius * radius * radius * ball_volume(1.0),
                                mass * velocity.x,
                                mass * velocity.y,
                                mass * velocity.z,
                                mass * speed_squared * 0.5,
                                mass * dot(cast<Doubles>(-gravity), position)};
#pragma GCC unroll 8
        for (std::size_t place = 0; place < sums.size(); ++place) {
            if (place != volume || has_balls)
                add_lanes(sums[place], select(inside, ExactSum::fit(values[place]), Doubles(0.0)), totals[place + 1]);
        }
    }
    totals[0].add(count);
    for (std::size_t place = 0; place < sums.size(); ++place) move_to_overflow(sums[place], 0.0, totals[place + 1]);
    return survey;
}

CAROM_SIMD_KERNEL(sum_impacts);
CAROM_SIMD_KERNEL(sum_impact);
CAROM_SIMD_KERNEL(survey_slots);

}  // namespace carom::engine
