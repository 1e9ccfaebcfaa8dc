#pragma once

#include <cstdint>
#include <span>

#include "carom/io/input_file.hpp"
#include "carom/io/mesh_file.hpp"
#include "io/src/words.hpp"

// What the readers of each mesh format share. Others use `read_mesh`.
namespace carom {

/// Collects a mesh, and blames the file for whatever does not belong in one.
class MeshBuilder {
public:
    static constexpr std::size_t most_polygon_corners = 100'000;

    explicit MeshBuilder(const InputFile& file) : file_(&file) {}

    /// Refuses totals past the limits.
    void check_size(std::uint64_t vertices, std::uint64_t triangles) const;
    void reserve(std::uint64_t vertices, std::uint64_t triangles);

    std::uint32_t add_vertex(const Vec3d& position);
    /// The corners must be vertices that were added.
    void add_face(std::span<const std::uint32_t> corners);

    /// Passes over one with no name or no triangles.
    void add_part(MeshPart part);
    /// Ends the `open` part here, and begins another in its place.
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
