#pragma once

#include <span>
#include <vector>

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/sim/clump.hpp"
#include "carom/sim/particle.hpp"

namespace carom::render {

/// Turns clumps into spheres or meshes to draw, and caches what it needs of their definitions from frame to frame.
class ClumpModels {
public:
    /// Call before each frame.
    void define(std::span<const Clump> clumps);

    /// Adds a particle to a frame. `ball` is how it would be drawn if it were one.
    void add(const Particle& particle, const Ball& ball, const Style& style, Frame& frame);

    /// See `Frame::clump_extents`.
    [[nodiscard]] std::vector<double> extents() const;

private:
    struct Built {
        Clump clump;
        MassProperties mass;
        double extent = 0;
        std::shared_ptr<const Model> model{};  ///< Made when it is first drawn.
    };

    std::vector<Built> built_;
};

}  // namespace carom::render
