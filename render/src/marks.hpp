#pragma once

#include "carom/render/frame.hpp"
#include "carom/run/instant.hpp"

// The lines that show contacts and paths. Each function adds strokes to a frame whose balls are already painted.
namespace carom::render {

/// A ring round each recent contact's point, and its normal. They grow with the impulse and fade with age.
void mark_impacts(const Instant& instant, const Bounds& view_bounds, Frame& frame);

/// A line through each lasting contact, thicker and lighter for a greater force. Returns the force at the ramp's top.
double mark_forces(const Instant& instant, Frame& frame);

void mark_trails(const Instant& instant, Frame& frame);

/// The outline of each emitter, and the edges of a periodic box.
void mark_emitters_and_cell(const Instant& instant, const Bounds& view_bounds, Colour background, Frame& frame);

}  // namespace carom::render
