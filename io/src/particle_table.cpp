#include "carom/io/particle_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>

#include "carom/io/csv_writer.hpp"
#include "carom/sim/limits.hpp"
#include "carom/sim/world.hpp"
#include "io/src/dump_file.hpp"

namespace carom {
namespace {

constexpr std::array<CsvColumn, 12> particle_columns{{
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
}};

namespace particle_column {
constexpr std::size_t position = 1, velocity = 4, spin = 7, radius = 10, mass = 11;
}

/// Whether a foreign heading was more likely meant as a column that the file lacks. Two-letter names have many
/// innocent neighbours (fx, nx, wt), so one wrong letter counts only beside the rest of the vector.
bool is_near_miss(std::string_view heading, std::size_t column, const CsvLayout& layout) {
    const std::string_view name = particle_columns[column].name;
    if (column >= particle_column::radius) {
        return typing_distance(heading, name) <= name.size() / 3 || (heading.size() >= 3 && name.starts_with(heading));
    }
    const bool is_velocity = column < particle_column::spin;
    for (const std::string_view word : is_velocity ? std::array{"vel", "velocity"} : std::array{"spin", "omega"}) {
        if (heading == fmt::format("{}{}", word, name[1]) || heading == fmt::format("{}{}", name[1], word)) return true;
    }
    if (heading.size() < 2 || typing_distance(heading, name) != 1) return false;
    if (heading[0] != name[0]) return heading.size() == 2 && heading[1] == name[0];
    const std::size_t first = is_velocity ? particle_column::velocity : particle_column::spin;
    return heading.size() > 2 || layout.has(first) || layout.has(first + 1) || layout.has(first + 2);
}

void refuse_near_misses(const CsvLayout& layout) {
    for (std::size_t position = 0; position < layout.headings.size(); ++position) {
        if (std::ranges::find(layout.positions, position) != layout.positions.end()) continue;
        const std::string plain = plain_heading(layout.headings[position]);
        if (plain == "diameter" && !layout.has(particle_column::radius)) {
            throw InputError({layout.file, layout.header_line},
                             "sizes must be in a column 'radius'; halve the diameters, or remove their column");
        }
        for (std::size_t column = particle_column::velocity; column < particle_columns.size(); ++column) {
            if (layout.has(column) || !is_near_miss(plain, column, layout)) continue;
            throw InputError({layout.file, layout.header_line},
                             fmt::format("unknown column {}; did you mean '{}'?", in_quotes(layout.headings[position]),
                                         particle_columns[column].name));
        }
    }
}

Particle read_particle_row(const CsvRows& row, Particle particle) {
    const auto read = [&](std::size_t column, double& target) {
        if (!particle_columns[column].required && row.blank(column)) return false;
        target = row.number(column);
        if (abs(target) > limits::magnitude) row.fail(column, fmt::format("past the limit of {:g}", limits::magnitude));
        return true;
    };
    for (int axis = 0; axis < 3; ++axis) {
        read(particle_column::position + std::size_t(axis), particle.position[axis]);
        read(particle_column::velocity + std::size_t(axis), particle.velocity[axis]);
        read(particle_column::spin + std::size_t(axis), particle.spin[axis]);
    }
    if (read(particle_column::radius, particle.radius) && particle.radius < 0) {
        row.fail(particle_column::radius, "but must not be negative");
    }
    if (read(particle_column::mass, particle.mass) && particle.mass <= 0) {
        row.fail(particle_column::mass, "but must be positive; leave it empty for density times volume");
    }
    return particle;
}

/// Aligned so that threads do not share cache lines.
struct alignas(64) ParsedParticles {
    std::vector<Particle> particles;
    std::vector<std::uint64_t> lines;
    std::exception_ptr error;  ///< Kept for later, so that the first wrong line is blamed whichever thread is first.

    void parse(CsvRows rows, const Particle& defaults) {
        particles.clear();
        lines.clear();
        try {
            while (rows.next()) {
                particles.push_back(read_particle_row(rows, defaults));
                lines.push_back(rows.line());
            }
        } catch (const InputError&) {
            error = std::current_exception();
        }
    }
};

}  // namespace

std::size_t read_particles(const std::filesystem::path& path, const Particle& defaults, const Workers& workers,
                           const std::function<void(const ParticleRows&)>& take) {
    if (is_dump(path)) return read_dump(path, defaults, take);
    CsvFile file(path, particle_columns);
    const CsvLayout& layout = file.layout();
    refuse_near_misses(layout);
    constexpr std::size_t vx = particle_column::velocity;
    const bool has_velocity = layout.has(vx) || layout.has(vx + 1) || layout.has(vx + 2);
    const bool has_radius = layout.has(particle_column::radius);

    std::size_t total = 0;
    const auto hand_over = [&](std::vector<ParsedParticles>& batch) {
        for (ParsedParticles& rows : batch) {
            if (rows.error) std::rethrow_exception(rows.error);
            total += rows.particles.size();
            if (total > limits::particles) {
                throw InputError({layout.file}, fmt::format("has more rows than the limit of {}", limits::particles));
            }
            if (!rows.particles.empty()) take({rows.particles, rows.lines, has_velocity, has_radius});
        }
    };

    // Taking rows costs about as much as parsing them, so one thread hands a batch over while the rest parse the next.
    std::vector<ParsedParticles> parsed, parsing;
    do {
        const std::vector<CsvRows> runs = file.next_runs(4 * std::size_t{workers.count()});
        parsing.resize(runs.size());
        workers.for_each(1 + runs.size(), [&](std::size_t task) {
            task == 0 ? hand_over(parsed) : parsing[task - 1].parse(runs[task - 1], defaults);
        });
        std::swap(parsed, parsing);
    } while (!parsed.empty());
    return total;
}

void write_state(OutputFile& file, const World& world, const Workers& workers) {
    constexpr std::size_t chunk = std::size_t{1} << 16;
    CsvWriter writer(file, particle_columns, workers);
    for (std::size_t first = 0; first < world.particle_count(); first += chunk) {
        const std::vector<Particle> particles = world.particles(first, chunk);
        writer.write(particles.size(), [&](std::size_t row, CsvText& text) {
            const Particle& particle = particles[row];
            text.whole(particle.id);
            text.vector(particle.position);
            text.vector(particle.velocity);
            text.vector(particle.spin);
            text.number(particle.radius);
            text.number(particle.mass);
        });
    }
}

}  // namespace carom
