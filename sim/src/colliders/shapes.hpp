#pragma once

#include <optional>
#include <span>

#include "carom/sim/collider.hpp"
#include "collision/src/compound.hpp"

namespace carom::engine {

/// A direction that is off an axis by fewer radians than this is taken to lie along it.
inline constexpr double negligible_tilt = 1e-12;

/// A collider's shape, placed in the frame of the body that holds it.
struct CompoundPart {
    ColliderId collider = 0;
    Shape shape;
    Transformd transform;
    std::uint32_t image = 0;       ///< Tells apart a collider's periodic images. See `LoadSite`.
    std::optional<Bounds> crop{};  ///< Only the triangles that reach into it are wanted.

    bool operator==(const CompoundPart&) const = default;
};

[[nodiscard]] std::size_t triangle_count(const Shape& shape);

/// How many triangles the features of a shape's tags count through. Only a mesh and a tube have any.
[[nodiscard]] std::size_t feature_count(const Shape& shape);

/// The placed planes of a plane, box or convex shape, with outward normals. Other shapes have none.
[[nodiscard]] std::vector<Plane> planes_of(const Shape& shape, const Transformd& transform);
/// Around a placed shape, or around the cavity of a hollow one. It is infinite where the shape is endless. As a sensor,
/// a plane is only its surface.
[[nodiscard]] Bounds bounds_of(const Shape& shape, const Transformd& transform, bool senses);

/// Turns shapes into primitives. A sensor has no solid side, so it is built solid even if it is hollow.
[[nodiscard]] Compound build_compound(std::span<const CompoundPart> parts, bool senses, const Workers& workers);

}  // namespace carom::engine
