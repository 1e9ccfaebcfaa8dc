#include <fmt/core.h>

#include <algorithm>

#include "carom/io/csv_reader.hpp"
#include "io/src/csv_header.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

/// A block of rows is small enough to stay in a core's cache, and large enough to be worth handing to a thread.
constexpr std::size_t csv_block_bytes = std::size_t{1} << 17;

/// Whether the mark in a number such as 1,234 or 12.500 could be either a decimal or a thousands separator.
bool may_group_thousands(std::string_view number, std::size_t mark) {
    const std::size_t first = number.find_first_not_of("+-");
    return number.size() - mark == 4 && mark > first && mark - first <= 3 && number[first] != '0' &&
           std::ranges::all_of(number.substr(mark + 1), is_digit);
}

}  // namespace

CsvFile::CsvFile(InputFile file, std::span<const CsvColumn> columns, const HeadingReader& read_headings,
                 CsvHeader header)
    : file_(std::move(file)),
      layout_(read_csv_header(file_, columns, read_headings, header)),
      next_line_(file_.line() + 1) {
    file_.end_text();
    find_decimal_mark();
}

/// The first number that can be read in only one way sets the decimal mark for the whole file. A cell with the other
/// mark is then an error.
void CsvFile::find_decimal_mark() {
    bool saw_comma = false;
    for (CsvRows rows(layout_, file_.peek(csv_block_bytes), 0); !rows.rest_.empty() && rows.split_row();) {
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
    // Every number could be read both ways. A spreadsheet separates with semicolons where the comma is the decimal
    // mark.
    if (saw_comma && layout_.separator == ';') layout_.decimal_mark = ',';
}

/// Returns the place just past the first row that ends at or after `least`, or `npos` if the text has no such row.
/// A line end inside a quoted cell does not end its row.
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

std::vector<CsvRows> CsvFile::next_blocks(std::size_t count) {
    std::vector<CsvRows> blocks;
    for (std::size_t reach = count * csv_block_bytes + csv_block_bytes / 4;; reach *= 2) {
        std::string_view text = file_.peek(reach);
        const bool is_last = text.size() < reach;
        while (!text.empty() && blocks.size() < count) {
            const std::size_t end = end_of_rows(text, csv_block_bytes);
            if (end == std::string_view::npos && !is_last) break;
            const std::string_view block = file_.take(std::min(end, text.size()));
            blocks.emplace_back(layout_, block, next_line_);
            for (std::size_t at = 0; (at = block.find(layout_.line_end, at) + 1) != 0;) ++next_line_;
            text.remove_prefix(block.size());
        }
        if (!blocks.empty() || is_last) return blocks;
        if (reach > InputFile::longest_line) {
            throw InputError({layout_.file, next_line_},
                             fmt::format("a quote below is never closed, or a row is longer than the limit of {} MiB",
                                         InputFile::longest_line >> 20));
        }
    }
}

}  // namespace carom
