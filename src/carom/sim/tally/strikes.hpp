#pragma once

#include "carom/parallel/simd.hpp"
#include "carom/sim/cpu/volley.hpp"
#include "carom/sim/fixed.hpp"

// The vector code of the tallies. It gives the very sums that adding one `Fixed` at a time would.
namespace carom::engine {

/// The bounces of volleys off gauged colliders, gathered until there are enough to fill the registers.
struct Strikes {
    static constexpr unsigned enough = 128;

    using Column = std::array<double, enough + Volley::capacity + group_size>;
    using Vectors = std::array<Column, 3>;

    unsigned count = 0;
    alignas(64) Vectors point, normal, incoming, outgoing;
    Column mass, collider, feature;

    // In the unit of mass.
    Vectors impulse, moment;
    Column push, cutting;
};

/// Adds those of a volley's bounces whose colliders weigh.
template <Simd>
void gather_strikes(const Stage& stage, const Volley& volley, Strikes& strikes);

template <Simd>
void weigh_strikes(Strikes& strikes, double per_mass);

/// Sums one column over the strikes on one collider.
template <Simd>
[[nodiscard]] Fixed sum_strikes(const Strikes& strikes, const Strikes::Column& column, ColliderId collider);

}  // namespace carom::engine
