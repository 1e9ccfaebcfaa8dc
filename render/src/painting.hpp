#pragma once

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/run/instant.hpp"

namespace carom::render {

/// Colours each triangle of the colliders that have a surface map, and sets the map's legend.
void paint_maps(const Instant& instant, const Style& style, Frame& frame);

}  // namespace carom::render
