#include "sim/src/measure/tally_layout.hpp"

#include "sim/src/colliders/shapes.hpp"

namespace carom::engine {

std::uint32_t mappable_triangles(const Shape& shape) {
    return std::holds_alternative<shape::Triangle>(shape) ? 0 : std::uint32_t(triangle_count(shape));
}

std::vector<TallyLayout::GaugedCollider> TallyLayout::gauged_among(std::span<const Collider> colliders) {
    std::vector<GaugedCollider> gauged;
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const Collider& collider = colliders[id];
        if (!collider.gauges.any()) continue;
        gauged.push_back({id, collider.gauges, collider.gauges.map ? mappable_triangles(collider.shape) : 0});
    }
    return gauged;
}

TallyLayout::TallyLayout(std::vector<GaugedCollider> gauged)
    : gauged_colliders(std::move(gauged)),
      locations(gauged_colliders.empty() ? 0 : gauged_colliders.back().collider + 1) {
    for (std::uint32_t tally = 0; tally < gauged_colliders.size(); ++tally) {
        const GaugedCollider& one = gauged_colliders[tally];
        TallyLocation& own = locations[one.collider];
        own = {.gauges = one.gauges, .tally = tally};
        if (one.triangles > 0) own.first_triangle = triangles;
        triangles += one.triangles;
    }
}

}  // namespace carom::engine
