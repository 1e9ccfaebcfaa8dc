#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "carom/collision/mesh.hpp"

namespace carom {

/// A named range of a file's triangles: an OBJ object, group or material, a solid of a text STL, or a glTF node with
/// its children. Parts may overlap, and several may have the same name.
struct MeshPart {
    std::string name;
    std::size_t first = 0, end = 0;
};

/// What `read_mesh` learns from a file besides its triangles.
struct MeshNotes {
    std::vector<MeshPart> parts;
    std::vector<std::filesystem::path> buffers;  ///< The other files in which a glTF keeps its numbers.
};

/// Whether the extension, in any case, is one that `read_mesh` takes: .stl, .obj, .ply, .gltf or .glb.
[[nodiscard]] bool is_mesh_file(const std::filesystem::path& path);

/// The triangles of a file, in its order, units and axes. There is at least one, and every vertex is finite.
/// Throws `InputError`.
[[nodiscard]] Mesh read_mesh(const std::filesystem::path& path, MeshNotes* notes = nullptr);

}  // namespace carom
