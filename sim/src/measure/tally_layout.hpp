#pragma once

#include <span>
#include <vector>

#include "carom/sim/collider.hpp"
#include "sim/src/measure/tally_location.hpp"

namespace carom::engine {

/// How many triangles a shape's map has.
[[nodiscard]] std::uint32_t mappable_triangles(const Shape& shape);

/// Which colliders have accounts, and where their sums go.
struct Layout {
    /// All that decides an account's place.
    struct Holder {
        ColliderId collider = 0;
        Gauges gauges;
        std::uint32_t triangles = 0;

        bool operator==(const Holder&) const = default;
    };

    [[nodiscard]] static std::vector<Holder> holders_among(std::span<const Collider> colliders);

    explicit Layout(std::vector<Holder> gauged = {});

    /// Null if the collider has no account.
    [[nodiscard]] const Page* page(ColliderId id) const {
        return id < pages.size() && pages[id].account != no_index ? &pages[id] : nullptr;
    }

    std::vector<Holder> holders;  ///< By account.
    std::vector<Page> pages;      ///< By collider, up to the last that has an account.
    std::uint32_t triangles = 0;
};

}  // namespace carom::engine
