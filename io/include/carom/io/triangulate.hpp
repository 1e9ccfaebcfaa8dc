#pragma once

#include "carom/sim/shape.hpp"

namespace carom {

/// Whether a shape goes on without end, so that only its part near the scene can be shown.
[[nodiscard]] bool is_endless(const Shape& shape);

/// Whether a shape is made of numbered triangles.
[[nodiscard]] inline bool has_triangles(const Shape& shape) {
    return std::holds_alternative<shape::Surface>(shape) || std::holds_alternative<shape::Tube>(shape);
}

/// Any shape's surface, in its own frame. An endless one is cut to `view_bounds`.
[[nodiscard]] Mesh triangulate(const Shape& shape, const Bounds& view_bounds);

}  // namespace carom
