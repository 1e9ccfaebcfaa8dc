#pragma once

#include "carom/sim/fixed.hpp"
#include "carom/sim/flight/load.hpp"
#include "carom/sim/tally.hpp"

// What each load adds to the accounts. `add(place, amount)` does the adding, wherever the sums are kept.
namespace carom::engine {

// Places in `Account::sums` and in each of `Account::triangles`. All but the counts and ages are in the unit of mass,
// and come last.
namespace entry {
inline constexpr std::size_t arrivals = 0, count = 1, age = 2, age_squared = 3, mass = 4, impulse = 5, moment = 8,
                             push = 11, cutting = 12, sliding = 13;
}
namespace triangle_entry {
inline constexpr std::size_t hits = 0, push = 1, cutting = 2, sliding = 3, mass = 4;
}

using Sums = decltype(Account::sums);
using TriangleSums = decltype(Account::triangles)::value_type;

/// A particle that fell asleep in the stage that began at `time`.
struct Doze {
    ParticleId particle = 0;
    double time = 0;
};

/// What one load adds to a triangle.
struct Slip {
    Fixed push, amount;
    std::size_t place;  ///< Of `amount`. Each cut is also a hit.

    template <typename Add>
    constexpr void enter(const Add& add) const {
        add(triangle_entry::hits, Fixed{place == triangle_entry::cutting ? 1U : 0U, 0});
        add(triangle_entry::push, push);
        add(place, amount);
    }
};

/// Turns loads into entries, in the accounts' unit of mass.
struct Tariff {
    double per_mass = 0;

    /// A quantity that is in proportion to mass, as the accounts hold it.
    [[nodiscard]] CAROM_HOST_DEVICE Fixed massive(double value) const { return Fixed::of(value * per_mass); }

    [[nodiscard]] static constexpr bool arrives(const Load& load) {
        return load.kind != Load::Kind::lasting && load.kind != Load::Kind::bounce;
    }

    /// Returns the particle's mass, as it was counted.
    template <typename Add>
    CAROM_HOST_DEVICE Fixed enter_arrival(const Load& load, double mass, double born, const Add& add) const {
        const double sign = load.kind == Load::Kind::backward ? -1 : 1, age = load.time - born;
        const Fixed counted = massive(sign * mass);
        add(entry::arrivals, Fixed::of(1));
        add(entry::count, Fixed::of(sign));
        add(entry::mass, counted);
        add(entry::age, Fixed::of(age));
        add(entry::age_squared, Fixed::of(square(age)));
        return counted;
    }

    template <typename Add>
    CAROM_HOST_DEVICE void enter_impulse(const Load& load, const Add& add) const {
        const Vec3d moment = cross(load.point, load.impulse) + load.couple;
        for (int axis = 0; axis < 3; ++axis) {
            add(entry::impulse + axis, massive(load.impulse[axis]));
            add(entry::moment + axis, massive(moment[axis]));
        }
        add(entry::push, massive(load.push));
    }

    /// For a collider that has a map. `take(slip)` gets the triangle's part. `mass` is from `enter_arrival`.
    template <typename Add, typename Take>
    CAROM_HOST_DEVICE void enter_wear(const Load& load, const Fixed& mass, const Add& add, const Take& take) const {
        const bool lasting = load.kind == Load::Kind::lasting;
        const Fixed wear = massive(load.wear);
        add(lasting ? entry::sliding : entry::cutting, wear);
        take(Slip{massive(load.push), wear, lasting ? triangle_entry::sliding : triangle_entry::cutting});
        if (arrives(load)) take(Slip{{}, mass, triangle_entry::mass});
    }
};

/// The `add` for sums that only one thread writes.
template <std::size_t Size>
[[nodiscard]] constexpr auto adding_to(std::array<Fixed, Size>& sums) {
    return [&sums](std::size_t place, const Fixed& amount) { sums[place] += amount; };
}

}  // namespace carom::engine
