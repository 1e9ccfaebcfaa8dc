#pragma once

#include <array>
#include <vector>

#include "carom/io/look.hpp"
#include "carom/io/output_file.hpp"
#include "carom/sim/world.hpp"

namespace carom {

/// What has happened to each triangle of one collider since the run began, in the order of its triangles.
struct SurfaceMap {
    ColliderId collider = 0;
    std::vector<std::uint32_t> features{};  ///< As events name the triangles.
    std::vector<Vec3d> centres{};           ///< In the world, now.
    std::vector<double> areas{};
    std::array<std::vector<double>, map_quantity_names.size()> values{};  ///< By `MapQuantity`.
};

/// Those of all the colliders that have `Gauges::map`, in the order of their ids.
[[nodiscard]] std::vector<SurfaceMap> surface_maps(const World& world);

/// One CSV row for each triangle of each map. The caller commits the file.
void write_maps(OutputFile& file, const World& world);

/// The m^3 that a collider loses for each joule of `TriangleTally::cutting` and `TriangleTally::sliding`.
struct Wear {
    double by_cutting, by_sliding;

    Wear(const World& world, ColliderId id);
};

[[nodiscard]] std::vector<double> triangle_areas(const Mesh& mesh);

}  // namespace carom
