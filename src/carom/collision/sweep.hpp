#pragma once

#include "carom/collision/primitives.hpp"

// When a ball that moves in a straight line first touches each primitive.
//
// Only an approach counts, so a ball that has just bounced is not caught again, and need not be pushed out. One that
// starts overlapping and goes deeper touches at once.
namespace carom {

/// The centre goes from `from` to `from + move`.
struct Cast {
    Vec3d from, move;
    double radius = 0;
    double tolerance = 0;  ///< Lengths under this are rounding. Far less than the radius, if that is to seal seams.

    [[nodiscard]] constexpr Vec3d at(double share) const { return from + move * share; }
    [[nodiscard]] constexpr Bounds bounds() const {
        return Bounds{min(from, from + move), max(from, from + move)}.grown(radius);
    }
};

struct Hit {
    double share = infinity;  ///< Of the move. From 1 up, it is a miss.
    Vec3d normal{};           ///< Toward the ball.

    [[nodiscard]] constexpr bool found() const { return share < 1; }
};

/// |offset + t velocity| = reach, written as a t^2 + 2 b t + c = 0.
template <typename Real>
struct Quadratic {
    Real a, b, c;
    Real discriminant;  ///< b^2 - a c.
};

template <typename Real>
[[nodiscard]] constexpr Quadratic<Real> distance_equation(const Vec3<Real>& offset, const Vec3<Real>& velocity,
                                                          Real reach) {
    // As written, b^2 - a c subtracts two huge and nearly equal terms, and loses a small, distant sphere.
    // This equal form, by the distance of closest approach, keeps it.
    const Real a = length_squared(velocity);
    return {a, dot(offset, velocity), length_squared(offset) - square(reach),
            a * square(reach) - length_squared(cross(offset, velocity))};
}

/// When a point at `offset` from a sphere's centre enters it: 0 if it is inside and closing, infinity if never.
[[nodiscard]] inline double entry_time(const Vec3d& offset, const Vec3d& velocity, double reach) {
    if (dot(offset, velocity) >= 0) return infinity;
    const auto [a, b, c, discriminant] = distance_equation(offset, velocity, reach);
    if (c <= 0) return 0;
    return discriminant > 0 ? c / (sqrt(discriminant) - b) : infinity;
}

/// When a gap that shrinks at the rate `closing` is gone: 0 if it is already, infinity if it does not shrink.
[[nodiscard]] constexpr double closing_time(double gap, double closing) {
    return closing > 0 && gap < closing ? max(gap, 0.0) / closing : infinity;
}

[[nodiscard]] inline Hit sweep(const Cast& cast, const Plane& plane) {
    return {closing_time(signed_distance(plane, cast.from) - cast.radius, -dot(plane.normal, cast.move)), plane.normal};
}

/// Against the sphere or endless cylinder whose centre or axis lies at `-offset`.
[[nodiscard]] inline Hit sweep_round(const Vec3d& offset, const Vec3d& move, double reach) {
    const double share = entry_time(offset, move, reach);
    if (!(share < 1)) return {};
    const Vec3d outward = offset + move * share;
    return {share, normalized(length_squared(outward) > 0 ? outward : -move)};
}

[[nodiscard]] inline Hit sweep(const Cast& cast, const Capsule& capsule) {
    const auto& [origin, along, low, high] = capsule.core;
    const double reach = cast.radius + capsule.radius;
    const double start = share_along(cast.from, origin, along);
    const double rate = share_along(cast.move, {}, along);
    const Vec3d offset = cast.from - origin - along * start;
    const Vec3d sideways = cast.move - along * rate;

    // Nothing of the capsule can be touched before the endless cylinder around it is.
    const double entry = length_squared(offset) > square(reach) ? entry_time(offset, sideways, reach) : 0;
    if (!(entry < 1)) return {};
    const double level = start + rate * entry;
    if (level >= low && level <= high) return sweep_round(offset, sideways, reach);
    return sweep_round(cast.from - (origin + along * clamp(level, low, high)), cast.move, reach);
}

[[nodiscard]] inline Hit sweep(const Cast& cast, const Bowl& bowl) {
    const Vec3d offset = cast.from - bowl.centre;
    const auto [a, b, c, discriminant] = distance_equation(offset, cast.move, max(bowl.radius - cast.radius, 0.0));
    if (a == 0) return {};
    const double root = sqrt(max(discriminant, 0.0));
    const double share = b > 0 ? max(-c, 0.0) / (root + b) : (root - b) / a;
    if (!(share < 1)) return {};
    const Vec3d outward = offset + cast.move * share;
    return {share, -normalized(length_squared(outward) > 0 ? outward : cast.move)};
}

/// The earlier of `first` and a touch of one of a face's edges. `side` is the face's normal toward the ball.
[[nodiscard]] inline Hit sweep_rim(const Cast& cast, const Edge& edge, const Vec3d& side, const Hit& first) {
    Hit hit = sweep(cast, Capsule{edge, 0});
    if (!(hit.share < first.share)) return first;
    // Right on a seam, the normal from the edge is mostly rounding. The face's own is the true one.
    const double off_face = length(reject(hit.normal, side)) * cast.radius;
    if (off_face <= cast.tolerance && dot(hit.normal, side) > 0 && dot(side, cast.move) < 0) hit.normal = side;
    return hit;
}

/// Against a two-sided flat face: the time to its plane, the inside test, and failing that its edges and corners.
/// `across` is normal to it and `width` long, which spares a division until there is a touch to time.
template <int edges, typename Face>
[[nodiscard]] inline Hit sweep_face(const Cast& cast, const Face& face, const Vec3d& origin, const Vec3d& across,
                                    double width) {
    const double height = dot(across, cast.from - origin);
    const Vec3d side = height >= 0 ? across : -across;
    const double gap = abs(height) - cast.radius * width;
    const double closing = -dot(side, cast.move);
    if (gap > -cast.tolerance * width && (closing <= 0 || gap >= closing)) return {};

    const double share = gap > 0 ? gap / closing : 0;
    if (face.covers(cast.at(share))) return closing > 0 ? Hit{share, side / width} : Hit{};
    Hit first;
    for (int edge = 0; edge < edges; ++edge) first = sweep_rim(cast, face.edge(edge), side / width, first);
    return first;
}

[[nodiscard]] inline Hit sweep(const Cast& cast, const Facet& facet) {
    return sweep_face<3>(cast, facet, facet.corners[0], facet.normal, 1);
}

[[nodiscard]] inline Hit sweep(const Cast& cast, const Strip& strip) {
    return sweep_face<2>(cast, strip, strip.from, strip.across(), length(strip.along));
}

/// Clips the move by each half-space, pushed out by the radius. The last to be entered gives the face.
[[nodiscard]] inline Hit sweep(const Cast& cast, const Polytope& polytope) {
    const Plane* face = nullptr;
    double entry = -infinity;  // While the ball is inside every plane: its gap to the nearest, which is negative.
    double exit = 1;
    for (const Plane& plane : polytope.planes) {
        const double gap = signed_distance(plane, cast.from) - cast.radius;
        const double closing = -dot(plane.normal, cast.move);
        if (gap > -cast.tolerance && (closing <= 0 || gap >= closing)) return {};
        if (closing < 0) exit = min(exit, gap / closing);
        const double key = gap > 0 ? gap / closing : gap;
        if (key > entry) {
            entry = key;
            face = &plane;
        }
    }
    if (face == nullptr || entry > exit) return {};

    if (polytope.covers(*face, cast.at(max(entry, 0.0)))) return sweep(cast, *face);
    Hit first;
    for (const Edge& edge : polytope.edges) first = sweep_rim(cast, edge, face->normal, first);
    return first;
}

}  // namespace carom
