#pragma once

#include <cstdint>
#include <vector>

#include "carom/math/vec3.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

/// Which sums a world keeps of a collider's contacts. They do not change any particle's path.
struct Gauges {
    bool flow = false;  ///< The particles that it absorbs or senses.
    bool load = false;  ///< The impulses on it.
    bool map = false;   ///< The sums for each triangle of a mesh or tube.

    [[nodiscard]] constexpr bool any() const { return flow || load || map; }
    bool operator==(const Gauges&) const = default;
};

/// Sums over a collider's contacts, from when its gauges were switched on.
struct Tally {
    // With `Gauges::flow`. An arrival is an absorption, or a crossing in either direction.
    double arrivals = 0;
    double count = 0, mass = 0;       ///< A crossing against the sensor's normal is subtracted.
    double age = 0, age_squared = 0;  ///< Of the arrivals.

    // With `Gauges::load`. Lasting contacts and friction are included.
    Vec3d impulse{};  ///< On the collider.
    Vec3d moment{};   ///< Of the impulses, about the world's origin.
    double push = 0;  ///< The normal impulses. For a sensor, the normal momentum of all that crosses it.

    double cutting = 0, sliding = 0;  ///< With `Gauges::map`: the sums over its triangles.
};

/// The sums for one triangle, with `Gauges::map`.
struct TriangleTally {
    double hits = 0;  ///< Impacts, absorptions and crossings.
    double push = 0, mass = 0;
    double cutting = 0;  ///< J: Finnie's eroded volume, times the flow stress.
    double sliding = 0;  ///< J: normal force times distance slid, as in Archard's law.
};

/// Sums over the particles in a region.
struct Survey {
    double count = 0, mass = 0, volume = 0;
    Vec3d momentum{};
    double kinetic_energy = 0;    ///< Spin included.
    double potential_energy = 0;  ///< From the world's origin.
};

/// One collider's exact sums, as a snapshot stores them. Equal sums have equal terms.
struct SavedTally {
    /// A sum is stored as its nearest double, then the nearest double to the remainder, and so on until that is zero.
    struct Term {
        std::uint32_t place = 0;  ///< Which sum: the collider's own come first, and then each triangle's.
        double amount = 0;

        bool operator==(const Term&) const = default;
    };

    ColliderId collider = 0;
    std::uint32_t triangles = 0;  ///< How many its map has.
    std::vector<Term> terms{};

    bool operator==(const SavedTally&) const = default;
};

/// In the order of their colliders.
using SavedTallies = std::vector<SavedTally>;

}  // namespace carom
