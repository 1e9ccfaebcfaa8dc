#pragma once

#include <array>

#include "carom/io/csv_reader.hpp"
#include "carom/io/particle_table.hpp"

// The columns of a particle table, and the headings under which spreadsheets and other programs write them.
namespace carom {

/// A state file has those up to `mass`, `material` on request, and those from `qx` on in a scene with clumps.
inline constexpr std::array<CsvColumn, 20> particle_columns{{
    {.name = "id", .is_text = true},
    {"x", "m", true},
    {"y", "m", true},
    {"z", "m", true},
    {"vx", "m/s"},
    {"vy", "m/s"},
    {"vz", "m/s"},
    {"wx", "rad/s"},
    {"wy", "rad/s"},
    {"wz", "rad/s"},
    {"radius", "m"},
    {"mass", "kg"},
    {.name = "material", .is_text = true},
    {"diameter", "m"},
    {"density", "kg/m3"},
    {"qx"},
    {"qy"},
    {"qz"},
    {"qw"},
    {.name = "clump", .is_text = true},
}};

/// Indices into `particle_columns`. That of a vector is the index of its x component.
namespace particle_column {
inline constexpr std::size_t id = 0, position = 1, velocity = 4, spin = 7, radius = 10, mass = 11, material = 12,
                             diameter = 13, density = 14, orientation = 15, clump = 19;
}

/// The column that each heading stands for. Of several that give one quantity, only the clearest gets a name, unless
/// they are equally clear. A column that this scene has no use for gets none.
[[nodiscard]] std::vector<CsvHeading> read_particle_headings(std::span<const std::string> headings,
                                                             const ParticleDefaults& defaults);

/// Refuses a header if one of its ignored columns may hold a quantity that the file would otherwise lack.
void refuse_unclear_headings(const CsvLayout& layout, const ParticleDefaults& defaults);

}  // namespace carom
