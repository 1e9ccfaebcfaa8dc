#include "sim/src/measure/tally_layout.hpp"

#include "sim/src/colliders/shapes.hpp"

namespace carom::engine {

std::uint32_t mappable_triangles(const Shape& shape) {
    return std::holds_alternative<shape::Triangle>(shape) ? 0 : std::uint32_t(triangle_count(shape));
}

std::vector<Layout::Holder> Layout::holders_among(std::span<const Collider> colliders) {
    std::vector<Holder> gauged;
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const Collider& collider = colliders[id];
        if (!collider.gauges.any()) continue;
        gauged.push_back({id, collider.gauges, collider.gauges.map ? mappable_triangles(collider.shape) : 0});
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
    }
}

}  // namespace carom::engine
