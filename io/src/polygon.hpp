#pragma once

#include <cstdint>
#include <span>

#include "carom/collision/mesh.hpp"

namespace carom {

/// Triangulates a polygon of n vertices of the mesh, and adds the n - 2 triangles, which face the same way. The polygon
/// may be concave or not quite flat, and may have holes that doubled edges join to its outline. One that crosses itself
/// still gives n - 2 triangles, but they may overlap.
void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners);

}  // namespace carom
