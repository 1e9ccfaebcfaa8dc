#pragma once

#include "carom/sim/clump.hpp"

// The solid inside a mesh is found by rays along the three axes. Its triangles may face either way, its parts may
// overlap, and small holes are closed. Both functions throw `Error` for a mesh that is flat or too open to have an
// inside, and give the same result on every machine.
namespace carom {

/// Spheres whose union has the volume of the solid and covers as much of it as they can, in the mesh's frame, the
/// largest first. There are `count` of them, or fewer if more would not improve the fit. Since the smallest sphere sets
/// a simulation's step, none is much under a tenth of the radius of the ball of equal volume.
[[nodiscard]] std::vector<ClumpSphere> fit_spheres(const Mesh& mesh, std::size_t count);

/// How well a union of spheres stands for a mesh, to about 0.01.
struct ClumpFit {
    double covered = 0;  ///< The share of the solid's volume that is inside the spheres.
    double outside = 0;  ///< The share of the spheres' volume that is outside the solid.
};

[[nodiscard]] ClumpFit measure_fit(const Mesh& mesh, std::span<const ClumpSphere> spheres);

}  // namespace carom
