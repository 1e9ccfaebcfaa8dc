#pragma once

#include <span>
#include <vector>

#include "carom/sim/collider.hpp"
#include "sim/src/measure/tally_location.hpp"

namespace carom::engine {

/// How many triangles a shape's map has.
[[nodiscard]] std::uint32_t mappable_triangles(const Shape& shape);

/// Which colliders have accounts, and where their sums go.
struct TallyLayout {
    /// All that decides an account's place.
    struct GaugedCollider {
        ColliderId collider = 0;
        Gauges gauges;
        std::uint32_t triangles = 0;

        bool operator==(const GaugedCollider&) const = default;
    };

    [[nodiscard]] static std::vector<GaugedCollider> gauged_among(std::span<const Collider> colliders);

    explicit TallyLayout(std::vector<GaugedCollider> gauged = {});

    /// Null if the collider has no account.
    [[nodiscard]] const TallyLocation* location(ColliderId id) const {
        return id < locations.size() && locations[id].tally != no_index ? &locations[id] : nullptr;
    }

    std::vector<GaugedCollider> gauged_colliders;  ///< By account.
    std::vector<TallyLocation> locations;          ///< By collider, up to the last that has an account.
    std::uint32_t triangles = 0;
};

}  // namespace carom::engine
