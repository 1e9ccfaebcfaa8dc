#pragma once

#include <span>

#include "carom/render/frame.hpp"
#include "carom/run/moment.hpp"

namespace carom::render {

/// Gives particles their colours. It keeps the top of each scale from frame to frame, so that they do not flicker.
class Colouring {
public:
    /// The scale of speeds goes at least to `usual_speed`, or a pile at rest would show its rounding errors.
    Colouring(Look look, double usual_speed) : look_(std::move(look)), top_speed_(usual_speed) {}

    /// Paints a ball for each of the moment's particles, and says what the colours mean.
    [[nodiscard]] Legend paint(const Moment& moment, ColourBy by, std::span<Ball> balls);

private:
    [[nodiscard]] Legend paint_materials(const Moment& moment, std::span<Ball> balls) const;

    Look look_;
    double top_speed_, top_load_ = 0;
};

/// The least of 1, 2, 3, 5, 10, 20, ... or their tenths that is at least `value`. 0 stays 0.
[[nodiscard]] double round_up(double value);

}  // namespace carom::render
