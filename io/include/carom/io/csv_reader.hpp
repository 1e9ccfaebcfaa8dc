#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/input_file.hpp"

// Tables as people save them: any usual separator, quotes, decimal commas, titles, comments and empty rows.
namespace carom {

/// A column that a reader wants. Others are passed over.
struct CsvColumn {
    std::string_view name;
    std::string_view unit{};  ///< A header may state this one, as in "vx (m/s)", and no other.
    bool required = false;
    bool is_text = false;
};

/// What the top of a file says about the rest.
struct CsvLayout {
    std::string file;
    std::span<const CsvColumn> columns;
    char separator = ',';  ///< A space stands for any run of blanks.
    char decimal_mark = '.';
    char line_end = '\n';
    std::vector<std::string> headings{};
    std::uint64_t header_line = 0;
    std::vector<std::optional<std::size_t>> positions{};  ///< Of each of `columns` among the headings.

    [[nodiscard]] bool has(std::size_t column) const { return positions[column].has_value(); }
};

/// A heading without its case, its unit, or the marks between its words: "V_x (m/s)" gives "vx".
[[nodiscard]] std::string plain_heading(std::string_view heading);

/// Where the quoted cell that starts at `open` ends, or `npos`. Two quotes in a row stand for one.
[[nodiscard]] inline std::size_t closing_quote(std::string_view text, std::size_t open) {
    std::size_t close = text.find('"', open + 1);
    while (close != std::string_view::npos && text.substr(close + 1).starts_with('"'))
        close = text.find('"', close + 2);
    return close;
}

/// A run of whole rows. Threads may read different runs at once. Columns are indices into `CsvLayout::columns`.
class CsvRows {
public:
    CsvRows(const CsvLayout& layout, std::string_view text, std::uint64_t first_line)
        : layout_(&layout), rest_(text), next_line_(first_line) {}

    /// Moves to the next row that holds data.
    [[nodiscard]] bool next();

    [[nodiscard]] std::uint64_t line() const { return line_; }
    /// Whether the file lacks this column, or the row leaves it empty.
    [[nodiscard]] bool blank(std::size_t column) const { return !layout_->has(column) || cell(column).empty(); }
    /// A finite number.
    [[nodiscard]] double number(std::size_t column) const;
    [[nodiscard]] std::string text(std::size_t column) const;

    /// Throws "FILE:LINE: COLUMN is 'CELL', COMPLAINT".
    [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;

private:
    friend class CsvFile;

    /// Splits one row, whatever it holds. Returns false if a quote in it is never closed.
    bool split_row();
    [[nodiscard]] bool split_quoted_cell();
    [[nodiscard]] bool is_comment() const;
    void check_width() const;
    [[noreturn]] void refuse_number(std::size_t column) const;
    [[nodiscard]] std::string_view cell(std::size_t column) const { return cells_[*layout_->positions[column]]; }
    [[noreturn]] void fail(std::string cause) const;

    const CsvLayout* layout_;
    std::string_view rest_;
    std::uint64_t line_ = 0, next_line_;
    std::vector<std::string_view> cells_;  ///< Without their outer quotes; inner ones are still doubled.
};

class CsvFile {
public:
    /// Finds the header. `columns` must outlive the file.
    CsvFile(const std::filesystem::path& path, std::span<const CsvColumn> columns);
    CsvFile(const CsvFile&) = delete;
    CsvFile& operator=(const CsvFile&) = delete;

    [[nodiscard]] const CsvLayout& layout() const { return layout_; }

    /// The next rows, in about `count` runs that last until the next call. None at the end of the file.
    [[nodiscard]] std::vector<CsvRows> next_runs(std::size_t count);

private:
    void find_header();
    [[nodiscard]] std::size_t try_header(std::string_view line, char separator);
    void check_header() const;
    void find_decimal_mark();
    [[nodiscard]] std::size_t end_of_rows(std::string_view text, std::size_t least) const;

    InputFile file_;
    CsvLayout layout_;
    std::uint64_t next_line_ = 1;
};

}  // namespace carom
