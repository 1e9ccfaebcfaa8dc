#pragma once

#include "carom/sim/exact_tally.hpp"
#include "sim/src/contact/load.hpp"
#include "sim/src/particles/particles.hpp"

// What each load adds to a collider's tally. The caller's `add(place, amount)` does the adding, so that the CPU and the
// GPU can keep their sums in different ways.
namespace carom::engine {

/// Which sums a collider has, and where they are. It is plain data, so that a GPU can read it.
struct TallyLocation {
    Gauges gauges;
    std::uint32_t index = 0;           ///< Its place among the gauged colliders.
    std::uint32_t first_triangle = 0;  ///< The maps of all colliders lie end to end, and its own starts here.
    std::uint32_t triangles = 0;       ///< The size of its map.

    [[nodiscard]] constexpr bool has_map() const { return triangles > 0; }
    [[nodiscard]] constexpr std::uint32_t triangle(std::int32_t feature) const { return first_triangle + feature; }
    bool operator==(const TallyLocation&) const = default;
};

/// The places of a triangle's sums. Recordings store these numbers, so they must not change.
namespace triangle_entry {
inline constexpr std::uint32_t push = 0, cutting = 1, sliding = 2, mass = 3, hits = 4, size = 5;
}

/// A particle that fell asleep in the stage that began at `time`.
struct SleepStart {
    ParticleId particle = 0;
    double time = 0;
};

/// What one load adds to a triangle.
struct TriangleLoad {
    double push, amount;
    std::uint32_t place;  ///< Which sum `amount` goes to.
    std::uint32_t triangle;

    [[nodiscard]] constexpr bool is_hit() const { return place == triangle_entry::cutting; }
};

template <typename Add>
CAROM_HOST_DEVICE void add_impulse_terms(const Load& load, const Add& add) {
    const Vec3d moment = cross(load.point, load.impulse) + load.couple;
    for (int axis = 0; axis < 3; ++axis) {
        add(entry::impulse + axis, load.impulse[axis]);
        add(entry::moment + axis, moment[axis]);
    }
    add(entry::push, load.push);
}

/// If the collider has a map, `take(triangle_load)` is called with the terms for the triangle that was touched.
template <typename Add, typename Take>
CAROM_HOST_DEVICE void add_load_terms(const Load& load, const TallyLocation& location, const ParticlesView& particles,
                                      const Add& add, const Take& take) {
    const std::uint32_t triangle = location.triangle(load.tag.feature);
    const bool lasting = load.kind == Load::Kind::lasting;
    if (!lasting && load.kind != Load::Kind::bounce) {
        const double sign = load.kind == Load::Kind::backward ? -1 : 1;
        const double mass = sign * particles.mass[load.slot], age = load.time - particles.born[load.slot];
        add(entry::arrivals, 1);
        add(entry::count, sign);
        add(entry::mass, mass);
        add(entry::age, age);
        add(entry::age_squared, square(age));
        if (location.has_map()) take({0, mass, triangle_entry::mass, triangle});
    }
    if (location.gauges.load) add_impulse_terms(load, add);
    if (!location.has_map()) return;
    add(lasting ? entry::sliding : entry::cutting, load.wear);
    take({load.push, load.wear, std::uint32_t(lasting ? triangle_entry::sliding : triangle_entry::cutting), triangle});
}

}  // namespace carom::engine
