#pragma once

#include <cstdint>

#include "carom/sim/scenery/stage.hpp"
#include "carom/sim/tally.hpp"

namespace carom::engine {

/// Where a collider's sums go. All the maps stand end to end.
struct Page {
    Gauges gauges;
    /// If not 0, the collider is part of a mesh, and finds its triangles among 2 to this power of `Listing`s.
    std::uint8_t listing_bits = 0;
    std::uint32_t account = no_index;
    std::uint32_t first_triangle = no_index;
    std::uint32_t first_listing = 0;

    [[nodiscard]] constexpr bool has_map() const { return first_triangle != no_index; }
};

/// A slot of a hash table, from a triangle's number in the whole mesh to its place in the maps.
struct Listing {
    std::int32_t feature = -1;
    std::uint32_t triangle = 0;
};

/// Plain data, so that a GPU reads it too.
struct Directory {
    const Page* pages = nullptr;  ///< By collider.
    const Listing* listings = nullptr;

    /// Where the search for a feature starts, among the page's own listings.
    [[nodiscard]] static constexpr std::uint32_t home(const Page& page, std::int32_t feature) {
        constexpr std::uint32_t golden = 0x9e3779b9;
        return std::uint32_t(std::uint64_t{std::uint32_t(feature) * golden} << page.listing_bits >> 32);
    }

    /// The index of a feature's listing, or of the free one where it belongs.
    [[nodiscard]] constexpr std::uint32_t find(const Page& page, std::int32_t feature) const {
        const Listing* own = listings + page.first_listing;
        std::uint32_t slot = home(page, feature);
        while (own[slot].feature != feature && own[slot].feature >= 0) slot = (slot + 1) % (1U << page.listing_bits);
        return page.first_listing + slot;
    }

    [[nodiscard]] constexpr std::uint32_t triangle(const Page& page, std::int32_t feature) const {
        return page.listing_bits == 0 ? page.first_triangle + std::uint32_t(feature)
                                      : listings[find(page, feature)].triangle;
    }
};

}  // namespace carom::engine
