#pragma once

#include "carom/collision/body.hpp"
#include "carom/collision/crossing.hpp"
#include "carom/collision/walk.hpp"

// Questions to a whole body, in its own frame. `wanted(collider)` says which colliders count.
namespace carom {

struct TaggedHit : Hit {
    Tag tag;

    /// Keeps the earlier. Ties go by tag, so the order of the search does not matter.
    constexpr void improve(const Hit& hit, const Tag& other) {
        if (hit.found() && (hit.share < share || (hit.share == share && other < tag))) *this = {hit, other};
    }
};

struct TaggedNearest : Nearest {
    Tag tag;

    [[nodiscard]] constexpr bool before(const TaggedNearest& other) const {
        return distance < other.distance || (distance == other.distance && tag < other.tag);
    }
};

template <typename Primitive>
[[nodiscard]] inline Nearest nearest_to(const Vec3d& point, const Primitive& primitive, double tolerance) {
    if constexpr (requires { nearest(point, primitive, tolerance); }) {
        return nearest(point, primitive, tolerance);
    } else {
        return nearest(point, primitive);
    }
}

/// Calls `visit(primitive, tag)` for every solid that a cast may touch.
template <typename Visit>
inline void visit_solids(const BodyView& body, const Cast& cast, const Visit& visit) {
    if (body.solids.size() == 1) return body.visit_solid(0, visit);
    for_candidates(body.solid_tree, cast, [&](std::uint32_t solid, float) { body.visit_solid(solid, visit); });
}

/// Calls `visit(primitive, tag)` for every primitive that a cast may touch.
template <typename Visit>
inline void visit_along(const BodyView& body, const Cast& cast, const Visit& visit) {
    body.visit_endless(visit);
    if (body.clearance.admits(cast)) return;
    visit_solids(body, cast, visit);
    for_candidates(body.facet_tree, cast,
                   [&](std::uint32_t facet, float) { visit(body.facets[facet], body.facet_tags[facet]); });
}

/// Sweeps against all but the facets, and returns whether those still have to be asked.
template <typename Wanted>
[[nodiscard]] inline bool sweep_solids(const BodyView& body, const Cast& cast, const Wanted& wanted, TaggedHit& first) {
    const auto test = [&](const auto& primitive, const Tag& tag) {
        const Hit hit = sweep(cast, primitive);
        if (hit.found() && wanted(tag.collider)) first.improve(hit, tag);
    };
    body.visit_endless(test);
    if (body.clearance.admits(cast)) return false;
    visit_solids(body, cast, test);
    return !body.facets.empty();
}

/// Sweeps against one facet, which the tree says is not touched before `share`.
template <typename Wanted>
inline void sweep_facet(const BodyView& body, const Cast& cast, std::uint32_t facet, float share, const Wanted& wanted,
                        TaggedHit& first) {
    if (share > first.share) return;
    const Hit hit = sweep(cast, body.facets[facet]);
    if (hit.found() && wanted(body.facet_tags[facet].collider)) first.improve(hit, body.facet_tags[facet]);
}

template <typename Wanted>
[[nodiscard]] inline TaggedHit sweep(const BodyView& body, const Cast& cast, const Wanted& wanted) {
    TaggedHit first;
    if (sweep_solids(body, cast, wanted, first)) {
        for_candidates(body.facet_tree, cast,
                       [&](std::uint32_t facet, float share) { sweep_facet(body, cast, facet, share, wanted, first); });
    }
    return first;
}

/// Lowers `best` to the body's nearest point, if that is nearer.
template <typename Wanted>
void find_nearest(const BodyView& body, const Vec3d& point, const Wanted& wanted, TaggedNearest& best) {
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
