#pragma once

#include "carom/io/particle_table.hpp"

// The text dumps of LAMMPS and LIGGGHTS, in the styles `custom` and `atom`.
namespace carom {

/// Whether a regular file starts as a dump does. Dumps go by too many names to tell by those.
[[nodiscard]] bool is_dump(const std::filesystem::path& path);

/// As `read_particles`, for the last frame of a dump. The atoms come in the order of their ids.
std::size_t read_dump(const std::filesystem::path& path, const Particle& defaults,
                      const std::function<void(const ParticleRows&)>& take);

}  // namespace carom
