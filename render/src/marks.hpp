#pragma once

#include "carom/render/frame.hpp"
#include "carom/run/moment.hpp"

// The lines that show contacts and paths. Each function adds strokes to a frame whose balls are already painted.
namespace carom::render {

/// A ring round each recent contact's point, and its normal. They grow with the impulse and fade with age.
void mark_impacts(const Moment& moment, const Bounds& stage, Frame& frame);

/// A line through each lasting contact, thicker and lighter for a greater force. Returns the force at the ramp's top.
double mark_forces(const Moment& moment, Frame& frame);

void mark_trails(const Moment& moment, Frame& frame);

/// The outline of each emitter, and the edges of a periodic box.
void mark_fixtures(const Moment& moment, const Bounds& stage, Colour background, Frame& frame);

}  // namespace carom::render
