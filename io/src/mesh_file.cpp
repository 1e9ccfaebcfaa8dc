#include "carom/io/mesh_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "carom/io/letters.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/sim/limits.hpp"
#include "io/src/mesh_formats.hpp"
#include "io/src/polygon.hpp"

namespace carom {
namespace {

using MeshReader = void (*)(InputFile&, MeshBuilder&);

MeshReader mesh_reader_for(const std::filesystem::path& path) {
    const std::string extension = lowered(path.extension().string());
    if (extension == ".stl") return read_stl;
    if (extension == ".obj") return read_obj;
    if (extension == ".ply") return read_ply;
    if (extension == ".gltf" || extension == ".glb") return read_gltf;
    return nullptr;
}

}  // namespace

void MeshBuilder::check_size(std::uint64_t vertices, std::uint64_t triangles) const {
    if (triangles > limits::triangles) {
        file_->fail(fmt::format("has more triangles than the limit of {}", limits::triangles));
    }
    if (vertices > 3 * limits::triangles) {
        file_->fail(fmt::format("has more vertices than the limit of {}", 3 * limits::triangles));
    }
}

void MeshBuilder::reserve(std::uint64_t vertices, std::uint64_t triangles) {
    check_size(vertices, triangles);
    // A damaged header may claim more items than the file has bytes.
    const std::uint64_t file_size_limit = file_->size().value_or(0);
    mesh_.vertices.reserve(std::min(vertices, file_size_limit));
    mesh_.triangles.reserve(std::min(triangles, file_size_limit));
}

std::uint32_t MeshBuilder::add_vertex(const Vec3d& position) {
    if (!is_finite(position) || max_norm(position) > limits::magnitude) {
        file_->fail(fmt::format("the vertex ({}, {}, {}) must be finite, and within {:g} of the origin", position.x,
                                position.y, position.z, limits::magnitude));
    }
    check_size(mesh_.vertices.size() + 1, 0);
    mesh_.vertices.push_back(position);
    return std::uint32_t(mesh_.vertices.size() - 1);
}

void MeshBuilder::add_face(std::span<const std::uint32_t> corners) {
    if (corners.size() < 3 || corners.size() > most_polygon_corners) {
        file_->fail(fmt::format("a face has {} corners, and needs from 3 to {}", corners.size(), most_polygon_corners));
    }
    check_size(0, mesh_.triangles.size() + corners.size() - 2);
    add_polygon(mesh_, corners);
}

void MeshBuilder::add_part(MeshPart part) {
    if (!part.name.empty() && part.end > part.first) notes_.parts.push_back(std::move(part));
}

void MeshBuilder::change_part(MeshPart& open, std::string_view name) {
    open.end = triangle_count();
    add_part(std::exchange(open, {std::string(name), triangle_count()}));
}

Mesh MeshBuilder::finish() && {
    if (mesh_.triangles.empty()) {
        file_->fail(mesh_.vertices.empty() ? "holds no triangles" : "holds points, but no triangles");
    }
    return std::move(mesh_);
}

bool is_mesh_file(const std::filesystem::path& path) { return mesh_reader_for(path) != nullptr; }

Mesh read_mesh(const std::filesystem::path& path, MeshNotes* notes) {
    const DefaultFloatMode float_mode;
    InputFile file(path);
    if (file.peek(1).empty()) file.fail("is empty");
    const MeshReader read = mesh_reader_for(path);
    if (!read) file.fail("is not named as a mesh: .stl, .obj, .ply, .gltf or .glb");
    if (file.peek(64).starts_with("version https://git-lfs")) file.fail("is a Git LFS pointer; run 'git lfs pull'");

    MeshBuilder mesh(file);
    read(file, mesh);
    file.end_text();
    if (notes != nullptr) *notes = mesh.notes();
    return std::move(mesh).finish();
}

}  // namespace carom
