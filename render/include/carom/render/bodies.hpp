#pragma once

#include <memory>
#include <vector>

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/run/moment.hpp"

namespace carom::render {

/// Turns colliders into bodies, and keeps their models from frame to frame.
class Bodies {
public:
    /// `crowd` is a box round the particles, wherever they are known to go.
    Bodies(const Moment& first, const Look& look, const Bounds& crowd);

    /// The box that holds what is worth seeing. Endless shapes are cut to it.
    [[nodiscard]] const Bounds& stage() const { return stage_; }

    /// Adds the bodies and the ground to a frame.
    void place(const Moment& moment, const Style& style, Frame& frame);

private:
    struct Built {
        Shape shape{};
        std::shared_ptr<const Model> model{};
        double scale = 1;
        bool endless = false;
        bool container = false;
    };

    [[nodiscard]] Built build(const Moment& moment, ColliderId id) const;
    [[nodiscard]] Bounds find_stage(const Moment& first, Bounds crowd) const;
    [[nodiscard]] Rgba colour_of(const Moment& moment, ColliderId id, const Style& style) const;
    [[nodiscard]] bool is_floor(const Moment& moment, ColliderId id) const;

    Look look_;
    Vec3d up_;
    std::vector<Built> built_;
    Bounds stage_;
    double lowest_ = 0;
};

/// The box round a body, in the world.
[[nodiscard]] Bounds bounds_of(const Body& body);

/// A periodic box, with the sides of `open` on the axes that do not repeat.
[[nodiscard]] Bounds periodic_cell(const Vec3d& periodic, Bounds open);

/// A box round the particles that a few strays cannot blow up.
[[nodiscard]] Bounds crowd_of(std::span<const Particle> particles);

}  // namespace carom::render
