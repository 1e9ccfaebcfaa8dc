#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "carom/collision/mesh.hpp"
#include "carom/math/bounds.hpp"

namespace carom::render {

/// Triangles as OpenGL takes them: three corners each, shared with no other.
struct Model {
    struct Corner {
        Vec3f point;  ///< Relative to the centre of `bounds`, so that a mesh far from its origin keeps its precision.
        std::array<std::int8_t, 4> normal;
    };

    std::vector<Corner> corners;
    std::vector<std::array<Vec3d, 2>> outline;  ///< Lines to draw over it, in the mesh's own frame.
    Bounds bounds;
};

/// Smooths the shading over gentle folds, and outlines sharp ones and free edges unless there are very many.
[[nodiscard]] Model make_model(const Mesh& mesh, const Vec3d& stretch = {1, 1, 1});

/// Whether the surface is far from closed, as a chute or a bowl is.
[[nodiscard]] bool is_open(const Model& model);
/// Whether the surface fills more than half the view from a point, as a duct or a hopper does from inside.
[[nodiscard]] bool surrounds(const Model& model, const Vec3d& point);

}  // namespace carom::render
