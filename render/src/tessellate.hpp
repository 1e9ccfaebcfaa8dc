#pragma once

#include "carom/io/triangulate.hpp"
#include "carom/render/model.hpp"

namespace carom::render {

/// The shape's surface. An endless one is cut to `view_bounds`, which is in the shape's own frame.
[[nodiscard]] Model tessellate(const Shape& shape, const Bounds& view_bounds);

}  // namespace carom::render
