#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "carom/io/csv_reader.hpp"
#include "io/src/words.hpp"

namespace carom {

bool CsvRows::next() {
    while (!rest_.empty()) {
        if (!split_row()) fail("a quote is opened and never closed");
        if (std::ranges::all_of(cells_, &std::string_view::empty) || is_comment()) continue;
        if (cells_.size() != layout_->headings.size()) check_width();
        return true;
    }
    return false;
}

bool CsvRows::split_row() {
    const char separator = layout_->separator;
    const auto is_padding = [&](char letter) {
        return letter == ' ' || letter == '\r' || (letter == '\t' && separator != '\t');
    };
    const auto rest_of_line = [&] { return rest_.substr(0, rest_.find(layout_->line_end)); };

    line_ = next_line_++;
    cells_.clear();
    for (std::string_view line = rest_of_line();;) {
        while (!line.empty() && is_padding(line.front())) line.remove_prefix(1);
        const bool quoted = line.starts_with('"');
        if (quoted) {
            rest_.remove_prefix(std::size_t(line.data() - rest_.data()));
            if (!split_quoted_cell()) return false;
            const char* const line_end = line.data() + line.size();
            line = rest_.data() <= line_end ? std::string_view(rest_.data(), line_end) : rest_of_line();
        }

        const std::size_t end = separator == ' ' ? line.find_first_of(" \t") : line.find(separator);
        std::string_view text = line.substr(0, end);
        while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
        if (quoted && !text.empty()) cells_.back() = {cells_.back().data() - 1, text.data() + text.size()};
        if (!quoted && (separator != ' ' || !text.empty())) cells_.push_back(text);
        if (end == std::string_view::npos) {
            rest_.remove_prefix(std::min(std::size_t(line.data() - rest_.data()) + line.size() + 1, rest_.size()));
            return true;
        }
        line.remove_prefix(end + 1);
    }
}

bool CsvRows::split_quoted_cell() {
    const std::size_t close = closing_quote(rest_, 0);
    if (close == std::string_view::npos) return false;
    cells_.push_back(rest_.substr(1, close - 1));
    next_line_ += std::uint64_t(std::ranges::count(cells_.back(), layout_->line_end));
    rest_.remove_prefix(close + 1);
    return true;
}

/// A row that starts with '#' is a comment unless it has all its cells. Then it may be data that starts with a colour
/// such as #f00, or with a spreadsheet's #DIV/0!, which must be reported.
bool CsvRows::is_comment() const {
    if (!cells_[0].starts_with('#')) return false;
    const std::string_view after = cells_[0].substr(1);
    if (cells_.size() != layout_->headings.size() || after.empty() || is_blank(after[0])) return true;

    const auto& positions = layout_->positions;
    const auto column = std::size_t(std::ranges::find(positions, 0U) - positions.begin());
    if (column == positions.size() || !is_number(after, layout_->decimal_mark)) return false;
    if (layout_->columns[column].is_text) fail(column, "which may be data or a comment; start a comment with '# '");
    return true;
}

void CsvRows::check_width() const {
    const std::size_t width = layout_->headings.size();
    const bool lacks =
        std::ranges::any_of(layout_->positions, [&](auto position) { return position >= cells_.size(); });
    const bool spills = !std::all_of(cells_.begin() + std::ptrdiff_t(std::min(width, cells_.size())), cells_.end(),
                                     [](std::string_view text) { return text.empty(); });
    if (lacks || spills) {
        fail(fmt::format("the {} has {} cells, but this row has {}", layout_->header_line > 0 ? "header" : "first row",
                         width, cells_.size()));
    }
}

// Most of the time of loading a table is spent here. Inlining the parser lets the compiler drop its unused options.
[[gnu::flatten]] double CsvRows::number(std::size_t column) const {
    double value = 0;
    if (!parse_number(cell(column), layout_->decimal_mark, value) || !std::isfinite(value))
        value = padded_number(column);
    const UnitScale& scale = layout_->scales[column];
    return scale.times == scale.over ? value : value * scale.times / scale.over;
}

/// Only a quoted cell can still have blanks around its number. Any other cell that comes here is refused.
[[gnu::noinline]] double CsvRows::padded_number(std::size_t column) const {
    const std::string_view digits = trimmed(cell(column));
    if (double value = 0; parse_number(digits, layout_->decimal_mark, value)) {
        if (!std::isfinite(value)) fail(column, "but must be finite");
        return value;
    }
    if (digits.find_first_not_of("+-0123456789., ") == std::string_view::npos &&
        digits.find_first_of("., ") != std::string_view::npos) {
        fail(column, fmt::format("but this file's numbers must look like -1234{}5, with no thousands separator",
                                 layout_->decimal_mark));
    }
    fail(column, "which is not a number");
}

std::string CsvRows::text(std::size_t column) const {
    std::string text;
    std::string_view rest = cell(column);
    for (std::size_t at = 0; (at = rest.find("\"\"")) != std::string_view::npos; rest.remove_prefix(at + 2)) {
        text += rest.substr(0, at + 1);
    }
    text += rest;
    return text;
}

void CsvRows::fail(std::size_t column, std::string_view complaint) const {
    fail(fmt::format("{} is {}, {}", layout_->columns[column].name, blank(column) ? "empty" : in_quotes(cell(column)),
                     complaint));
}

void CsvRows::fail(std::string cause) const { throw InputError({layout_->file, line_}, std::move(cause)); }

}  // namespace carom
