#include "io/src/particle_headings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "io/src/units.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

namespace column = particle_column;

/// How surely a heading names its column, from the most to the least.
enum class Clarity : std::uint8_t {
    exact,    ///< The column's own name, as in "radius".
    synonym,  ///< As in "Particle Radius" or "radius_mm".
    symbol,   ///< As in "r", which yields to any word.
    unclear,  ///< As in "size", which is never read.
};

struct HeadingMeaning {
    std::size_t column;
    Clarity clarity;
    std::string unit{};
};

struct ColumnNames {
    std::size_t column;
    Clarity clarity;
    std::string_view words;  ///< Separated by spaces, each in lower case and without punctuation.
};

constexpr auto scalar_names = std::to_array<ColumnNames>({
    {column::id, Clarity::synonym, "id identifier"},
    {column::radius, Clarity::synonym, "radius radii"},
    {column::radius, Clarity::symbol, "r"},
    {column::radius, Clarity::unclear, "d dp rp size volume vol"},
    {column::diameter, Clarity::synonym, "diameter diameters diam dia"},
    {column::mass, Clarity::synonym, "mass masses"},
    {column::mass, Clarity::unclear, "m weight"},
    {column::density, Clarity::synonym, "density"},
    {column::density, Clarity::unclear, "rho"},
    {column::material, Clarity::synonym, "material materialname"},
    {column::material, Clarity::symbol, "type"},
    {column::orientation, Clarity::synonym, "quati quatx quaternionx orientationx"},
    {column::orientation + 1, Clarity::synonym, "quatj quaty quaterniony orientationy"},
    {column::orientation + 2, Clarity::synonym, "quatk quatz quaternionz orientationz"},
    {column::orientation + 3, Clarity::synonym, "quatw quaternionw orientationw"},
    {column::clump, Clarity::synonym, "clumpname clumptype"},
});

/// A component's heading is one of these with an axis before or after it, or with a number after it.
constexpr auto vector_names = std::to_array<ColumnNames>({
    {column::position, Clarity::synonym,
     "pos position positions point points coord coords coordinate coordinates location centre center centroid"},
    {column::velocity, Clarity::synonym, "v vel velo velocity velocities speed linearvelocity translationalvelocity"},
    {column::velocity, Clarity::symbol, "u"},
    {column::spin, Clarity::synonym, "w omega spin angvel angularvel angularvelocity rotationalvelocity"},
});

const ColumnNames* find_names(std::span<const ColumnNames> table, std::string_view name) {
    for (const ColumnNames& names : table) {
        for (Words words(names.words); !words.done();) {
            if (words.next() == name) return &names;
        }
    }
    return nullptr;
}

/// A heading taken apart. "Q03 : Particle Velocity X (mm/s):" has the words "Velocity" and "X", and the unit "mm/s".
struct HeadingWords {
    std::vector<std::string> words;
    std::string unit;
    bool counts_from_zero = false;  ///< Whether a component's number is written as in "velocity:1".

    explicit HeadingWords(std::string_view heading) : unit(plain_heading(heading).unit) {
        std::string text(heading.substr(0, heading.find_first_of("([")));
        counts_from_zero = text.size() > 1 && text[text.size() - 2] == ':';
        std::ranges::replace_if(
            text, [](char letter) { return std::string_view("_-.:,/^").find(letter) != std::string::npos; }, ' ');
        for (Words rest(text); !rest.done();) words.emplace_back(rest.next());
        // In "velocity[0]" the brackets hold a component, and no unit.
        if (unit.size() == 1 && std::string_view("0123xyz").find(lower(unit[0])) != std::string::npos)
            words.push_back(std::exchange(unit, {}));
        // EDEM numbers its queries.
        if (words.size() > 1 && lower(words[0][0]) == 'q' && parse_integer(words[0].substr(1)))
            words.erase(words.begin());
    }

    /// The first `count` words as one, in lower case and without a leading "particle" or the like.
    [[nodiscard]] std::string name(std::size_t count) const {
        std::string text;
        for (std::size_t index = 0; index < count; ++index) text += lowered(words[index]);
        for (const std::string_view noun : {"particle", "grain", "sphere", "ball"}) {
            if (text.starts_with(noun)) return text.substr(noun.size());
        }
        return text;
    }
};

/// The headings of one row. What one means may depend on the others.
class ParticleHeader {
public:
    explicit ParticleHeader(std::span<const std::string> headings) : headings_(headings) {
        for (const std::string& heading : headings) {
            const HeadingWords& parts = parts_.emplace_back(heading);
            // A heading that names a quantity has few words. The bound keeps a long line of other text cheap.
            constexpr std::size_t most_words = 8;
            if (parts.words.size() > most_words) parts_.back().words.clear();
            for (std::size_t count = 1; count <= parts.words.size(); ++count) prefixes_.push_back(parts.name(count));
            names_.push_back(parts.name(parts.words.size()));
        }
        std::ranges::sort(names_);
        std::ranges::sort(prefixes_);
    }

    [[nodiscard]] std::optional<HeadingMeaning> meaning_at(std::size_t position) const {
        const CsvHeading plain = plain_heading(headings_[position]);
        const auto* exact = std::ranges::find(particle_columns, plain.name, &CsvColumn::name);
        if (exact != particle_columns.end())
            return HeadingMeaning{std::size_t(exact - particle_columns.begin()), Clarity::exact, plain.unit};

        // The last words may be a unit, as in "radius_mm". The longest name wins.
        const HeadingWords& parts = parts_[position];
        for (std::size_t count = parts.words.size(); count > 0; --count) {
            if (const auto meaning = meaning_of(parts.name(count), parts.counts_from_zero)) {
                if (auto whole = with_unit(*meaning, parts, count)) return whole;
            }
        }
        const std::string name = parts.name(parts.words.size());
        if (name.find("radius") != std::string::npos || name.find("diameter") != std::string::npos)
            return HeadingMeaning{column::radius, Clarity::unclear};
        return std::nullopt;
    }

private:
    [[nodiscard]] bool has(const std::string& name) const { return std::ranges::binary_search(names_, name); }
    /// As `has`, but more words may follow the name.
    [[nodiscard]] bool has_prefix(const std::string& name) const { return std::ranges::binary_search(prefixes_, name); }

    [[nodiscard]] std::optional<HeadingMeaning> meaning_of(const std::string& name, bool counts_from_zero) const {
        if (name.size() == 1) {
            if (name[0] >= 'x' && name[0] <= 'z')
                return HeadingMeaning{column::position + axis_of(name[0]), Clarity::synonym};
            // Texture coordinates have u and v, but no w.
            if (name[0] >= 'u' && name[0] <= 'w' && has_prefix("u") && has_prefix("v") && has_prefix("w"))
                return HeadingMeaning{column::velocity + std::size_t(name[0] - 'u'), Clarity::symbol};
            const bool is_red = has("g") && has("b"), is_polar = has_prefix("theta") || has_prefix("phi");
            if (name == "r" && (is_red || is_polar)) return std::nullopt;
        }
        if (const ColumnNames* names = find_names(scalar_names, name))
            return HeadingMeaning{names->column, names->clarity};
        return name.size() > 1 ? component_meaning(name, counts_from_zero) : std::nullopt;
    }

    [[nodiscard]] static std::size_t axis_of(char letter) { return std::size_t(letter - 'x'); }

    [[nodiscard]] std::optional<HeadingMeaning> component_meaning(const std::string& name,
                                                                  bool counts_from_zero) const {
        const std::string stem = name.substr(0, name.size() - 1);
        if (const ColumnNames* names = find_names(vector_names, stem)) {
            if (axis_of(name.back()) < 3) return HeadingMeaning{names->column + axis_of(name.back()), names->clarity};
            if (name.back() >= '0' && name.back() <= '3')
                return numbered_meaning(*names, stem, std::size_t(name.back() - '0'), counts_from_zero);
        }
        const ColumnNames* names = name.size() > 2 ? find_names(vector_names, name.substr(1)) : nullptr;
        if (names == nullptr || axis_of(name[0]) >= 3) return std::nullopt;
        return HeadingMeaning{names->column + axis_of(name[0]), names->clarity};
    }

    /// ParaView numbers the components from 0, and MATLAB from 1.
    [[nodiscard]] std::optional<HeadingMeaning> numbered_meaning(const ColumnNames& names, const std::string& stem,
                                                                 std::size_t number, bool counts_from_zero) const {
        const bool has_zero = has_prefix(stem + '0'), has_three = has_prefix(stem + '3');
        // A letter with a number is often something else: v0 is a starting speed, and R calls any column V1 or V2.
        if (stem.size() == 1 && !counts_from_zero && !(has_zero && has_prefix(stem + '1') && has_prefix(stem + '2')))
            return std::nullopt;
        if ((has_zero || counts_from_zero) && !has_three) return HeadingMeaning{names.column + number, names.clarity};
        if (has_three && !has_zero) return HeadingMeaning{names.column + number - 1, names.clarity};
        return HeadingMeaning{names.column, Clarity::unclear};
    }

    /// Completes the meaning of a heading's first `count` words, if the rest of it can be their unit.
    [[nodiscard]] static std::optional<HeadingMeaning> with_unit(HeadingMeaning meaning, const HeadingWords& parts,
                                                                 std::size_t count) {
        std::span<const std::string> rest = std::span(parts.words).subspan(count);
        const std::string_view si_unit = particle_columns[meaning.column].unit;
        if (!rest.empty() && (si_unit.empty() || !parts.unit.empty())) return std::nullopt;
        // As in "radius in mm", but not as in "vx_in_s".
        if (rest.size() > 1 && spells(rest[0], "in") && !spells(rest[1], "s")) rest = rest.subspan(1);
        meaning.unit = rest.empty() ? parts.unit : fmt::format("{}", fmt::join(rest, " "));
        if (meaning.unit.empty() || si_unit.empty()) return meaning;

        // After a name, "in" may as well mean inner or inlet.
        if (scale_to(si_unit, meaning.unit) && (rest.empty() || !spells(meaning.unit, "in"))) {
            // A unit shows that "m (kg)" is a mass, but not whether "size (mm)" is a radius or a diameter.
            const bool is_weight = meaning.column == column::mass || meaning.column == column::density;
            if (is_weight && meaning.clarity == Clarity::unclear) meaning.clarity = Clarity::symbol;
            return meaning;
        }
        if (meaning.clarity != Clarity::synonym) return std::nullopt;
        if (rest.empty()) return meaning;  // The unit in its brackets will be refused.
        // Short words may be a unit that is not known, as in "vx_ft_min". A long one, as in "mass_flow", is none.
        constexpr std::size_t longest_symbol = 3;
        if (std::ranges::any_of(rest, [](const std::string& word) { return word.size() > longest_symbol; }))
            return std::nullopt;
        return HeadingMeaning{meaning.column, Clarity::unclear};
    }

    std::span<const std::string> headings_;
    std::vector<HeadingWords> parts_;
    std::vector<std::string> names_, prefixes_;  ///< Sorted.
};

/// The first column of those that give the same quantity as this one.
std::size_t quantity_of(std::size_t index) {
    if (index == column::diameter) return column::radius;
    if (index == column::density) return column::mass;
    return index >= column::position && index < column::radius ? index - (index - column::position) % 3 : index;
}

/// Whether a file that has the column `a` has no need of `b`.
bool displaces(const HeadingMeaning& a, const HeadingMeaning& b) {
    if (quantity_of(a.column) != quantity_of(b.column)) return false;
    if ((a.clarity == Clarity::symbol) != (b.clarity == Clarity::symbol)) return b.clarity == Clarity::symbol;
    if (a.column == b.column) return a.clarity < b.clarity;
    return b.column == column::diameter || b.column == column::density;
}

bool gives_quantity(const CsvLayout& layout, std::size_t quantity) {
    for (std::size_t index = 0; index < particle_columns.size(); ++index) {
        if (layout.has(index) && quantity_of(index) == quantity) return true;
    }
    return false;
}

/// Whether a heading is more likely a misspelling of a column's name than the name of something else. Names of two
/// letters have many innocent neighbours (fx, nx, wt), so one wrong letter counts only beside the rest of the vector.
bool is_misspelling(std::string_view heading, std::size_t index, const CsvLayout& layout) {
    const std::string_view name = particle_columns[index].name;
    if (index >= column::orientation && index < column::clump) return false;  // One of the four alone is refused.
    if (index >= column::material)
        return !gives_quantity(layout, quantity_of(index)) && typing_distance(heading, name) == 1;
    if (index >= column::radius) {
        if (gives_quantity(layout, index)) return false;
        return typing_distance(heading, name) <= name.size() / 3 || (heading.size() >= 3 && name.starts_with(heading));
    }
    if (layout.has(index) || heading.size() < 2 || typing_distance(heading, name) != 1) return false;
    if (heading[0] != name[0]) return heading.size() == 2 && heading[1] == name[0];
    return heading.size() > 2 || gives_quantity(layout, quantity_of(index));
}

void refuse_if_needed(const std::string& heading, std::size_t quantity, const CsvLayout& layout,
                      const ParticleDefaults& defaults) {
    if (gives_quantity(layout, quantity)) return;
    if (quantity == column::radius && defaults.gives_size()) return;
    if (quantity == column::mass && defaults.particle.mass > 0) return;
    const std::string_view advice = quantity == column::radius     ? "sizes. If so, name it 'radius' or 'diameter'"
                                    : quantity == column::mass     ? "masses. If so, name it 'mass' or 'density'"
                                    : quantity == column::velocity ? "velocities. If so, name it 'vx', 'vy' or 'vz'"
                                                                   : "spins. If so, name it 'wx', 'wy' or 'wz'";
    layout.fail(fmt::format("the column {} may hold {}, with any unit in brackets; if not, remove or rename it",
                            in_quotes(heading), advice));
}

/// In "x y z (mm)", the unit may be meant for all three.
void refuse_mixed_units(const CsvLayout& layout) {
    for (std::size_t index = column::position; index < column::radius; ++index) {
        for (std::size_t other = quantity_of(index); other < index; ++other) {
            if (!layout.has(index) || !layout.has(other) || layout.scales[index] == layout.scales[other]) continue;
            layout.fail(fmt::format("the columns {} and {} must state the same unit",
                                    in_quotes(layout.headings[layout.positions[other].value_or(0)]),
                                    in_quotes(layout.headings[layout.positions[index].value_or(0)])));
        }
    }
}

}  // namespace

std::vector<CsvHeading> read_particle_headings(std::span<const std::string> headings,
                                               const ParticleDefaults& defaults) {
    const ParticleHeader header(headings);
    std::vector<std::pair<std::size_t, HeadingMeaning>> clear;
    bool has_size = defaults.gives_size() || defaults.particle.clump.has_value();
    for (std::size_t position = 0; position < headings.size(); ++position) {
        std::optional<HeadingMeaning> meaning = header.meaning_at(position);
        if (!meaning || meaning->clarity == Clarity::unclear) continue;
        if (meaning->column >= column::orientation && defaults.clumps.empty()) continue;
        has_size = has_size || quantity_of(meaning->column) == column::radius || meaning->column == column::clump;
        if (meaning->column == column::material) {
            // The scene's `types` ask for the column "type". Without them, only names of materials mean anything.
            const bool is_type = meaning->clarity == Clarity::symbol;
            if (defaults.types.empty() && (is_type || defaults.materials.size() < 2)) continue;
            if (!defaults.types.empty()) meaning->clarity = is_type ? Clarity::exact : Clarity::symbol;
        }
        clear.emplace_back(position, std::move(*meaning));
    }

    // Comparing with one meaning of each kind keeps a very wide header from taking quadratic time.
    std::vector<HeadingMeaning> kinds;
    for (const auto& [position, meaning] : clear) {
        const auto is_same = [&, &own = meaning](const HeadingMeaning& kind) {
            return kind.column == own.column && kind.clarity == own.clarity;
        };
        if (std::ranges::none_of(kinds, is_same)) kinds.push_back(meaning);
    }
    std::vector<CsvHeading> meanings(headings.size());
    for (const auto& [position, meaning] : clear) {
        if (meaning.column == column::density && !has_size) continue;  // A point has no volume.
        if (std::ranges::any_of(kinds, [&own = meaning](const HeadingMeaning& kind) { return displaces(kind, own); }))
            continue;
        meanings[position] = {std::string(particle_columns[meaning.column].name), meaning.unit};
    }
    return meanings;
}

void refuse_unclear_headings(const CsvLayout& layout, const ParticleDefaults& defaults) {
    refuse_mixed_units(layout);
    const ParticleHeader header(layout.headings);
    for (std::size_t position = 0; position < layout.headings.size(); ++position) {
        if (layout.reads(position)) continue;
        const std::string& heading = layout.headings[position];
        if (const auto meaning = header.meaning_at(position)) {
            if (meaning->clarity == Clarity::unclear)
                refuse_if_needed(heading, quantity_of(meaning->column), layout, defaults);
            continue;
        }
        const std::string plain = plain_heading(heading).name;
        const std::size_t end = defaults.clumps.empty() ? column::orientation : particle_columns.size();
        for (std::size_t index = column::velocity; index < end; ++index) {
            if (!is_misspelling(plain, index, layout)) continue;
            layout.fail(
                fmt::format("unknown column {}; did you mean '{}'?", in_quotes(heading), particle_columns[index].name));
        }
    }
}

}  // namespace carom
