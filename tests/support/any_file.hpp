#pragma once

#include <algorithm>

#include "carom/io/clump_table.hpp"
#include "carom/io/event_table.hpp"
#include "carom/io/mesh_file.hpp"
#include "carom/io/particle_table.hpp"
#include "support/scratch.hpp"

namespace carom {

/// What fuzzing holds a reader to: whatever the bytes, it refuses them with an `InputError` or gives sound data.
/// `format` is the name of a folder in tests/fuzz/seeds.
inline bool reads_soundly_or_refuses(const Scratch& scratch, const std::string& format, std::string_view bytes) try {
    const std::filesystem::path file = scratch.write("input." + format, bytes);
    bool sound = true;
    if (format == "particles") {
        const std::array clumps{Clump{"rod", {{{0, 0, 0}, 1}, {{1, 0, 0}, 1}}}};
        read_particles(file, {.clumps = clumps}, Workers(1), [&](const ParticleRows& rows) {
            for (const Particle& p : rows.particles) {
                sound = sound && is_finite(p.position + p.velocity + p.spin) && p.radius >= 0 && p.mass >= 0;
            }
        });
    } else if (format == "clump") {
        for (const auto& [centre, radius] : read_clump_spheres(file)) sound = sound && is_finite(centre) && radius > 0;
    } else if (format == "events") {
        EventReader reader(file);
        while (const auto e = reader.next()) {
            sound = sound && std::isfinite(e->time) && e->pair == e->collider.empty() && e->feature >= no_feature;
        }
    } else {
        const Mesh mesh = read_mesh(file);
        for (const auto& corners : mesh.triangles) sound = sound && std::ranges::max(corners) < mesh.vertices.size();
        sound = sound && !mesh.triangles.empty() && std::isfinite(measure(mesh).area);
    }
    return sound;
} catch (const InputError&) {
    return true;
}

}  // namespace carom
