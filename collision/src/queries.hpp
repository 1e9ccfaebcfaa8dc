#pragma once

#include "carom/collision/crossing.hpp"
#include "collision/src/compound.hpp"
#include "collision/src/traversal.hpp"

// Queries of a whole compound, in its own frame. `wanted(collider)` says which colliders count.
namespace carom {

struct TaggedHit : Hit {
    Tag tag;

    /// Whether another hit is earlier. Ties are broken by tag, so the order of the search does not matter.
    [[nodiscard]] constexpr bool yields_to(const Hit& hit, const Tag& other) const {
        return hit.found() && (hit.fraction < fraction || (hit.fraction == fraction && other < tag));
    }
};

struct TaggedNearest : Nearest {
    Tag tag;

    /// Ties go by tag and then by normal, so the order of the search does not matter.
    [[nodiscard]] constexpr bool before(const TaggedNearest& other) const {
        if (distance != other.distance) return distance < other.distance;
        if (tag != other.tag) return tag < other.tag;
        return std::array{normal.x, normal.y, normal.z} < std::array{other.normal.x, other.normal.y, other.normal.z};
    }
};

/// Calls `visit(primitive, tag)` for every solid that a cast may touch.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_solids(const CompoundView& body, const Cast& cast, const Visit& visit) {
    if (body.solids.size() == 1) return body.visit_solid(0, visit);
    for_candidates(body.solid_bvh, cast, [&](std::uint32_t solid, float) { body.visit_solid(solid, visit); });
}

/// Calls `visit(primitive, tag)` for every primitive that a cast may touch.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_along(const CompoundView& body, const Cast& cast, const Visit& visit) {
    body.visit_unbounded(visit);
    if (body.distance_field.is_clear(cast)) return;
    visit_solids(body, cast, visit);
    for_candidates(body.triangle_bvh, cast, [&](std::uint32_t triangle, float) {
        visit(body.triangles[triangle], body.triangle_tags[triangle]);
    });
}

/// Replaces `first` by the hit on one primitive, if that is earlier.
template <typename Primitive, typename Wanted>
CAROM_HOST_DEVICE inline void sweep_into(TaggedHit& first, const Cast& cast, const Primitive& primitive, const Tag& tag,
                                         const Wanted& wanted) {
    const Hit hit = sweep(cast, primitive);
    if (first.yields_to(hit, tag) && wanted(tag.collider)) first = {hit, tag};
}

/// The earlier of `first` and the hits on the solids. It takes copies, so that a GPU can keep its own in registers.
template <typename Wanted>
[[nodiscard]] CAROM_DEVICE_CALL inline TaggedHit sweep_solids(const CompoundView& body, Cast cast, Wanted wanted,
                                                              TaggedHit first) {
    visit_solids(body, cast, [&](const auto& solid, const Tag& tag) { sweep_into(first, cast, solid, tag, wanted); });
    return first;
}

template <typename Wanted>
[[nodiscard]] CAROM_HOST_DEVICE inline TaggedHit sweep(const CompoundView& body, const Cast& cast,
                                                       const Wanted& wanted) {
    TaggedHit first;
    const auto test = [&](const auto& primitive, const Tag& tag) { sweep_into(first, cast, primitive, tag, wanted); };
    body.visit_unbounded(test);
    if (body.distance_field.is_clear(cast)) return first;
    if (!body.solids.empty()) first = sweep_solids(body, cast, wanted, first);
    const auto test_triangle = [&](std::uint32_t triangle, float earliest) {
        if (earliest <= first.fraction) test(body.triangles[triangle], body.triangle_tags[triangle]);
    };
    for_candidates(body.triangle_bvh, cast, test_triangle, first.fraction);
    return first;
}

/// Replaces `best` by the compound's nearest point, if that is nearer.
template <typename Wanted>
CAROM_DEVICE_CALL void find_nearest(const CompoundView& body, const Vec3d& point, const Wanted& wanted,
                                    TaggedNearest& best) {
    const auto measure = [&](const auto& primitive, const Tag& tag) {
        if (!wanted(tag.collider)) return;
        const TaggedNearest found{nearest(point, primitive), tag};
        if (found.before(best)) best = found;
    };
    body.visit_unbounded(measure);
    if (body.distance_field.at(point) > max(best.distance, 0.0)) return;
    for_nearest(body.solid_bvh, point, best.distance, [&](std::uint32_t solid) { body.visit_solid(solid, measure); });
    if (best.distance < 0) return;  // A triangle has no inside.
    for_nearest(body.triangle_bvh, point, best.distance,
                [&](std::uint32_t triangle) { measure(body.triangles[triangle], body.triangle_tags[triangle]); });
}

}  // namespace carom
