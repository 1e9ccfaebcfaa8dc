#pragma once

#include <filesystem>
#include <vector>

#include "carom/sim/clump.hpp"

namespace carom {

/// Reads a table with a row x y z r for each sphere, as LIGGGHTS and DEM-Engine write it. A header is optional, and may
/// have the headings and units of a particle table. Throws `InputError`.
[[nodiscard]] std::vector<ClumpSphere> read_clump_spheres(const std::filesystem::path& path);

}  // namespace carom
