#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "carom/io/output_file.hpp"
#include "carom/parallel/workers.hpp"
#include "carom/sim/particle.hpp"
#include "carom/sim/settings.hpp"

// Particle files: CSV tables with columns such as x,y,z,vx,vy,vz,radius,mass, and the dumps of LAMMPS and LIGGGHTS.
namespace carom {

class World;

/// The material for each value of a file's column `type`.
using MaterialsByType = std::map<std::string, MaterialId, std::less<>>;

/// What the scene says about the particles of a file.
struct ParticleDefaults {
    Particle particle{};       ///< Supplies whatever the file lacks.
    bool draws_sizes = false;  ///< Whether the scene draws random radii for a file that has none.
    std::span<const Material> materials{};
    MaterialsByType types{};
    std::span<const Clump> clumps{};  ///< Without any, the columns of clumps are ignored.

    [[nodiscard]] bool gives_size() const { return draws_sizes || particle.radius > 0; }
};

/// Consecutive rows of a particle file.
struct ParticleRows {
    std::span<Particle> particles;
    std::span<const std::uint64_t> lines;  ///< Where each row starts in the file.

    // Whether the file has a column for these.
    bool has_velocity = false;
    bool has_radius = false;
};

/// Passes the file's rows to `take` in order, a few thousand at a time and on any one of the threads. Returns warnings
/// that name the columns and rows that were ignored. Throws `InputError`, possibly after some rows were taken.
std::vector<std::string> read_particles(const std::filesystem::path& path, const ParticleDefaults& defaults,
                                        const Workers& workers, const std::function<void(const ParticleRows&)>& take);

/// A table that `read_particles` reads as these particles. It has a column `material` if the materials' names are
/// given, and `qx,qy,qz,qw,clump` if those of the clumps are.
[[nodiscard]] std::string particles_as_csv(std::span<const Particle> particles, std::span<const std::string> materials,
                                           std::span<const std::string> clumps = {});

/// Writes the header and a row for each particle, in id order. The caller commits the file.
void write_state(OutputFile& file, const World& world, const Workers& workers, bool with_materials = false);

}  // namespace carom
