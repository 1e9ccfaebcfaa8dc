#pragma once

#include <memory>

#include "carom/render/camera.hpp"
#include "carom/render/clump_models.hpp"
#include "carom/render/collider_models.hpp"
#include "carom/render/colouring.hpp"

namespace carom::render {

/// Makes the frames of one scene. It needs no OpenGL context, and so can work on any thread.
class Composer {
public:
    /// `particle_bounds` is a box round the particles, wherever they are known to go.
    Composer(const Instant& first, const Scene& scene, const Bounds& particle_bounds);

    [[nodiscard]] const Bounds& view_bounds() const { return collider_models_.view_bounds(); }

    /// `origin` should be near the camera's target. `ghosts` are drawn faintly, to compare another run with this one.
    /// `ghost_clumps` are that run's definitions.
    [[nodiscard]] std::shared_ptr<const Frame> compose(const Instant& instant, const Style& style, const Vec3d& origin,
                                                       std::span<const Particle> ghosts = {},
                                                       std::span<const Clump> ghost_clumps = {});

private:
    void turn_balls(const Instant& instant, std::span<Ball> balls) const;

    ColliderModels collider_models_;
    ClumpModels clump_models_, ghost_models_;
    Colouring colouring_;
    std::shared_ptr<const Frame> last_frame_ = std::make_shared<Frame>();
    double last_time_;
};

/// What the scene asks for, and good choices for the rest.
[[nodiscard]] Style style_for(const Look& look, const Instant& first);
[[nodiscard]] Camera camera_for(const Look& look, const Bounds& view_bounds, Size size);

}  // namespace carom::render
