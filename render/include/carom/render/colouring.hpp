#pragma once

#include <span>

#include "carom/render/frame.hpp"
#include "carom/run/instant.hpp"

namespace carom::render {

/// Gives particles their colours. It keeps the top of each scale from frame to frame, so that they do not flicker.
class Colouring {
public:
    /// `usual_speed` is the initial upper end of the scale of speeds. It also sets that end's minimum, so that a pile
    /// at rest does not show its rounding errors in full colour.
    Colouring(const Scene& scene, double usual_speed)
        : look_(scene.look), set_names_(scene.named_sets), usual_speed_(usual_speed), top_speed_(usual_speed) {}

    /// Paints a ball for each of the instant's particles, and says what the colours mean.
    [[nodiscard]] Legend paint(const Instant& instant, ColourBy by, std::span<Ball> balls);
    /// Gives each ball the opacity of its particle table or else of its material. Returns false if the scene has none.
    bool apply_opacity(const Instant& instant, std::span<Ball> balls) const;

private:
    [[nodiscard]] Legend paint_materials(const Instant& instant, std::span<Ball> balls) const;

    Look look_;
    std::vector<std::string> set_names_;
    double usual_speed_, top_speed_, top_load_ = 0;
};

/// Rounds up to one significant digit: 0.072 gives 0.08.
[[nodiscard]] double round_up(double value);

}  // namespace carom::render
