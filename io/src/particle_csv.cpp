#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "carom/io/names.hpp"
#include "carom/math/geometry.hpp"
#include "carom/sim/limits.hpp"
#include "io/src/particle_headings.hpp"
#include "io/src/particle_sources.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

/// What the label of a row says about it. Spreadsheets often have a row of sums or means below the data.
enum class RowLabel : std::uint8_t { ordinary, total, maybe_summary };

constexpr auto labels_of_totals = std::to_array<std::string_view>(
    {"total", "totals", "sum", "subtotal", "grand total", "summe", "gesamt", "gesamtsumme", "ergebnis",
     "gesamtergebnis", "somme", "totale", "totaal", "suma", "Итого", "合计", "总计", "合計"});
constexpr auto labels_of_statistics =
    std::to_array<std::string_view>({"average",  "averages", "avg",     "mean",       "median",
                                     "min",      "max",      "minimum", "maximum",    "std",
                                     "stdev",    "stddev",   "std dev", "std. dev.",  "standard deviation",
                                     "variance", "count",    "overall", "mittelwert", "moyenne",
                                     "Σ"});

/// For each letter, in either case, a bit for each length of a label that has this letter at its front, or at its back.
constexpr std::array<std::uint32_t, 32> label_lengths(bool at_front) {
    std::array<std::uint32_t, 32> lengths{};
    for (const auto& labels : {std::span<const std::string_view>(labels_of_totals), {labels_of_statistics}}) {
        for (const std::string_view label : labels)
            lengths[(at_front ? label.front() : label.back()) & 31] |= 1U << label.size();
    }
    return lengths;
}

/// Every text cell of a table is classified, so this first rules out most of them by their length and two letters.
RowLabel classify_label(std::string_view cell) {
    static constexpr auto by_front = label_lengths(true), by_back = label_lengths(false);
    if (cell.ends_with(':')) cell.remove_suffix(1);
    if (cell.empty()) return RowLabel::ordinary;
    if (((by_front[cell.front() & 31] & by_back[cell.back() & 31]) >> (cell.size() & 31) & 1) != 0) {
        const auto is_label = [&](std::string_view label) { return spells(cell, label); };
        if (std::ranges::any_of(labels_of_totals, is_label)) return RowLabel::total;
        if (std::ranges::any_of(labels_of_statistics, is_label)) return RowLabel::maybe_summary;
    }
    // A spreadsheet labels the subtotal of a group "NAME Total".
    constexpr std::string_view total = "total";
    if (cell.size() <= total.size()) return RowLabel::ordinary;
    const std::size_t last_word = cell.size() - total.size();
    const bool mentions_total = (cell[total.size()] == ' ' && spells(cell.substr(0, total.size()), total)) ||
                                (cell[last_word - 1] == ' ' && spells(cell.substr(last_word), total));
    return mentions_total ? RowLabel::maybe_summary : RowLabel::ordinary;
}

/// Whether a cell starts with a letter, or with a character beyond ASCII.
bool is_text_cell(std::string_view cell) { return !cell.empty() && std::uint8_t(lower(cell[0])) >= 'a'; }

/// Turns the rows of one table into particles. Several threads may use it at once.
class ParticleRowReader {
public:
    ParticleRowReader(const CsvLayout& layout, const ParticleDefaults& defaults)
        : layout_(&layout),
          defaults_(&defaults),
          materials_(defaults),
          size_(layout.has(particle_column::diameter) ? particle_column::diameter : particle_column::radius),
          has_velocity_(has_vector(particle_column::velocity)),
          has_spin_(has_vector(particle_column::spin)) {
        if (layout.has(particle_column::density) && !has_radius() && defaults.draws_sizes)
            layout.fail(std::string(density_needs_one_size));
        if (!defaults.types.empty() && !layout.has(particle_column::material))
            layout.fail(std::string(types_need_a_column));
        if (!defaults.clumps.empty()) prepare_clumps();

        // A label may stand in the first cell, or in any column that is not read as a number.
        for (std::size_t position = 0; position < layout.headings.size(); ++position) {
            const bool is_text = position == layout.positions[particle_column::id] ||
                                 position == layout.positions[particle_column::material] ||
                                 position == layout.positions[particle_column::clump];
            if (position == 0 || is_text || !layout.reads(position)) label_positions_.push_back(position);
        }
    }

    [[nodiscard]] bool has_radius() const { return layout_->has(size_); }
    [[nodiscard]] bool has_velocity() const { return has_velocity_; }

    /// Whether this is a row of totals. A label that may or may not mean a summary is refused.
    [[nodiscard]] bool is_total(const CsvRows& row) const {
        for (const std::size_t position : label_positions_) {
            if (position >= row.cells().size()) break;
            const std::string_view cell = row.cells()[position];
            const RowLabel label = classify_label(cell);
            if (label == RowLabel::ordinary) continue;
            if (position == layout_->positions[particle_column::material] && materials_.find(cell)) continue;
            if (position == layout_->positions[particle_column::clump] && clumps_.find(cell)) continue;
            if (label == RowLabel::total) return true;
            // After the row's first text, such words are more likely a remark about the particle.
            if (std::ranges::any_of(row.cells().first(position), is_text_cell)) continue;
            row.fail(fmt::format("{} may label a summary and not a particle; remove the row, or change its label",
                                 in_quotes(cell)));
        }
        return false;
    }

    [[nodiscard]] Particle read(const CsvRows& row) const {
        Particle particle = defaults_->particle;
        constexpr std::size_t x = particle_column::position;
        particle.position = {bounded(row, x), bounded(row, x + 1), bounded(row, x + 2)};
        if (has_velocity_) read_vector(row, particle_column::velocity, particle.velocity);
        if (has_spin_) read_vector(row, particle_column::spin, particle.spin);
        if (has_radius()) read_size(row, particle);
        if (layout_->has(particle_column::clump)) read_clump(row, particle);
        if (particle.clump && layout_->has(particle_column::orientation)) read_orientation(row, particle);
        read_mass(row, particle);
        if (!row.blank(particle_column::material)) read_material(row, particle);
        return particle;
    }

private:
    void prepare_clumps() {
        for (std::size_t column = particle_column::orientation + 1; column < particle_column::clump; ++column) {
            if (layout_->has(column) != layout_->has(particle_column::orientation))
                layout_->fail("an orientation needs all of the columns 'qx', 'qy', 'qz' and 'qw'");
        }
        for (std::uint32_t id = 0; const Clump& clump : defaults_->clumps) {
            clumps_.add(name_cell(clump.name), id);
            clumps_.add(clump.name, id++);
            if (layout_->has(particle_column::density)) own_radii_.push_back(mass_properties(clump.spheres).radius);
        }
    }

    [[nodiscard]] bool has_vector(std::size_t x) const {
        return layout_->has(x) || layout_->has(x + 1) || layout_->has(x + 2);
    }

    [[nodiscard]] static double bounded(const CsvRows& row, std::size_t column) {
        const double value = row.number(column);
        if (abs(value) > limits::magnitude) refuse_magnitude(row, column);
        return value;
    }

    [[noreturn]] static void refuse_magnitude(const CsvRows& row, std::size_t column) {
        row.fail(column, fmt::format("past the limit of {:g}", limits::magnitude));
    }

    /// Leaves `target` alone and returns false if the row has no such value.
    static bool read_optional(const CsvRows& row, std::size_t column, double& target) {
        if (row.blank(column)) return false;
        target = bounded(row, column);
        return true;
    }

    static void read_vector(const CsvRows& row, std::size_t x, Vec3d& target) {
        read_optional(row, x, target.x);
        read_optional(row, x + 1, target.y);
        read_optional(row, x + 2, target.z);
    }

    void read_size(const CsvRows& row, Particle& particle) const {
        if (read_optional(row, size_, particle.radius)) {
            if (particle.radius < 0) row.fail(size_, "but must not be negative");
            if (size_ == particle_column::diameter) particle.radius /= 2;
        } else if (defaults_->draws_sizes) {
            row.fail(size_, "but the scene can fill an empty cell only with one 'radius', not with a range or a sieve");
        }
    }

    void read_clump(const CsvRows& row, Particle& particle) const {
        if (row.blank(particle_column::clump)) {
            // It is a ball, as in a state file, whatever the scene's table says.
            particle.clump.reset();
            particle.orientation = {};
            return;
        }
        const std::string name = row.text(particle_column::clump);
        const std::optional<std::uint32_t> id = clumps_.find(name);
        if (!id) row.fail(particle_column::clump, "which is no clump of the scene" + suggestion(name, clumps_.all()));
        particle.clump = ClumpId(*id);
    }

    static void read_orientation(const CsvRows& row, Particle& particle) {
        constexpr std::size_t x = particle_column::orientation;
        if (row.blank(x) && row.blank(x + 1) && row.blank(x + 2) && row.blank(x + 3)) return;
        particle.orientation = {bounded(row, x), bounded(row, x + 1), bounded(row, x + 2), bounded(row, x + 3)};
        if (!std::isnormal(dot(particle.orientation, particle.orientation)))
            row.fail("the quaternion qx, qy, qz, qw must not be zero");
    }

    void read_mass(const CsvRows& row, Particle& particle) const {
        if (read_optional(row, particle_column::mass, particle.mass) && particle.mass <= 0)
            row.fail(particle_column::mass, "but must be positive; leave it empty for density times volume");
        if (double density = 0; read_optional(row, particle_column::density, density)) {
            if (density <= 0) row.fail(particle_column::density, "but must be positive");
            const double radius =
                particle.clump && particle.radius == 0 ? own_radii_[*particle.clump] : particle.radius;
            if (radius > 0) particle.mass = density * ball_volume(radius);
        }
    }

    void read_material(const CsvRows& row, Particle& particle) const {
        const std::string cell = row.text(particle_column::material);
        particle.material = materials_.find_or_default(cell);
        if (particle.material) return;
        const std::string& heading = layout_->headings[layout_->positions[particle_column::material].value_or(0)];
        row.fail(fmt::format("{} is {}, {}", heading, in_quotes(cell), materials_.complaint(cell)));
    }

    const CsvLayout* layout_;
    const ParticleDefaults* defaults_;
    MaterialLookup materials_;
    NameList clumps_{"clump"};
    std::vector<double> own_radii_;  ///< Of the clumps, if the table has densities.
    std::size_t size_;               ///< The column that gives the size: the radius or the diameter.
    bool has_velocity_, has_spin_;
    std::vector<std::size_t> label_positions_;
};

/// One block of rows. It is aligned so that threads do not share cache lines.
struct alignas(64) ParsedParticles {
    std::vector<Particle> particles;
    std::vector<std::uint64_t> lines, lines_of_totals;
    /// It is thrown in the order of the blocks, so that the first wrong line is blamed whichever thread finds one
    /// first.
    std::exception_ptr error;

    void parse(CsvRows rows, const ParticleRowReader& reader) {
        particles.clear();
        lines.clear();
        lines_of_totals.clear();
        try {
            while (rows.next()) {
                if (reader.is_total(rows)) {
                    lines_of_totals.push_back(rows.line());
                    continue;
                }
                particles.push_back(reader.read(rows));
                lines.push_back(rows.line());
            }
        } catch (const InputError&) {
            error = std::current_exception();
        }
    }
};

std::vector<std::string> ignored_headings(const CsvLayout& layout) {
    std::vector<std::string> ignored;
    for (std::size_t position = 0; position < layout.headings.size(); ++position) {
        if (!layout.reads(position) && !layout.headings[position].empty()) ignored.push_back(layout.headings[position]);
    }
    return ignored;
}

/// By default, EDEM writes each quantity as one row, with a cell for each particle.
void refuse_rows_of_quantities(InputFile& file) {
    const std::string start = lowered(file.peek(std::size_t{1} << 15));
    for (std::size_t at = 0; (at = start.find("particle position ", at)) != std::string::npos; ++at) {
        const std::size_t comma = start.find_first_of(",\r\n", at);
        if (comma == std::string::npos || start[comma] != ',' || !trimmed(start.substr(at, comma - at)).ends_with(':'))
            continue;
        if (double value = 0; scan_number(trimmed(std::string_view(start).substr(comma + 1)), '.', value) > 0)
            file.fail("has a row for each quantity; export it in columns, with a row for each particle");
    }
}

}  // namespace

std::vector<std::string> read_particle_csv(InputFile file, const ParticleDefaults& defaults, const Workers& workers,
                                           const TakeRows& take) {
    refuse_rows_of_quantities(file);
    CsvFile table(std::move(file), particle_columns,
                  [&](std::span<const std::string> headings) { return read_particle_headings(headings, defaults); });
    const CsvLayout& layout = table.layout();
    refuse_unclear_headings(layout, defaults);
    const ParticleRowReader reader(layout, defaults);

    std::size_t count = 0;
    std::vector<std::uint64_t> lines_of_totals;
    const auto hand_over = [&](std::vector<ParsedParticles>& blocks) {
        for (ParsedParticles& rows : blocks) {
            if (rows.error) std::rethrow_exception(rows.error);
            count += rows.particles.size();
            if (count > limits::particles) {
                throw InputError({layout.file}, fmt::format("has more rows than the limit of {}", limits::particles));
            }
            lines_of_totals.insert(lines_of_totals.end(), rows.lines_of_totals.begin(), rows.lines_of_totals.end());
            if (!rows.particles.empty()) take({rows.particles, rows.lines, reader.has_velocity(), reader.has_radius()});
        }
    };

    // Taking rows costs about as much as parsing them, so one thread passes on the last blocks while the others parse
    // the next ones.
    std::vector<ParsedParticles> parsed, parsing;
    do {
        const std::vector<CsvRows> blocks = table.next_blocks(4 * std::size_t{workers.count()});
        parsing.resize(blocks.size());
        workers.for_each(1 + blocks.size(), [&](std::size_t task) {
            task == 0 ? hand_over(parsed) : parsing[task - 1].parse(blocks[task - 1], reader);
        });
        std::swap(parsed, parsing);
    } while (!parsed.empty());

    std::vector<std::string> warnings = warn_of_ignored({layout.file, layout.header_line}, ignored_headings(layout));
    if (layout.has(particle_column::orientation) && !layout.has(particle_column::clump) && !defaults.particle.clump) {
        warnings.push_back(
            fmt::format("{}:{}: ignored the orientations, as neither a column nor the scene's table gives a 'clump'",
                        layout.file, layout.header_line));
    }
    if (const std::size_t rows = lines_of_totals.size(); rows > 0) {
        warnings.push_back(fmt::format("{}:{}: ignored this row of totals{}", layout.file, lines_of_totals[0],
                                       rows > 1 ? fmt::format(", and {} more below it", rows - 1) : ""));
    }
    return warnings;
}

}  // namespace carom
