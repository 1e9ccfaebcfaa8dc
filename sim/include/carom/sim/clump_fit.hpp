#pragma once

#include "carom/sim/clump.hpp"

namespace carom {

/// Spheres whose union stands for the solid inside a mesh, in the mesh's frame. There are `count` of them, or fewer if
/// more would not improve the fit. The result is the same on every machine. Throws `Error` if the count is 0 or past
/// the limit, or if the mesh encloses nothing.
[[nodiscard]] std::vector<ClumpSphere> fit_spheres(const Mesh& mesh, std::size_t count);

}  // namespace carom
