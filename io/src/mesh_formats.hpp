#pragma once

#include <cstdint>
#include <span>

#include "carom/io/input_file.hpp"
#include "carom/io/mesh_file.hpp"
#include "io/src/words.hpp"

// What the readers of the mesh formats share. Other code calls `read_mesh`.
namespace carom {

/// Collects the vertices and faces that a reader finds, and throws an `InputError` for any that is invalid.
class MeshBuilder {
public:
    static constexpr std::size_t most_polygon_corners = 100'000;

    explicit MeshBuilder(const InputFile& file) : file_(&file) {}

    /// Throws if a mesh of this size would be past the limits.
    void check_size(std::uint64_t vertices, std::uint64_t triangles) const;
    void reserve(std::uint64_t vertices, std::uint64_t triangles);

    std::uint32_t add_vertex(const Vec3d& position);
    /// Adds a polygon as triangles. Its corners are indices that `add_vertex` has returned.
    void add_face(std::span<const std::uint32_t> corners);

    /// Ignores a part that has no name or no triangles.
    void add_part(MeshPart part);
    /// Ends the part `open` at the current triangle, and makes `open` a new part with this name.
    void change_part(MeshPart& open, std::string_view name);
    [[nodiscard]] MeshNotes& notes() { return notes_; }
    [[nodiscard]] std::size_t triangle_count() const { return mesh_.triangles.size(); }

    [[nodiscard]] std::size_t vertex_count() const { return mesh_.vertices.size(); }
    [[nodiscard]] std::span<const Vec3d> vertices() const { return mesh_.vertices; }
    [[nodiscard]] Mesh finish() &&;

private:
    const InputFile* file_;
    Mesh mesh_;
    MeshNotes notes_;
};

/// Takes the next three words of a line as coordinates.
[[nodiscard]] inline Vec3d next_position(NumberReader& numbers, Words& words) {
    return {numbers.next(words), numbers.next(words), numbers.next(words)};
}

void read_stl(InputFile& file, MeshBuilder& mesh);
void read_obj(InputFile& file, MeshBuilder& mesh);
void read_ply(InputFile& file, MeshBuilder& mesh);
void read_gltf(InputFile& file, MeshBuilder& mesh);

}  // namespace carom
