#pragma once

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/run/moment.hpp"

namespace carom::render {

/// Colours each triangle of the frame's bodies that have a surface map, and sets the legend for that.
void paint_maps(const Moment& moment, const Style& style, Frame& frame);

}  // namespace carom::render
