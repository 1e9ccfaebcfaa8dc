#pragma once

#include "carom/collision/primitives.hpp"

// Swept-sphere tests: when a ball that moves in a straight line first touches each primitive.
//
// A touch counts only if the ball moves toward the surface. So a ball that has just bounced does not hit again, and
// need not be pushed out. A ball that starts in overlap and moves deeper touches at once.
//
// `Real` is a double or a SIMD batch of them. Lanes cannot branch, so all of them work and `select` discards what has
// no meaning.
namespace carom {

/// A swept sphere, whose centre goes from `from` to `from + move`.
template <typename Real>
struct CastOf {
    Vec3<Real> from, move;
    Real radius = 0;
    Real tolerance = 0;  ///< Smaller lengths are rounding errors. To seal seams, it must be far less than the radius.

    [[nodiscard]] constexpr Vec3<Real> at(Real fraction) const { return from + move * fraction; }
    [[nodiscard]] constexpr Bounds bounds() const {
        return Bounds{min(from, from + move), max(from, from + move)}.grown(radius);
    }
};

template <typename Real>
struct HitOf {
    Real fraction = infinity;  ///< Of the move. From 1 up, it is a miss.
    Vec3<Real> normal{};       ///< Toward the ball.

    [[nodiscard]] constexpr auto found() const { return fraction < Real(1); }
};

using Cast = CastOf<double>;
using Hit = HitOf<double>;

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
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real entry_time(const Vec3<Real>& offset, const Vec3<Real>& velocity,
                                                       Real reach) {
    const auto [a, b, c, discriminant] = distance_equation(offset, velocity, reach);
    const auto enters = min(-b, select(c > Real(0), discriminant, Real(1))) > Real(0);
    if (!any(enters)) return infinity;
    return select(enters, max(c, Real(0)) / (sqrt(max(discriminant, Real(0))) - b), Real(infinity));
}

/// When a gap that shrinks at the rate `closing` reaches zero: 0 if it already has, infinity if not before time 1.
template <typename Real>
[[nodiscard]] constexpr Real closing_time(Real gap, Real closing) {
    const Real open = max(gap, Real(0));
    if (!any(open < closing)) return infinity;
    return select(open < closing, open / closing, Real(infinity));
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline HitOf<Real> sweep(const CastOf<Real>& cast, const HalfSpace<Real>& plane) {
    return {closing_time(signed_distance(plane, cast.from) - cast.radius, -dot(plane.normal, cast.move)), plane.normal};
}

/// Sweeps against all that lies within `thickness` of an edge: a cylinder, and a sphere at each end. The normal is not
/// normalised, because the hits on most of a face's edges are discarded.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline HitOf<Real> sweep_edge(const CastOf<Real>& cast, const EdgeOf<Real>& edge,
                                                              Real thickness) {
    const auto& [origin, along, low, high] = edge;
    const Real reach = cast.radius + thickness;
    const Real start = fraction_along(cast.from, origin, along);
    const Real rate = fraction_along(cast.move, {}, along);
    Vec3<Real> offset = cast.from - origin - along * start;
    Vec3<Real> move = cast.move - along * rate;

    // No part of it can be touched before the infinite cylinder is.
    Real fraction = entry_time(offset, move, reach);
    const Real entry = select(length_squared(offset) > square(reach), fraction, Real(0));
    if (!any(entry < Real(1))) return {};
    const Real level = start + rate * min(entry, Real(1));
    const Real end = clamp(level, low, high);
    if (const auto beyond = end != level && entry < Real(1); any(beyond)) {
        offset = select(beyond, cast.from - (origin + along * end), offset);
        move = select(beyond, cast.move, move);
        fraction = select(beyond, entry_time(offset, move, reach), fraction);
    }
    if (!any(fraction < Real(1))) return {};
    const Vec3<Real> outward = offset + move * fraction;
    return {select(fraction < Real(1), fraction, Real(infinity)),
            select(length_squared(outward) > Real(0), outward, -move)};
}

[[nodiscard]] CAROM_DEVICE_CALL inline Hit sweep(const Cast& cast, const Capsule& capsule) {
    const Hit hit = sweep_edge(cast, capsule.core, capsule.radius);
    return hit.found() ? Hit{hit.fraction, normalized(hit.normal)} : Hit{};
}

[[nodiscard]] CAROM_HOST_DEVICE inline Hit sweep(const Cast& cast, const HollowSphere& hollow) {
    const Vec3d offset = cast.from - hollow.centre;
    const auto [a, b, c, discriminant] = distance_equation(offset, cast.move, max(hollow.radius - cast.radius, 0.0));
    if (a == 0) return {};
    // From inside, the root must agree with c. For a move along the wall, the discriminant alone may round to 0.
    const double root = sqrt(c < 0 ? b * b - a * c : max(discriminant, 0.0));
    const double fraction = b > 0 ? max(-c, 0.0) / (root + b) : (root - b) / a;
    if (!(fraction < 1)) return {};
    const Vec3d outward = offset + cast.move * fraction;
    return {fraction, -normalized(length_squared(outward) > 0 ? outward : cast.move)};
}

/// The first touch of a face's `count` edges, given by `edge_at`. `side` is the face's normal toward the ball.
template <typename Real, typename EdgeAt>
[[nodiscard]] CAROM_HOST_DEVICE inline HitOf<Real> sweep_edges(const CastOf<Real>& cast, int count,
                                                               const EdgeAt& edge_at, const Vec3<Real>& side) {
    HitOf<Real> first;
    for (int edge = 0; edge < count; ++edge) {
        const HitOf<Real> hit = sweep_edge(cast, edge_at(edge), Real(0));
        first = {min(hit.fraction, first.fraction), select(hit.fraction < first.fraction, hit.normal, first.normal)};
    }
    if (!any(first.found())) return {};
    // Right on a seam, the normal from the edge is mostly rounding error, so the face's normal is used.
    const auto on_face = length_squared(reject(first.normal, side)) <= square(cast.tolerance) &&
                         dot(first.normal, side) > Real(0) && dot(side, cast.move) < Real(0);
    return {first.fraction, select(on_face, side, normalized(first.normal))};
}

/// Sweeps against a two-sided flat face: first its plane, then the inside test, and failing that its edges and corners
/// (Ericson, Real-Time Collision Detection, 5.5.6). `across` is a normal of length `width`, which saves a division in
/// the cases that miss.
template <int edges, typename Real, typename Face>
[[nodiscard]] CAROM_HOST_DEVICE inline HitOf<Real> sweep_face(const CastOf<Real>& cast, const Face& face,
                                                              const Vec3<Real>& origin, const Vec3<Real>& across,
                                                              double width) {
    const Real height = dot(across, cast.from - origin);
    const Vec3<Real> toward = select(height >= Real(0), across, -across);
    const Real gap = abs(height) - cast.radius * width;
    const Real closing = -dot(toward, cast.move);
    const Real fraction = closing_time(gap, closing);
    const auto near = fraction < Real(1) || gap <= -cast.tolerance * width;
    if (!any(near)) return {};

    const Vec3<Real> side = toward * Real(1 / width);
    const auto covered = face.covers(cast.at(select(fraction < Real(1), fraction, Real(0))));
    const auto past_edge = near && !covered;
    if (!any(past_edge)) return {fraction, side};
    const auto edge_at = [&](int edge) { return face.edge(edge); };
    const HitOf<Real> on_edge = sweep_edges(cast, edges, edge_at, side);
    return {select(past_edge, on_edge.fraction, fraction), select(past_edge, on_edge.normal, side)};
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline HitOf<Real> sweep(const CastOf<Real>& cast, const TriangleOf<Real>& triangle) {
    return sweep_face<3>(cast, triangle, triangle.corners[0], triangle.normal, 1);
}

[[nodiscard]] CAROM_DEVICE_CALL inline Hit sweep(const Cast& cast, const Strip& strip) {
    return sweep_face<2>(cast, strip, strip.from, strip.across(), length(strip.along));
}

/// Clips the move by each half-space, pushed out by the radius. The one that is entered last gives the face.
[[nodiscard]] CAROM_DEVICE_CALL inline Hit sweep(const Cast& cast, const Polytope& polytope) {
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
    const auto edge_at = [&](int edge) { return polytope.edges[edge]; };
    return sweep_edges(cast, int(polytope.edges.size()), edge_at, face->normal);
}

}  // namespace carom
