#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/input_file.hpp"

// Reads tables as people save them: with any usual separator, quotes, decimal commas, units, titles, comments and empty
// rows. A "column" here is one that the caller asks for, and a "position" is the place of a cell in the file's rows.
namespace carom {

/// A column that a reader wants. The file's other columns are ignored.
struct CsvColumn {
    std::string_view name;
    std::string_view
        unit{};  ///< The SI unit. Numbers in another that the header states, as in "x (mm)", are converted.
    bool required = false;
    bool is_text = false;
};

/// Converts a number to SI. Dividing by 1000 gives the nearest double, which multiplying by 0.001 often does not.
struct UnitScale {
    double times = 1, over = 1;

    bool operator==(const UnitScale&) const = default;
};

/// What one heading of a file says.
struct CsvHeading {
    std::string name{};  ///< The `CsvColumn::name` that it stands for, if any.
    std::string unit{};  ///< Empty if it states none.
};

/// Splits off the unit in brackets, and drops the case and the marks between words: "V_x (m/s)" gives "vx" and "m/s".
[[nodiscard]] CsvHeading plain_heading(std::string_view heading);

/// Says what each heading of a row means, for a table whose columns go by several names.
using HeadingReader = std::function<std::vector<CsvHeading>(std::span<const std::string> headings)>;

enum class CsvHeader : std::uint8_t {
    required,
    optional,  ///< A table that starts with a row of numbers has the columns that were asked for, in their order.
};

/// What the top of a file says about the rest.
struct CsvLayout {
    std::string file;
    std::span<const CsvColumn> columns;
    char separator = ',';  ///< A space stands for any run of blanks.
    char decimal_mark = '.';
    char line_end = '\n';
    std::vector<std::string> headings{};  ///< As the file spells them, by position.
    std::uint64_t header_line = 0;        ///< 0 if it has no header.
    // One of each for every column.
    std::vector<std::optional<std::size_t>> positions{};
    std::vector<UnitScale> scales{};

    [[nodiscard]] bool has(std::size_t column) const { return positions[column].has_value(); }
    [[nodiscard]] bool reads(std::size_t position) const { return std::ranges::count(positions, position) > 0; }
    /// Throws an `InputError` that blames the header.
    [[noreturn]] void fail(std::string cause) const { throw InputError({file, header_line}, std::move(cause)); }
};

/// The place of the quote that closes the one at `open`, or `npos`. Two quotes in a row stand for one.
[[nodiscard]] inline std::size_t closing_quote(std::string_view text, std::size_t open) {
    std::size_t close = text.find('"', open + 1);
    while (close != std::string_view::npos && text.substr(close + 1).starts_with('"'))
        close = text.find('"', close + 2);
    return close;
}

/// Steps through a block of whole rows. Threads may read different blocks at once.
class CsvRows {
public:
    CsvRows(const CsvLayout& layout, std::string_view text, std::uint64_t first_line)
        : layout_(&layout), rest_(text), next_line_(first_line) {}

    /// Moves to the next row that holds data. Returns false at the end of the block.
    [[nodiscard]] bool next();

    [[nodiscard]] std::uint64_t line() const { return line_; }
    /// By position, without their outer quotes. Quotes inside them are still doubled.
    [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
    /// Whether the file lacks this column, or the row leaves it empty.
    [[nodiscard]] bool blank(std::size_t column) const { return !layout_->has(column) || cell(column).empty(); }
    /// A finite number, in the column's SI unit.
    [[nodiscard]] double number(std::size_t column) const;
    [[nodiscard]] std::string text(std::size_t column) const;

    /// Throws "FILE:LINE: COLUMN is 'CELL', COMPLAINT".
    [[noreturn]] void fail(std::size_t column, std::string_view complaint) const;
    /// Throws "FILE:LINE: CAUSE".
    [[noreturn]] void fail(std::string cause) const;

private:
    friend class CsvFile;
    friend class CsvHeaderSearch;

    /// Splits the next row, whatever it holds. Returns false if a quote in it is never closed.
    bool split_row();
    [[nodiscard]] bool split_quoted_cell();
    [[nodiscard]] bool is_comment() const;
    void check_width() const;
    [[nodiscard]] double padded_number(std::size_t column) const;
    [[nodiscard]] std::string_view cell(std::size_t column) const { return cells_[*layout_->positions[column]]; }

    const CsvLayout* layout_;
    std::string_view rest_;
    std::uint64_t line_ = 0, next_line_;
    std::vector<std::string_view> cells_;
};

class CsvFile {
public:
    /// Finds the header. Without `read_headings`, a column is known only by its own name, as `plain_heading` gives it.
    /// `columns` must outlive the file.
    CsvFile(InputFile file, std::span<const CsvColumn> columns, const HeadingReader& read_headings = {},
            CsvHeader header = CsvHeader::required);
    CsvFile(const CsvFile&) = delete;
    CsvFile& operator=(const CsvFile&) = delete;

    [[nodiscard]] const CsvLayout& layout() const { return layout_; }

    /// The next rows, in at most `count` blocks that are valid until the next call. None at the end of the file.
    [[nodiscard]] std::vector<CsvRows> next_blocks(std::size_t count);

private:
    void find_decimal_mark();
    [[nodiscard]] std::size_t end_of_rows(std::string_view text, std::size_t least) const;

    InputFile file_;
    CsvLayout layout_;
    std::uint64_t next_line_;
};

}  // namespace carom
