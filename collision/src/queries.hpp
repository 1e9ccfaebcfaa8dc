#pragma once

#include "carom/collision/crossing.hpp"
#include "collision/src/compound.hpp"
#include "collision/src/traversal.hpp"

// Questions to a whole body, in its own frame. `wanted(collider)` says which colliders count.
namespace carom {

struct TaggedHit : Hit {
    Tag tag;

    /// To an earlier one. Ties go by tag, so the order of the search does not matter.
    [[nodiscard]] constexpr bool yields_to(const Hit& hit, const Tag& other) const {
        return hit.found() && (hit.share < share || (hit.share == share && other < tag));
    }
};

struct TaggedNearest : Nearest {
    Tag tag;

    [[nodiscard]] constexpr bool before(const TaggedNearest& other) const {
        return distance < other.distance || (distance == other.distance && tag < other.tag);
    }
};

template <typename Primitive>
[[nodiscard]] CAROM_HOST_DEVICE inline Nearest nearest_to(const Vec3d& point, const Primitive& primitive,
                                                          double tolerance) {
    if constexpr (requires { nearest(point, primitive, tolerance); }) {
        return nearest(point, primitive, tolerance);
    } else {
        return nearest(point, primitive);
    }
}

/// Calls `visit(primitive, tag)` for every solid that a cast may touch.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_solids(const BodyView& body, const Cast& cast, const Visit& visit) {
    if (body.solids.size() == 1) return body.visit_solid(0, visit);
    for_candidates(body.solid_tree, cast, [&](std::uint32_t solid, float) { body.visit_solid(solid, visit); });
}

/// Calls `visit(primitive, tag)` for every primitive that a cast may touch.
template <typename Visit>
CAROM_HOST_DEVICE inline void visit_along(const BodyView& body, const Cast& cast, const Visit& visit) {
    body.visit_endless(visit);
    if (body.clearance.admits(cast)) return;
    visit_solids(body, cast, visit);
    for_candidates(body.facet_tree, cast,
                   [&](std::uint32_t facet, float) { visit(body.facets[facet], body.facet_tags[facet]); });
}

/// Replaces `first` by a touch of one primitive, if that is earlier.
template <typename Primitive, typename Wanted>
CAROM_HOST_DEVICE inline void sweep_into(TaggedHit& first, const Cast& cast, const Primitive& primitive, const Tag& tag,
                                         const Wanted& wanted) {
    const Hit hit = sweep(cast, primitive);
    if (first.yields_to(hit, tag) && wanted(tag.collider)) first = {hit, tag};
}

/// The earlier of `first` and a touch of a solid. It takes copies, so that a GPU's caller can keep its own in
/// registers.
template <typename Wanted>
[[nodiscard]] CAROM_DEVICE_CALL inline TaggedHit sweep_solids(const BodyView& body, Cast cast, Wanted wanted,
                                                              TaggedHit first) {
    visit_solids(body, cast, [&](const auto& solid, const Tag& tag) { sweep_into(first, cast, solid, tag, wanted); });
    return first;
}

template <typename Wanted>
[[nodiscard]] CAROM_HOST_DEVICE inline TaggedHit sweep(const BodyView& body, const Cast& cast, const Wanted& wanted) {
    TaggedHit first;
    const auto test = [&](const auto& primitive, const Tag& tag) { sweep_into(first, cast, primitive, tag, wanted); };
    body.visit_endless(test);
    if (body.clearance.admits(cast)) return first;
    if (!body.solids.empty()) first = sweep_solids(body, cast, wanted, first);
    const auto test_facet = [&](std::uint32_t facet, float earliest) {
        if (earliest <= first.share) test(body.facets[facet], body.facet_tags[facet]);
    };
    for_candidates(body.facet_tree, cast, test_facet, first.share);
    return first;
}

/// Lowers `best` to the body's nearest point, if that is nearer.
template <typename Wanted>
CAROM_DEVICE_CALL void find_nearest(const BodyView& body, const Vec3d& point, const Wanted& wanted,
                                    TaggedNearest& best) {
    const auto measure = [&](const auto& primitive, const Tag& tag) {
        if (!wanted(tag.collider)) return;
        const TaggedNearest found{nearest(point, primitive), tag};
        if (found.before(best)) best = found;
    };
    body.visit_endless(measure);
    if (body.clearance.at(point) > max(best.distance, 0.0)) return;
    for_nearest(body.solid_tree, point, best.distance, [&](std::uint32_t solid) { body.visit_solid(solid, measure); });
    if (best.distance < 0) return;  // A triangle has no inside.
    for_nearest(body.facet_tree, point, best.distance,
                [&](std::uint32_t facet) { measure(body.facets[facet], body.facet_tags[facet]); });
}

}  // namespace carom
