#include "carom/sim/tally/layout.hpp"

#include <bit>

#include "carom/sim/scenery/assembly.hpp"

namespace carom::engine {

std::uint32_t mappable_triangles(const Shape& shape) {
    return std::holds_alternative<shape::Triangle>(shape) ? 0 : std::uint32_t(triangle_count(shape));
}

std::vector<Layout::Holder> Layout::holders_among(std::span<const Collider> colliders) {
    std::vector<Holder> gauged;
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const Collider& collider = colliders[id];
        if (!collider.gauges.any()) continue;
        Holder& holder = gauged.emplace_back(Holder{id, collider.gauges});
        if (!collider.gauges.map) continue;
        holder.triangles = mappable_triangles(collider.shape);
        const auto* surface = std::get_if<shape::Surface>(&collider.shape);
        if (surface != nullptr && !surface->mesh->numbers.empty()) holder.part = surface->mesh;
    }
    return gauged;
}

Layout::Layout(std::vector<Holder> gauged)
    : holders(std::move(gauged)), pages(holders.empty() ? 0 : holders.back().collider + 1) {
    for (std::uint32_t account = 0; account < holders.size(); ++account) {
        const Holder& holder = holders[account];
        Page& own = pages[holder.collider];
        own = {.gauges = holder.gauges, .account = account};
        if (holder.triangles > 0) own.first_triangle = triangles;
        triangles += holder.triangles;
        if (!holder.part) continue;

        own.listing_bits = std::uint8_t(std::bit_width(holder.triangles + holder.triangles / 2));
        own.first_listing = std::uint32_t(listings.size());
        listings.resize(listings.size() + (std::size_t{1} << own.listing_bits));
        for (std::uint32_t index = 0; index < holder.triangles; ++index) {
            const auto feature = std::int32_t(holder.part->numbers[index]);
            listings[directory().find(own, feature)] = {feature, own.first_triangle + index};
        }
    }
}

}  // namespace carom::engine
