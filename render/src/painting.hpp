#pragma once

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/run/instant.hpp"

namespace carom::render {

/// Colours each triangle of the frame's bodies that have a surface map, and sets the legend for that.
void paint_maps(const Instant& instant, const Style& style, Frame& frame);

}  // namespace carom::render
