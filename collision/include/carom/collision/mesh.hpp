#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "carom/math/bounds.hpp"
#include "carom/math/vec3.hpp"

namespace carom {

/// Triangles in file order. Counter-clockwise ones face outward.
struct Mesh {
    std::vector<Vec3d> vertices;
    std::vector<std::array<std::uint32_t, 3>> triangles;
    /// If the mesh is a part of another, each triangle's index there, in rising order. Events report that index.
    std::vector<std::uint32_t> numbers{};

    [[nodiscard]] std::size_t number_of(std::size_t triangle) const {
        return numbers.empty() ? triangle : numbers[triangle];
    }
    bool operator==(const Mesh&) const = default;
};

/// Of the triangles; a vertex that none uses does not count.
[[nodiscard]] Bounds bounds_of(const Mesh& mesh);

/// Edges are counted after merging vertices at equal positions.
struct MeshMeasures {
    Bounds bounds{};
    double area = 0;
    /// Negative if the triangles face inward. It has a meaning only if the mesh `encloses_volume`.
    double volume = 0;
    std::size_t free_edges = 0;            ///< Those with one triangle.
    std::size_t unbalanced_edges = 0;      ///< Shared ones that their triangles follow more often one way.
    std::size_t degenerate_triangles = 0;  ///< Those with no area, to rounding.

    [[nodiscard]] bool closed() const { return free_edges == 0; }
    [[nodiscard]] bool encloses_volume() const { return closed() && unbalanced_edges == 0; }
};

[[nodiscard]] MeshMeasures measure(const Mesh& mesh);

/// A hash of a position, of which a table should use the high bits. Equal positions give equal values.
[[nodiscard]] std::uint64_t hash_of(const Vec3d& position);

}  // namespace carom
