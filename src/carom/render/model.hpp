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
        Vec3f point;  ///< From the centre of `bounds`, so a mesh far from its origin keeps its digits.
        std::array<std::int8_t, 3> normal;
        std::int8_t creases;  ///< A bit for the side opposite each of the triangle's corners.
    };

    std::vector<Corner> corners;
    Bounds bounds;
};

/// Smooths the shading over gentle folds, and marks sharp ones and free edges as creases.
[[nodiscard]] Model make_model(const Mesh& mesh, const Vec3d& stretch = {1, 1, 1});

/// Whether the surface is far from closed, as a chute or a bowl is.
[[nodiscard]] bool is_open(const Model& model);
/// Whether the surface fills more than half the view from a point, as a duct or a hopper does from inside.
[[nodiscard]] bool surrounds(const Model& model, const Vec3d& point);

}  // namespace carom::render
