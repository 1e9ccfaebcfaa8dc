#include "carom/run/xyz_frame.hpp"

#include <fmt/compile.h>

#include "carom/parallel/workers.hpp"

namespace carom {
namespace {

std::string xyz_header(const World& world) {
    const Vec3d& period = world.settings().periodic;
    std::string box;
    if (period != Vec3d{}) {
        // An open axis needs some length too, or the cell would have no volume.
        const auto side = [&](int axis) { return period[axis] > 0 ? period[axis] : max_norm(period); };
        box = fmt::format("Lattice=\"{} 0 0 0 {} 0 0 0 {}\" ", side(0), side(1), side(2));
    }
    const auto wraps = [&](int axis) { return period[axis] > 0 ? 'T' : 'F'; };
    return fmt::format(
        "{}\n{}Properties=species:S:1:pos:R:3:id:I:1:velo:R:3:omega:R:3:radius:R:1:masses:R:1:material:I:1{} "
        "Time={:#} pbc=\"{} {} {}\"\n",
        world.particle_count(), box, world.settings().clumps.empty() ? "" : ":orientation:R:4:clump:I:1", world.time(),
        wraps(0), wraps(1), wraps(2));
}

}  // namespace

void write_xyz_frame(OutputFile& file, const World& world) {
    constexpr std::size_t chunk = 1 << 14, piece = 512;
    const bool has_clumps = !world.settings().clumps.empty();
    file.write(xyz_header(world));
    for (std::size_t done = 0; done < world.particle_count(); done += chunk) {
        const std::vector<Particle> particles = world.particles(done, chunk);
        std::vector<std::string> pieces(chunk / piece);
        world.workers().for_ranges(particles.size(), piece, [&](std::size_t first, std::size_t end) {
            fmt::memory_buffer text;
            const auto put = [&](const Vec3d& v) {
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {} {} {}"), v.x, v.y, v.z);
            };
            for (const Particle& particle : std::span(particles).subspan(first, end - first)) {
                // ASE wants a chemical element, and X is its word for none.
                text.push_back('X');
                put(particle.position);
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {}"), particle.id);
                put(particle.velocity);
                put(particle.spin);
                fmt::format_to(fmt::appender(text), FMT_COMPILE(" {} {} {}"), particle.radius, particle.mass,
                               particle.material.value_or(0));
                if (has_clumps) {
                    const auto [x, y, z, w] = particle.orientation;
                    fmt::format_to(fmt::appender(text), FMT_COMPILE(" {} {} {} {} {}"), x, y, z, w,
                                   particle.clump ? *particle.clump : -1);
                }
                text.push_back('\n');
            }
            pieces[first / piece] = fmt::to_string(text);
        });
        for (const std::string& text : pieces) file.write(text);
    }
}

}  // namespace carom
