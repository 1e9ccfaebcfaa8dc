#pragma once

#include "carom/app/viewer/widgets.hpp"
#include "carom/render/frame.hpp"

namespace carom::app {

/// In the bottom left corner of a picture.
void draw_legend(ImDrawList& canvas, const ImRect& picture, const render::Legend& legend, Colour background);

}  // namespace carom::app
