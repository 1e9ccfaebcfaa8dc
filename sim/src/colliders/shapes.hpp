#pragma once

#include <span>

#include "carom/sim/collider.hpp"
#include "collision/src/compound.hpp"

namespace carom::engine {

/// A collider's shape, placed in the frame of the body that holds it.
struct CompoundPart {
    ColliderId collider = 0;
    Shape shape;
    Transformd transform;

    bool operator==(const CompoundPart&) const = default;
};

[[nodiscard]] std::size_t triangle_count(const Shape& shape);

/// Turns shapes into primitives. A sensor has no solid side, so it is built solid even if it is hollow.
[[nodiscard]] Compound build_compound(std::span<const CompoundPart> parts, bool senses, const Workers& workers);

}  // namespace carom::engine
