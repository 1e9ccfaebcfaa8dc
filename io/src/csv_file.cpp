#include <fmt/format.h>

#include <algorithm>

#include "carom/io/csv_reader.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

/// Small enough to stay in a core's cache, and large enough to be worth handing to a thread.
constexpr std::size_t csv_run_bytes = std::size_t{1} << 17;

/// What a heading has in brackets.
std::string_view unit_in(std::string_view heading) {
    const std::size_t open = heading.find_first_of("([");
    if (open == std::string_view::npos) return {};
    return trimmed(heading.substr(open + 1, heading.find_last_of(")]") - open - 1));
}

/// Whether the mark in a number such as 1,234 or 12.500 could be either a decimal or a thousands separator.
bool may_group_thousands(std::string_view number, std::size_t mark) {
    const std::size_t first = number.find_first_not_of("+-");
    return number.size() - mark == 4 && mark > first && mark - first <= 3 && number[first] != '0' &&
           std::ranges::all_of(number.substr(mark + 1), is_digit);
}

}  // namespace

std::string plain_heading(std::string_view heading) {
    std::string plain = lowered(heading.substr(0, heading.find_first_of("([")));
    std::erase_if(plain,
                  [](char letter) { return is_blank(letter) || letter == '_' || letter == '-' || letter == '.'; });
    return plain;
}

CsvFile::CsvFile(const std::filesystem::path& path, std::span<const CsvColumn> columns)
    : file_(path), layout_{.file = path.string(), .columns = columns} {
    file_.begin_text();
    layout_.line_end = file_.line_end();
    find_header();
    file_.end_text();
    check_header();
    find_decimal_mark();
}

/// The header is the first line that names every required column, under any separator.
void CsvFile::find_header() {
    constexpr std::uint64_t most_title_lines = 1000;
    const auto required = std::size_t(std::ranges::count(layout_.columns, true, &CsvColumn::required));
    CsvLayout nearest = layout_;
    std::size_t most_found = 0;
    while (next_line_ <= most_title_lines) {
        const auto line = file_.next_line();
        if (!line) break;
        layout_.header_line = next_line_++;
        for (const char separator : {',', ';', '\t', '|', ' '}) {
            // NumPy and gnuplot write the header as a comment.
            const std::size_t found = try_header(line->substr(line->starts_with('#') ? 1 : 0), separator);
            if (found == required) return;
            if (found <= most_found) continue;
            most_found = found;
            nearest = layout_;
        }
    }

    const bool has_header = 2 * most_found >= required;
    std::vector<std::string_view> missing;
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
        const CsvColumn& wanted = layout_.columns[column];
        if (wanted.required && (!has_header || !nearest.has(column))) missing.push_back(wanted.name);
    }
    if (next_line_ == 1) file_.fail("is empty");
    throw InputError({layout_.file, has_header ? nearest.header_line : 1},
                     !has_header ? fmt::format("needs a header row that names {}", fmt::join(missing, ","))
                                 : fmt::format("the header lacks '{}'", fmt::join(missing, "', '")));
}

/// Returns how many of the required columns the line names.
std::size_t CsvFile::try_header(std::string_view line, char separator) {
    layout_.separator = separator;
    CsvRows row(layout_, line, 0);
    if (!row.split_row()) return 0;
    layout_.headings.assign(row.cells_.begin(), row.cells_.end());
    layout_.positions.assign(layout_.columns.size(), std::nullopt);

    std::size_t found = 0;
    for (std::size_t position = 0; position < layout_.headings.size(); ++position) {
        const auto column =
            std::ranges::find(layout_.columns, plain_heading(layout_.headings[position]), &CsvColumn::name);
        if (column == layout_.columns.end()) continue;
        auto& slot = layout_.positions[std::size_t(column - layout_.columns.begin())];
        if (column->required && !slot) ++found;
        slot = position;
    }
    return found;
}

void CsvFile::check_header() const {
    const Place place{layout_.file, layout_.header_line};
    for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
        if (!layout_.has(column)) continue;
        const CsvColumn& wanted = layout_.columns[column];
        if (std::ranges::count(layout_.headings, wanted.name, plain_heading) > 1) {
            throw InputError(place, fmt::format("the header has '{}' twice", wanted.name));
        }
        const std::string& heading = layout_.headings[*layout_.positions[column]];
        if (const auto unit = unit_in(heading); !unit.empty() && !wanted.unit.empty() && !spells(unit, wanted.unit)) {
            throw InputError(place, fmt::format("the column {} must be in {}", in_quotes(heading), wanted.unit));
        }
    }
}

/// The first number that can be read only one way decides for the file. A cell that disagrees is then an error.
void CsvFile::find_decimal_mark() {
    bool saw_comma = false;
    for (CsvRows rows(layout_, file_.peek(csv_run_bytes), 0); !rows.rest_.empty() && rows.split_row();) {
        for (std::size_t column = 0; column < layout_.columns.size(); ++column) {
            if (layout_.columns[column].is_text || !layout_.has(column)) continue;
            if (layout_.positions[column] >= rows.cells_.size()) continue;
            const std::string_view number = trimmed(rows.cell(column));
            const std::size_t mark = number.find_first_of(".,");
            if (mark == std::string_view::npos || !is_number(number, number[mark])) continue;
            saw_comma = saw_comma || number[mark] == ',';
            if (may_group_thousands(number, mark)) continue;
            layout_.decimal_mark = number[mark];
            return;
        }
    }
    // Spreadsheets turn to semicolons because the comma is their decimal mark.
    if (saw_comma && layout_.separator == ';') layout_.decimal_mark = ',';
}

/// Just past the first row that ends at or after `least`, or `npos`. A line end inside quotes ends no row.
std::size_t CsvFile::end_of_rows(std::string_view text, std::size_t least) const {
    const auto starts_cell = [&](std::size_t at) {
        for (; at > 0; --at) {
            const char before = text[at - 1];
            if (before == layout_.separator || before == layout_.line_end) return true;
            if (!is_blank(before) && before != '\r') return false;
            if (layout_.separator == ' ' && before == '\t') return true;
        }
        return true;
    };
    std::size_t end = text.find(layout_.line_end, least);
    for (std::size_t at = 0; end != std::string_view::npos; ++at) {
        at = text.substr(0, end).find('"', at);
        if (at == std::string_view::npos) return end + 1;
        if (starts_cell(at)) at = closing_quote(text, at);
        if (at == std::string_view::npos) break;
        if (at > end) end = text.find(layout_.line_end, at);
    }
    return std::string_view::npos;
}

std::vector<CsvRows> CsvFile::next_runs(std::size_t count) {
    std::vector<CsvRows> runs;
    for (std::size_t reach = count * csv_run_bytes + csv_run_bytes / 4;; reach *= 2) {
        std::string_view text = file_.peek(reach);
        const bool is_last = text.size() < reach;
        while (!text.empty() && runs.size() < count) {
            const std::size_t end = end_of_rows(text, csv_run_bytes);
            if (end == std::string_view::npos && !is_last) break;
            const std::string_view run = file_.take(std::min(end, text.size()));
            runs.emplace_back(layout_, run, next_line_);
            for (std::size_t at = 0; (at = run.find(layout_.line_end, at) + 1) != 0;) ++next_line_;
            text.remove_prefix(run.size());
        }
        if (!runs.empty() || is_last) return runs;
        if (reach > InputFile::longest_line) {
            throw InputError({layout_.file, next_line_},
                             fmt::format("a quote below is never closed, or a row is longer than the limit of {} MiB",
                                         InputFile::longest_line >> 20));
        }
    }
}

}  // namespace carom
