#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

#include "carom/io/output_file.hpp"
#include "carom/parallel/workers.hpp"
#include "carom/sim/particle.hpp"

// Particles as CSV, with the columns id,x,y,z,vx,vy,vz,wx,wy,wz,radius,mass.
namespace carom {

class World;

/// Consecutive rows of a particle file.
struct ParticleRows {
    std::span<Particle> particles;
    std::span<const std::uint64_t> lines;  ///< Where each row starts in the file.

    // Whether the file has a column for these.
    bool has_velocity = false;
    bool has_radius = false;
};

/// Hands the file's rows to `take` in order, a few thousand at a time and on any one of the threads, and returns their
/// number. `defaults` supplies what the file lacks. Throws `InputError`, possibly after some rows were taken.
std::size_t read_particles(const std::filesystem::path& path, const Particle& defaults, const Workers& workers,
                           const std::function<void(const ParticleRows&)>& take);

/// Writes the header and a row for each particle, in id order. The caller commits the file.
void write_state(OutputFile& file, const World& world, const Workers& workers);

}  // namespace carom
