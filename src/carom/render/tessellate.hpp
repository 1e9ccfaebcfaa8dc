#pragma once

#include "carom/render/model.hpp"
#include "carom/sim/shape.hpp"

namespace carom::render {

/// Whether a shape goes on without end, so that only its part near the scene can be drawn.
[[nodiscard]] bool is_endless(const Shape& shape);

/// The shape's surface. An endless one is cut to `stage`, which is in the shape's own frame.
[[nodiscard]] Model tessellate(const Shape& shape, const Bounds& stage);

}  // namespace carom::render
