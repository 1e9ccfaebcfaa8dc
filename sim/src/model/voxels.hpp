#pragma once

#include <cstdint>
#include <vector>

#include "carom/collision/mesh.hpp"

namespace carom::engine {

/// The solid inside a mesh, sampled at the centres of a grid of cubes.
struct Voxels {
    Vec3d corner;
    double pitch = 0;
    Vec3<int> shape;
    std::vector<std::uint8_t> inside;  ///< x runs fastest.
    std::size_t count = 0;             ///< Of those inside.
    double volume = 0;                 ///< Of the solid. It is exact for a closed mesh whose parts do not overlap.

    [[nodiscard]] std::size_t index(const Vec3<int>& cell) const {
        return std::size_t(cell.z * shape.y + cell.y) * std::size_t(shape.x) + std::size_t(cell.x);
    }
};

/// Aims for `wanted` voxels inside. Throws `Error` if the mesh has no inside.
[[nodiscard]] Voxels voxelise(const Mesh& mesh, std::size_t wanted);

}  // namespace carom::engine
