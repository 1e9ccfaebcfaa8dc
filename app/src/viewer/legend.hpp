#pragma once

#include "app/src/viewer/widgets.hpp"
#include "carom/render/frame.hpp"

namespace carom::app {

/// In the bottom left corner of a picture.
void draw_legends(ImDrawList& canvas, const ImRect& picture, const render::Frame& frame, Colour background);

}  // namespace carom::app
