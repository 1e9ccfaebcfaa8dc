#include "io/src/csv_header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/src/units.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

constexpr std::array csv_separators{',', ';', '\t', '|', ' '};
constexpr std::uint64_t most_title_lines = 1000;
constexpr std::size_t header_lookahead_bytes = std::size_t{1} << 16;

bool starts_with_bracket(std::string_view text) { return text.starts_with('(') || text.starts_with('['); }

std::vector<CsvHeading> plain_headings(std::span<const std::string> headings) {
    std::vector<CsvHeading> meanings(headings.size());
    std::ranges::transform(headings, meanings.begin(), plain_heading);
    return meanings;
}

}  // namespace

CsvHeading plain_heading(std::string_view heading) {
    const std::size_t open = heading.find_first_of("([");
    CsvHeading plain{lowered(heading.substr(0, open))};
    std::erase_if(plain.name,
                  [](char letter) { return is_blank(letter) || letter == '_' || letter == '-' || letter == '.'; });
    if (open != std::string_view::npos)
        plain.unit = trimmed(heading.substr(open + 1, heading.find_last_of(")]") - open - 1));
    return plain;
}

/// The header is the first line that names every required column, under any separator. Titles may come before it.
class CsvHeaderSearch {
public:
    CsvHeaderSearch(InputFile& file, std::span<const CsvColumn> columns, const HeadingReader& read_headings)
        : file_(&file),
          read_headings_(read_headings ? read_headings : plain_headings),
          required_(std::size_t(std::ranges::count(columns, true, &CsvColumn::required))),
          empty_{.file = file.path().string(), .columns = columns, .line_end = file.line_end()} {}

    [[nodiscard]] CsvLayout read(CsvHeader presence) {
        Candidate header = presence == CsvHeader::optional ? find_optional_header() : find_header();
        read_row_of_units(header);
        const CsvLayout& layout = header.layout;
        for (std::size_t column = 0; column < layout.columns.size(); ++column) {
            if (!layout.has(column)) continue;
            refuse_duplicates(header, column);
            header.layout.scales[column] = scale_of(header, column);
        }
        return layout;
    }

private:
    /// One line, taken as the header.
    struct Candidate {
        CsvLayout layout;
        std::vector<CsvHeading> meanings{};  ///< By position.
        std::size_t found = 0;               ///< How many of the required columns it names.
    };

    /// The cells of one line, or none if a quote in it is never closed.
    [[nodiscard]] static std::vector<std::string> cells_of(std::string_view line, const CsvLayout& layout) {
        // NumPy and gnuplot write the header as a comment.
        CsvRows row(layout, line.substr(line.starts_with('#') ? 1 : 0), 0);
        if (!row.split_row()) return {};
        return {row.cells_.begin(), row.cells_.end()};
    }

    [[nodiscard]] Candidate candidate(std::string_view line, char separator, const HeadingReader& read_headings) const {
        Candidate header{empty_};
        CsvLayout& layout = header.layout;
        layout.separator = separator;
        layout.header_line = file_->line();
        for (std::string& cell : cells_of(line, layout)) {
            // Where blanks separate the cells, "x (mm)" is split in two.
            if (separator == ' ' && starts_with_bracket(cell) && !layout.headings.empty()) {
                layout.headings.back().append(" ").append(cell);
            } else {
                layout.headings.push_back(std::move(cell));
            }
        }
        header.meanings = read_headings(layout.headings);
        layout.scales.resize(layout.columns.size());
        for (const CsvColumn& column : layout.columns) {
            const auto match = std::ranges::find(header.meanings, column.name, &CsvHeading::name);
            layout.positions.emplace_back();
            if (match == header.meanings.end()) continue;
            layout.positions.back() = std::size_t(match - header.meanings.begin());
            if (column.required) ++header.found;
        }
        return header;
    }

    /// Tries each separator, and keeps the first that shows the most required columns.
    [[nodiscard]] Candidate best_candidate(std::string_view line, const HeadingReader& read_headings) const {
        Candidate best{empty_};
        for (const char separator : csv_separators) {
            if (best.found == required_) break;
            if (Candidate next = candidate(line, separator, read_headings); next.found > best.found)
                best = std::move(next);
        }
        return best;
    }

    [[nodiscard]] bool is_plain_header(std::string_view line) const {
        return best_candidate(line, plain_headings).found == required_;
    }

    /// A title such as "Particle position x, y, z" can pass for a header that uses other names for the columns. It is
    /// a title if a header with their own names follows before any row of numbers.
    [[nodiscard]] bool is_title(const CsvLayout& layout) {
        std::string_view rest = file_->peek(header_lookahead_bytes);
        for (std::uint64_t count = 0; count < most_title_lines && !rest.empty(); ++count) {
            const std::string_view line = rest.substr(0, rest.find(layout.line_end));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            const auto numbers = std::ranges::count_if(cells_of(line, layout), [](const std::string& cell) {
                return is_number(cell, '.') || is_number(cell, ',');
            });
            if (std::size_t(numbers) >= required_) break;
            if (is_plain_header(line)) return true;
        }
        return false;
    }

    [[nodiscard]] Candidate find_header() {
        Candidate nearest{empty_};
        while (file_->line() < most_title_lines) {
            const auto line = file_->next_line();
            if (!line) break;
            Candidate header = best_candidate(*line, read_headings_);
            if (header.found == required_) {
                if (is_plain_header(*line) || !is_title(header.layout)) return header;
            } else if (header.found > nearest.found) {
                nearest = std::move(header);
            }
        }
        refuse_missing_columns(nearest);
    }

    [[nodiscard]] std::string_view line_ahead() const {
        const std::string_view ahead = file_->peek(header_lookahead_bytes);
        return ahead.substr(0, ahead.find(empty_.line_end));
    }

    /// The separator that splits a line into several numbers, and the count of its cells. In a row of the right width,
    /// one cell may be faulty.
    [[nodiscard]] std::optional<std::pair<char, std::size_t>> as_row_of_numbers(std::string_view line) const {
        const auto is_numeric = [](const std::string& cell) { return is_number(cell, '.') || is_number(cell, ','); };
        for (CsvLayout layout = empty_; const char separator : csv_separators) {
            layout.separator = separator;
            std::vector<std::string> cells = cells_of(line, layout);
            while (!cells.empty() && cells.back().empty()) cells.pop_back();
            const auto others = std::ssize(cells) - std::ranges::count_if(cells, is_numeric);
            if (cells.size() > 1 && others <= (cells.size() == required_ ? 1 : 0))
                return std::pair(separator, cells.size());
        }
        return std::nullopt;
    }

    /// Reads past comments and empty rows. Returns the last comment that names most of the required columns.
    [[nodiscard]] std::optional<Candidate> skip_comments() {
        std::optional<Candidate> header;
        while (!file_->peek(1).empty()) {
            const std::string line(trimmed(line_ahead()));
            if (!line.starts_with('#') && line.find_first_not_of(",;|\t\r ") != std::string::npos) return header;
            // A row that starts with a spreadsheet's #DIV/0! is no comment.
            const auto row = line.size() > 1 && !is_blank(line[1]) ? as_row_of_numbers(line) : std::nullopt;
            if (row && row->second == required_) return header;
            std::ignore = file_->next_line();
            if (Candidate comment = best_candidate(line, read_headings_); 2 * comment.found > required_)
                header = std::move(comment);
        }
        file_->end_text();
        file_->fail("has no rows");
    }

    /// Above a row of numbers, a comment is the header only if it has a heading for each of them.
    [[nodiscard]] Candidate find_optional_header() {
        std::optional<Candidate> header = skip_comments();
        const auto row = as_row_of_numbers(line_ahead());
        if (!row) return find_header();
        const auto [separator, width] = *row;
        if (header && header->layout.headings.size() == width) {
            if (header->found < required_) refuse_missing_columns(*header);
        } else {
            std::vector<std::string_view> names(empty_.columns.size());
            std::ranges::transform(empty_.columns, names.begin(), &CsvColumn::name);
            const std::string line = fmt::to_string(fmt::join(names, ","));
            if (width != names.size()) {
                throw InputError(
                    {empty_.file, file_->line() + 1},
                    fmt::format("this row has {} numbers; without a header, each row must be {}", width, line));
            }
            header = candidate(line, ',', plain_headings);
            header->layout.header_line = 0;
        }
        // Such files are often typed by hand, with tabs in some rows and spaces in others.
        header->layout.separator = separator == '\t' ? ' ' : separator;
        return *header;
    }

    [[noreturn]] void refuse_missing_columns(const Candidate& nearest) const {
        if (file_->line() == 0) file_->fail("is empty");
        const bool has_header = 2 * nearest.found >= required_;
        std::vector<std::string_view> missing;
        for (std::size_t column = 0; column < empty_.columns.size(); ++column) {
            const CsvColumn& wanted = empty_.columns[column];
            if (wanted.required && (!has_header || !nearest.layout.has(column))) missing.push_back(wanted.name);
        }
        if (has_header) nearest.layout.fail(fmt::format("the header lacks '{}'", fmt::join(missing, "', '")));
        throw InputError({empty_.file, 1}, fmt::format("needs a header row that names {}", fmt::join(missing, ",")));
    }

    /// Spreadsheets and instruments may give the units in a row of their own, right below the names. That row has a
    /// known unit or a dash for each required column that takes a unit, and at least one known unit.
    void read_row_of_units(Candidate& header) {
        const CsvLayout& layout = header.layout;
        std::vector<std::string> units = cells_of(line_ahead(), layout);
        units.resize(header.meanings.size());
        for (std::string& unit : units) unit = starts_with_bracket(unit) ? plain_heading(unit).unit : unit;

        bool has_unit = false;
        for (std::size_t column = 0; column < layout.columns.size(); ++column) {
            const CsvColumn& wanted = layout.columns[column];
            if (!layout.has(column) || wanted.unit.empty()) continue;
            const std::string& unit = units[layout.positions[column].value_or(0)];
            const bool is_known = scale_to(wanted.unit, unit).has_value();
            if (wanted.required && !is_known && unit != "-") return;
            has_unit = has_unit || is_known;
        }
        if (!has_unit) return;
        for (std::size_t position = 0; position < units.size(); ++position) {
            std::string& unit = header.meanings[position].unit;
            if (unit.empty() && units[position] != "-") unit = units[position];
        }
        std::ignore = file_->next_line();
    }

    static void refuse_duplicates(const Candidate& header, std::size_t column) {
        const CsvLayout& layout = header.layout;
        const std::size_t first = layout.positions[column].value_or(0);
        for (std::size_t other = first + 1; other < header.meanings.size(); ++other) {
            if (header.meanings[other].name != layout.columns[column].name) continue;
            layout.fail(fmt::format("the header has '{}' twice, as {} and as {}", layout.columns[column].name,
                                    in_quotes(layout.headings[first]), in_quotes(layout.headings[other])));
        }
    }

    [[nodiscard]] static UnitScale scale_of(const Candidate& header, std::size_t column) {
        const std::size_t position = header.layout.positions[column].value_or(0);
        const std::string_view si_unit = header.layout.columns[column].unit, unit = header.meanings[position].unit;
        if (si_unit.empty() || unit.empty()) return {};
        if (const auto scale = scale_to(si_unit, unit)) return *scale;
        header.layout.fail(fmt::format("the column {} is in {}, but must be in one of {}",
                                       in_quotes(header.layout.headings[position]), in_quotes(unit),
                                       units_like(si_unit)));
    }

    InputFile* file_;
    HeadingReader read_headings_;
    std::size_t required_;
    CsvLayout empty_;  ///< What is known before the header is found.
};

CsvLayout read_csv_header(InputFile& file, std::span<const CsvColumn> columns, const HeadingReader& read_headings,
                          CsvHeader header) {
    file.begin_text();
    return CsvHeaderSearch(file, columns, read_headings).read(header);
}

}  // namespace carom
