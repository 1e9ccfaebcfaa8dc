#include "carom/io/particle_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "carom/io/csv_writer.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/sim/world.hpp"
#include "io/src/particle_headings.hpp"
#include "io/src/particle_sources.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

/// The names for the columns `material` and `clump`. A table lacks those columns that have no names here.
struct NameColumns {
    std::span<const std::string> materials, clumps;
};

std::vector<CsvColumn> written_columns(const NameColumns& names) {
    std::vector<CsvColumn> columns(particle_columns.begin(), particle_columns.begin() + particle_column::material);
    if (!names.clumps.empty())
        columns.insert(columns.end(), particle_columns.begin() + particle_column::orientation, particle_columns.end());
    if (!names.materials.empty()) columns.push_back(particle_columns[particle_column::material]);
    return columns;
}

/// Adds the cells after the id.
void add_particle_cells(CsvText& text, const Particle& particle, const NameColumns& names) {
    text.vector(particle.position);
    text.vector(particle.velocity);
    text.vector(particle.spin);
    text.number(particle.radius);
    // A particle that is not yet in a world may leave its mass to its material.
    particle.mass > 0 ? text.number(particle.mass) : text.text("");
    if (!names.clumps.empty()) {
        const auto [x, y, z, w] = particle.orientation;
        for (const double component : {x, y, z, w}) text.number(component);
        text.text(particle.clump ? name_cell(names.clumps[*particle.clump]) : "");
    }
    if (!names.materials.empty()) text.text(particle.material ? name_cell(names.materials[*particle.material]) : "");
}

template <typename Named>
std::vector<std::string> names_in(const std::vector<Named>& things) {
    std::vector<std::string> names(things.size());
    std::ranges::transform(things, names.begin(), &Named::name);
    return names;
}

}  // namespace

std::string name_cell(const std::string& name) {
    return trimmed(name).find_first_of("=+-@'") == 0 ? '\'' + name : name;
}

MaterialLookup::MaterialLookup(const ParticleDefaults& defaults) : defaults_(&defaults), materials_(defaults.types) {
    if (!defaults.types.empty()) return;
    for (std::size_t id = 0; id < defaults.materials.size(); ++id) {
        materials_[name_cell(defaults.materials[id].name)] = MaterialId(id);
        materials_.try_emplace(defaults.materials[id].name, MaterialId(id));
    }
}

std::optional<MaterialId> MaterialLookup::find(std::string_view cell) const {
    auto found = materials_.find(cell);
    // NumPy and ParaView may write the type 2 as 2.0 or 2.000e+00.
    if (double number = 0; found == materials_.end() && parse_number(cell, '.', number))
        found = materials_.find(fmt::to_string(number));
    return found == materials_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<MaterialId> MaterialLookup::find_or_default(std::string_view cell) const {
    const std::optional<MaterialId> material = find(cell);
    return material || defaults_->types.empty() ? material : defaults_->particle.material;
}

std::string MaterialLookup::complaint(std::string_view cell) const {
    if (!defaults_->types.empty())
        return "which the scene's 'types' do not list; add it, or give a 'material' for all others";
    if (is_number(cell, '.')) return "which is no material's name; say what numbers mean with types = { 1 = \"NAME\" }";
    std::vector<std::string_view> names(defaults_->materials.size());
    std::ranges::transform(defaults_->materials, names.begin(), &Material::name);
    return "which is no material of the scene" + suggestion(cell, names);
}

std::vector<std::string> warn_of_ignored(const Place& header, std::span<const std::string> columns) {
    if (columns.empty()) return {};
    constexpr std::size_t most_listed = 40;
    std::vector<std::string> listed(std::min(columns.size(), most_listed));
    std::ranges::transform(columns.first(listed.size()), listed.begin(), in_quotes);
    if (columns.size() > most_listed) listed.push_back(fmt::format("and {} more", columns.size() - most_listed));
    return {fmt::format("{}: ignored the column{} {}", to_string(header), columns.size() > 1 ? "s" : "",
                        fmt::join(listed, ", "))};
}

std::vector<std::string> read_particles(const std::filesystem::path& path, const ParticleDefaults& defaults,
                                        const Workers& workers, const TakeRows& take) {
    const DefaultFloatMode float_mode;
    InputFile file(path);
    file.begin_text();
    // Dumps go by too many file names to tell them by those.
    const bool is_dump = spells(Words(file.peek(256)).next(), "item:");
    return is_dump ? read_dump(std::move(file), defaults, take)
                   : read_particle_csv(std::move(file), defaults, workers, take);
}

std::string particles_as_csv(std::span<const Particle> particles, std::span<const std::string> materials,
                             std::span<const std::string> clumps) {
    const NameColumns names{materials, clumps};
    const std::vector<CsvColumn> columns = written_columns(names);
    CsvText text;
    for (const CsvColumn& column : std::span(columns).subspan(particle_column::position)) text.text(column.name);
    text.end_row();
    for (const Particle& particle : particles) {
        add_particle_cells(text, particle, names);
        text.end_row();
    }
    return std::string(text.view());
}

void write_state(OutputFile& file, const World& world, const Workers& workers, bool with_materials) {
    const std::vector<std::string> materials = names_in(world.settings().materials),
                                   clumps = names_in(world.settings().clumps);
    const NameColumns names{std::span(materials).first(with_materials ? materials.size() : 0), clumps};

    constexpr std::size_t chunk = std::size_t{1} << 16;
    CsvWriter writer(file, written_columns(names), workers);
    for (std::size_t first = 0; first < world.particle_count(); first += chunk) {
        const std::vector<Particle> particles = world.particles(first, chunk);
        writer.write(particles.size(), [&](std::size_t row, CsvText& text) {
            text.whole(particles[row].id);
            add_particle_cells(text, particles[row], names);
        });
    }
}

}  // namespace carom
