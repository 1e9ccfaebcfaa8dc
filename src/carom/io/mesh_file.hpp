#pragma once

#include <filesystem>

#include "carom/collision/mesh.hpp"

namespace carom {

/// Whether the extension, in any case, is one that `read_mesh` takes: .stl, .obj, .ply, .gltf or .glb.
[[nodiscard]] bool is_mesh_file(const std::filesystem::path& path);

/// The triangles of a file, in its order, units and axes. There is at least one, and every vertex is finite.
/// Throws `InputError`.
[[nodiscard]] Mesh read_mesh(const std::filesystem::path& path);

}  // namespace carom
