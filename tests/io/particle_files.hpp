#pragma once

#include "carom/io/particle_table.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {

struct LoadedParticles {
    std::vector<Particle> particles;
    std::vector<std::string> warnings;
};

inline LoadedParticles load_particles(std::string_view text, const ParticleDefaults& defaults = {},
                                      unsigned threads = 1, std::string_view name = "seeds.csv") {
    LoadedParticles loaded;
    loaded.warnings =
        read_particles(Scratch().write(name, text), defaults, Workers(threads), [&](const ParticleRows& rows) {
            loaded.particles.insert(loaded.particles.end(), rows.particles.begin(), rows.particles.end());
        });
    return loaded;
}

inline std::vector<Particle> particles_from(std::string_view text, const ParticleDefaults& defaults = {},
                                            unsigned threads = 1) {
    return load_particles(text, defaults, threads).particles;
}

inline std::string table_refusal(std::string_view text, const ParticleDefaults& defaults = {}, unsigned threads = 1) {
    return refusal([&] { return particles_from(text, defaults, threads); });
}

}  // namespace carom
