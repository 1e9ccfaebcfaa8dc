#pragma once

#include <cstdint>
#include <span>

#include "carom/collision/mesh.hpp"

namespace carom {

/// Covers a polygon of n vertices of the mesh with n - 2 more triangles, which face as it does. It may be concave or
/// slightly bent, and may reach holes along doubled edges. Where it crosses itself, some cover is still given.
void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners);

}  // namespace carom
