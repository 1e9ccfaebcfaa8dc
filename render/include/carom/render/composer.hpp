#pragma once

#include <memory>

#include "carom/render/bodies.hpp"
#include "carom/render/camera.hpp"
#include "carom/render/colouring.hpp"

namespace carom::render {

/// Makes the frames of one scene. It needs no OpenGL context, and so can work on any thread.
class Composer {
public:
    /// `crowd` is a box round the particles, wherever they are known to go.
    Composer(const Moment& first, const Scene& scene, const Bounds& crowd);

    [[nodiscard]] const Bounds& stage() const { return bodies_.stage(); }

    /// `origin` should be near the camera's target. `ghosts` are drawn faintly, to compare another run with this one.
    [[nodiscard]] std::shared_ptr<const Frame> compose(const Moment& moment, const Style& style, const Vec3d& origin,
                                                       std::span<const Particle> ghosts = {});

private:
    void turn_balls(const Moment& moment, std::span<Ball> balls) const;

    Bodies bodies_;
    Colouring colouring_;
    std::shared_ptr<const Frame> last_frame_ = std::make_shared<Frame>();
    double last_time_;
};

/// What the scene asks for, and good choices for the rest.
[[nodiscard]] Style style_for(const Look& look, const Moment& first);
[[nodiscard]] Camera camera_for(const Look& look, const Bounds& stage, Size size);

}  // namespace carom::render
