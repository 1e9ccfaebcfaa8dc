// Rays along the three axes vote on which voxels are inside, so a hole spoils only one vote.
#include "sim/src/model/voxels.hpp"

#include <algorithm>

#include "carom/math/trig.hpp"
#include "carom/sim/error.hpp"

namespace carom::engine {
namespace {

/// Where a ray passes through a triangle.
struct RayCrossing {
    int ray = 0;
    double depth = 0;  ///< In voxels.
    int facing = 0;    ///< 1 or -1.

    auto operator<=>(const RayCrossing&) const = default;
};

/// Of the rays along one axis, in order.
std::vector<RayCrossing> cast_rays(const Mesh& mesh, const Voxels& grid, int axis) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    // The rays run a little off the voxels' centres, or they would run through the edges of a regular mesh.
    const Vec3d first_ray{0.5 + 1e-4 * std::numbers::sqrt2, 0.5 + 1e-4 * std::numbers::e, 0};
    const auto project = [&](std::uint32_t vertex) {
        const Vec3d point = (mesh.vertices[vertex] - grid.corner) / grid.pitch;
        return Vec3d{point[u], point[v], point[axis]} - first_ray;
    };

    std::vector<RayCrossing> crossings;
    for (const auto& corners : mesh.triangles) {
        const Vec3d a = project(corners[0]), b = project(corners[1]), c = project(corners[2]);
        const Vec3d low = min(min(a, b), c), high = max(max(a, b), c);
        for (int y = std::max(int(std::ceil(low.y)), 0); y <= high.y && y < grid.shape[v]; ++y) {
            for (int x = std::max(int(std::ceil(low.x)), 0); x <= high.x && x < grid.shape[u]; ++x) {
                const Vec3d ray{double(x), double(y), 0};
                const Vec3d areas{cross(b - ray, c - ray).z, cross(c - ray, a - ray).z, cross(a - ray, b - ray).z};
                const double area = areas.x + areas.y + areas.z;
                if (areas.x * area <= 0 || areas.y * area <= 0 || areas.z * area <= 0) continue;
                crossings.push_back({y * grid.shape[u] + x, dot(areas, {a.z, b.z, c.z}) / area, area > 0 ? 1 : -1});
            }
        }
    }
    std::ranges::sort(crossings);
    return crossings;
}

/// What the rays along one axis have found.
struct RayVotes {
    std::size_t rays = 0;       ///< That have passed through the solid.
    double length = 0;          ///< Of their parts inside it, in voxels.
    double winding_length = 0;  ///< The same, with each part counted as often as the mesh winds around it.
};

/// Adds a vote to each voxel that a ray finds inside. A ray that has gone through a hole does not vote.
RayVotes vote(const Mesh& mesh, int axis, Voxels& grid) {
    const int u = (axis + 1) % 3, v = (axis + 2) % 3;
    const std::vector<RayCrossing> all = cast_rays(mesh, grid, axis);
    RayVotes votes;
    for (auto next = all.begin(); next != all.end();) {
        const auto first = next;
        int balance = 0;
        for (; next != all.end() && next->ray == first->ray; ++next) balance += next->facing;
        if (balance % 2 != 0) continue;

        ++votes.rays;
        Vec3<int> cell;
        cell[u] = first->ray % grid.shape[u], cell[v] = first->ray / grid.shape[u];
        int winding = 0;
        for (auto crossing = first; crossing + 1 != next; ++crossing) {
            // If the triangles disagree on which side is out, only the count of crossings is left to go by.
            winding = balance == 0 ? winding + crossing->facing : 1 - winding;
            if (winding == 0) continue;
            const double from = crossing->depth, to = (crossing + 1)->depth;
            votes.length += to - from;
            votes.winding_length += (to - from) * winding;
            const int end = std::min(int(std::ceil(to - 0.5)), grid.shape[axis]);
            for (cell[axis] = std::max(int(std::ceil(from - 0.5)), 0); cell[axis] < end; ++cell[axis])
                ++grid.inside[grid.index(cell)];
        }
    }
    return votes;
}

Vec3d cells_across(const Bounds& box, double pitch) {
    const Vec3d cells = box.size() / pitch;
    return max({std::round(cells.x), std::round(cells.y), std::round(cells.z)}, splat(1.0));
}

Voxels voxels_at(const Mesh& mesh, const MeshMeasures& measures, double pitch) {
    const Vec3d cells = cells_across(measures.bounds, pitch);
    Voxels grid{measures.bounds.centre() - cells * (pitch / 2), pitch, cast<int>(cells),
                std::vector<std::uint8_t>(std::size_t(cells.x * cells.y * cells.z))};
    const std::array votes{vote(mesh, 0, grid), vote(mesh, 1, grid), vote(mesh, 2, grid)};

    std::size_t disputed = 0;
    for (std::uint8_t& voxel : grid.inside) {
        disputed += voxel == 1 ? 1 : 0;
        voxel = voxel >= 2 ? 1 : 0;
        grid.count += voxel;
    }
    if (!measures.closed() && disputed > grid.count / 4)
        throw Error("the mesh is too open to have an inside that spheres could fill; close its holes");

    const RayVotes& most = *std::ranges::max_element(votes, {}, &RayVotes::rays);
    if (!measures.encloses_volume()) {
        grid.volume = double(grid.count) * pitch * square(pitch);
    } else {
        // The mesh's own volume counts an overlap of two parts twice.
        const bool is_simple = abs(abs(most.winding_length) - most.length) <= 1e-3 * most.length;
        grid.volume = is_simple ? abs(measures.volume) : most.length * pitch * square(pitch);
    }
    return grid;
}

}  // namespace

Voxels voxelise(const Mesh& mesh, std::size_t wanted) {
    const MeshMeasures measures = measure(mesh);
    const Vec3d size = measures.bounds.size();
    const auto refuse = [] {
        throw Error("the mesh is flat or too thin, so it has no inside that spheres could fill");
    };
    if (!(min(min(size.x, size.y), size.z) > 1e-6 * max_norm(size))) refuse();

    const auto pitch_for = [&](double volume) {
        constexpr double most_cells = 4e6;
        double pitch = portable::cbrt(volume / double(wanted));
        Vec3d cells = cells_across(measures.bounds, pitch);
        while (cells.x * cells.y * cells.z > most_cells) cells = cells_across(measures.bounds, pitch *= 1.1);
        return max_norm(size) / max_norm(cells);
    };
    // The first grid finds how much of the box is solid.
    const double box = size.x * size.y * size.z;
    Voxels grid = voxels_at(mesh, measures, pitch_for(box));
    if (grid.count < wanted * 3 / 4) grid = voxels_at(mesh, measures, pitch_for(max(grid.volume, 1e-4 * box)));
    if (grid.count < 100 || !(grid.volume > 0)) refuse();
    return grid;
}

}  // namespace carom::engine
