#include "carom/collision/mesh.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace carom {
namespace {

/// For each vertex, the first one at the same position.
std::vector<std::uint32_t> first_equal_vertices(const std::vector<Vec3d>& vertices) {
    constexpr std::uint32_t vacant = std::numeric_limits<std::uint32_t>::max();
    const int bits = int(std::bit_width(vertices.size())) + 1;
    std::vector<std::uint32_t> slots(std::size_t{1} << bits, vacant), firsts(vertices.size());
    for (std::uint32_t index = 0; index < vertices.size(); ++index) {
        std::size_t slot = hash_of(vertices[index]) >> (64 - bits);
        while (slots[slot] != vacant && vertices[slots[slot]] != vertices[index])
            slot = (slot + 1) & (slots.size() - 1);
        if (slots[slot] == vacant) slots[slot] = index;
        firsts[index] = slots[slot];
    }
    return firsts;
}

void count_open_edges(const Mesh& mesh, MeshMeasures& measures) {
    const std::vector<std::uint32_t> merged = first_equal_vertices(mesh.vertices);
    const auto for_each_edge = [&](const auto& visit) {
        for (const auto& corners : mesh.triangles) {
            const std::uint32_t a = merged[corners[0]], b = merged[corners[1]], c = merged[corners[2]];
            // A collapsed triangle runs along one edge twice, which would hide a hole there.
            if (a == b || b == c || c == a) continue;
            visit(a, b);
            visit(b, c);
            visit(c, a);
        }
    };

    // Each edge is filed under its lower vertex, as twice the higher one plus a bit for its direction.
    std::vector<std::uint32_t> starts(merged.size() + 1);
    for_each_edge([&](std::uint32_t from, std::uint32_t to) { ++starts[std::min(from, to)]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> edges(starts.back());
    for_each_edge([&](std::uint32_t from, std::uint32_t to) {
        edges[--starts[std::min(from, to)]] = 2 * std::max(from, to) + (from < to ? 1 : 0);
    });

    for (std::size_t vertex = 0; vertex < merged.size(); ++vertex) {
        auto edge = edges.begin() + starts[vertex];
        const auto end = edges.begin() + starts[vertex + 1];
        std::sort(edge, end);
        while (edge != end) {
            std::array<std::size_t, 2> uses{};
            for (const std::uint32_t other = *edge / 2; edge != end && *edge / 2 == other; ++edge) ++uses[*edge % 2];
            if (uses[0] + uses[1] == 1) {
                ++measures.free_edges;
            } else if (uses[0] != uses[1]) {
                ++measures.unbalanced_edges;
            }
        }
    }
}

}  // namespace

std::uint64_t hash_of(const Vec3d& position) {
    std::uint64_t hash = 0;
    for (int axis = 0; axis < 3; ++axis) {
        hash ^= std::bit_cast<std::uint64_t>(position[axis] + 0.0);  // The sum turns -0 into 0.
        hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

Bounds bounds_of(const Mesh& mesh) {
    Bounds bounds;
    for (const auto& corners : mesh.triangles) {
        for (const std::uint32_t corner : corners) bounds.include(mesh.vertices[corner]);
    }
    return bounds;
}

MeshMeasures measure(const Mesh& mesh) {
    MeshMeasures measures{.bounds = bounds_of(mesh)};
    // The volume is a sum of tetrahedra. Their apex is the mesh's centre, because with a far one they nearly cancel.
    const Vec3d centre = measures.bounds.centre();
    for (const auto& [a, b, c] : mesh.triangles) {
        const Vec3d& corner = mesh.vertices[a];
        const Vec3d first = mesh.vertices[b] - corner, second = mesh.vertices[c] - corner;
        const Vec3d normal = cross(first, second);
        const double twice_area = length(normal);
        measures.area += twice_area;
        measures.volume += dot(corner - centre, normal);

        const double side = max(max_norm(first), max_norm(second));
        const double rounding = 4 * std::numeric_limits<double>::epsilon() * (max_norm(corner) + side);
        if (twice_area <= side * rounding) ++measures.degenerate_triangles;
    }
    measures.area /= 2;
    measures.volume /= 6;
    count_open_edges(mesh, measures);
    return measures;
}

}  // namespace carom
