#pragma once

#include <memory>
#include <vector>

#include "carom/render/frame.hpp"
#include "carom/render/style.hpp"
#include "carom/run/instant.hpp"

namespace carom::render {

/// Turns colliders into `DrawnCollider`s, and caches their models from frame to frame.
class ColliderModels {
public:
    /// `particle_bounds` is a box round the particles, wherever they are known to go.
    ColliderModels(const Instant& first, const Look& look, const Bounds& particle_bounds);

    /// The box that holds what is worth seeing. Endless shapes are cut to it.
    [[nodiscard]] const Bounds& view_bounds() const { return view_bounds_; }

    /// Adds the colliders and the ground to a frame.
    void place(const Instant& instant, const Style& style, Frame& frame);

private:
    struct Built {
        Shape shape{};
        std::shared_ptr<const Model> model{};
        double scale = 1;
        bool endless = false;
        bool container = false;
    };

    [[nodiscard]] Built build(const Instant& instant, ColliderId id) const;
    [[nodiscard]] Bounds find_view_bounds(const Instant& first, Bounds particle_bounds) const;
    /// What the scene asks for: in the collider's own table, or else in its material or the groups above it.
    [[nodiscard]] Paint paint_for(const Instant& instant, ColliderId id) const;
    [[nodiscard]] Rgba colour_of(const Instant& instant, ColliderId id, const Style& style) const;
    [[nodiscard]] bool is_floor(const Instant& instant, ColliderId id) const;

    Look look_;
    Vec3d up_;
    std::vector<Built> built_;
    Bounds view_bounds_;
    double lowest_ = 0;
};

/// The bounding box of a drawn collider, in the world.
[[nodiscard]] Bounds bounds_of(const DrawnCollider& drawn);

/// The periodic box. On an axis that does not repeat, it has the extent of `open`.
[[nodiscard]] Bounds periodic_cell(const Vec3d& periodic, Bounds open);

/// A bounding box of the particles that leaves out the few that have strayed far from the rest. Without
/// their definitions, clumps count as the balls of equal volume.
[[nodiscard]] Bounds robust_bounds(std::span<const Particle> particles, std::span<const Clump> clumps = {});

}  // namespace carom::render
