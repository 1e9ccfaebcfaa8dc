#include "carom/math/geometry.hpp"
#include "carom/parallel/lanes.hpp"
#include "carom/sim/tally/strikes.hpp"
#include "carom/sim/tally/survey.hpp"

namespace carom::engine {
namespace {

/// Sums up to 1024 numbers as `Fixed` does. Each is cut into three parts of 44 bits, whose sums a double holds exactly.
class ExactSum {
public:
    void add(Doubles value) {
        for (std::size_t part = 0; part < parts_.size(); ++part) {
            const double shift = 0x1.8p52 * grains[part];
            const Doubles rounded = (value + shift) - shift;
            parts_[part] += rounded;
            value -= rounded;
        }
    }

    [[nodiscard]] Fixed total() const {
        Fixed sum;
        for (const Doubles& part : parts_) {
            double lanes[Doubles::size], whole = 0;
            part.store_unaligned(lanes);
            for (const double lane : lanes) whole += lane;
            sum += Fixed::of(whole);
        }
        return sum;
    }

private:
    static constexpr std::array<double, 3> grains{Fixed::grain * 0x1p88, Fixed::grain * 0x1p44, Fixed::grain};

    std::array<Doubles, 3> parts_{Doubles(0.0), Doubles(0.0), Doubles(0.0)};
};

auto is_before(std::size_t first, std::size_t end) {
    constexpr double offsets[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return load(offsets) < Doubles(double(end - first));
}

Vec3<Doubles> load_vectors(const Strikes::Vectors& columns, unsigned at) {
    return {load(&columns[0][at]), load(&columns[1][at]), load(&columns[2][at])};
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void gather_strikes(const Stage& stage, const Volley& volley, Strikes& strikes) {
    std::uint8_t chosen[Volley::capacity / Doubles::size] = {};
    for (const std::uint32_t lane : volley.bounced.all()) {
        const bool weighs = stage.surfaces[ColliderId(volley.collider[lane])].weighs;
        chosen[lane / Doubles::size] |= std::uint8_t(unsigned(weighs) << lane % Doubles::size);
    }
    for (unsigned lane = 0; lane < volley.count; lane += Doubles::size) {
        const unsigned bits = chosen[lane / Doubles::size], count = strikes.count;
        if (bits == 0) continue;
        const auto copy = [&](Strikes::Column& to, const Volley::Column& from) {
            append(&to[count], load(&from[lane]), bits);
        };
        for (int axis = 0; axis < 3; ++axis) {
            copy(strikes.point[axis], volley.point[axis]);
            copy(strikes.normal[axis], volley.normal[axis]);
            copy(strikes.incoming[axis], volley.incoming[axis]);
            copy(strikes.outgoing[axis], volley.velocity[axis]);
        }
        copy(strikes.mass, volley.mass);
        copy(strikes.collider, volley.collider);
        copy(strikes.feature, volley.feature);
        strikes.count = count + unsigned(__builtin_popcount(bits));
    }
}

template <Simd>
CAROM_SIMD_ENTRY void weigh_strikes(Strikes& strikes, double per_mass) {
    for (unsigned at = 0; at < strikes.count; at += Doubles::size) {
        const Blow<Doubles> blow(load(&strikes.mass[at]), load_vectors(strikes.normal, at),
                                 load_vectors(strikes.incoming, at), load_vectors(strikes.outgoing, at));
        const Vec3<Doubles> moment = cross(load_vectors(strikes.point, at), blow.impulse);
        const auto put = [&](Strikes::Column& column, Doubles values) {
            (values * per_mass).store_unaligned(&column[at]);
        };
        for (int axis = 0; axis < 3; ++axis) {
            put(strikes.impulse[axis], blow.impulse[axis]);
            put(strikes.moment[axis], moment[axis]);
        }
        put(strikes.push, blow.push);
        put(strikes.cutting, blow.cutting);
    }
}

template <Simd>
CAROM_SIMD_ENTRY Fixed sum_strikes(const Strikes& strikes, const Strikes::Column& column, ColliderId collider) {
    ExactSum sum;
    for (unsigned at = 0; at < strikes.count; at += Doubles::size) {
        const auto counts = (load(&strikes.collider[at]) == Doubles(double(collider))) & is_before(at, strikes.count);
        sum.add(select(counts, load(&column[at]), Doubles(0.0)));
    }
    return sum.total();
}

template <Simd>
CAROM_SIMD_ENTRY std::array<Fixed, 8> survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                                   const Bounds& box, const Vec3d& gravity, double per_mass) {
    std::array<ExactSum, 8> sums;
    for (std::size_t slot = first; slot < end; slot += Doubles::size) {
        const Vec3<Doubles> position = load(particles.position, slot);
        auto inside = is_before(slot, end);
        for (int axis = 0; axis < 3; ++axis)
            inside = inside & (position[axis] >= Doubles(box.low[axis])) & (position[axis] <= Doubles(box.high[axis]));
        if (bits_of(inside) == 0) continue;

        const Doubles mass = load(particles.mass + slot) * per_mass, radius = load(particles.radius + slot);
        const Vec3<Doubles> velocity = load(particles.velocity, slot);
        const Doubles motion = length_squared(velocity) + length_squared(load(particles.spin, slot) * radius) * 0.4;
        const std::array values{Doubles(1.0),
                                mass,
                                radius * radius * radius * (ball_volume(1.0) * surveyed_density * per_mass),
                                mass * velocity.x,
                                mass * velocity.y,
                                mass * velocity.z,
                                mass * motion * 0.5,
                                mass * dot(cast<Doubles>(-gravity), position)};
        for (std::size_t place = 0; place < sums.size(); ++place)
            sums[place].add(select(inside, values[place], Doubles(0.0)));
    }
    std::array<Fixed, 8> totals;
    for (std::size_t place = 0; place < sums.size(); ++place) totals[place] = sums[place].total();
    return totals;
}

template void gather_strikes<built_simd>(const Stage&, const Volley&, Strikes&);
template void weigh_strikes<built_simd>(Strikes&, double);
template Fixed sum_strikes<built_simd>(const Strikes&, const Strikes::Column&, ColliderId);
template std::array<Fixed, 8> survey_slots<built_simd>(const ParticlesView&, std::size_t, std::size_t, const Bounds&,
                                                       const Vec3d&, double);

}  // namespace carom::engine
