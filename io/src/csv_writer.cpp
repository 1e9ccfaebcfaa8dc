#include "carom/io/csv_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <utility>

#include "carom/io/letters.hpp"

namespace carom {

constexpr std::size_t longest_number = 32;

char* CsvText::room_for(std::size_t count) {
    if (size_ + count >= bytes_.size()) bytes_.resize(2 * (size_ + count) + 1);
    return &bytes_[size_];
}

void CsvText::end_cell(char* end) {
    *end = ',';
    size_ = std::size_t(end + 1 - bytes_.data());
}

void CsvText::number(double value) { end_cell(fmt::format_to(room_for(longest_number), FMT_COMPILE("{}"), value)); }

void CsvText::vector(const Vec3d& value) {
    for (const double part : {value.x, value.y, value.z}) number(part);
}

void CsvText::whole(std::uint64_t value) {
    end_cell(fmt::format_to(room_for(longest_number), FMT_COMPILE("{}"), value));
}

void CsvText::text(std::string_view value) {
    // Spreadsheets in many countries split at semicolons too.
    const auto is_special = [](char letter) {
        return letter == ',' || letter == ';' || letter == '"' || letter == '\t' || is_line_end(letter);
    };
    const bool quoted = std::ranges::any_of(value, is_special) || trimmed(value).size() != value.size();
    char* end = room_for(2 * value.size() + 2);
    if (quoted) *end++ = '"';
    for (const char letter : value) {
        if (letter == '"') *end++ = '"';
        *end++ = letter;
    }
    if (quoted) *end++ = '"';
    end_cell(end);
}

CsvWriter::CsvWriter(OutputFile& file, std::span<const CsvColumn> columns, Workers workers)
    : file_(&file), workers_(std::move(workers)), pieces_(4 * std::size_t{workers_.count()}) {
    write(1, [&](std::size_t, CsvText& text) {
        for (const CsvColumn& column : columns) text.text(column.name);
    });
}

void CsvWriter::write(std::size_t count, const std::function<void(std::size_t, CsvText&)>& format) {
    constexpr std::size_t piece_rows = 512;
    const std::size_t round_rows = piece_rows * pieces_.size();
    for (std::size_t done = 0; done < count; done += round_rows) {
        const std::size_t rows = std::min(count - done, round_rows);
        workers_.for_ranges(rows, piece_rows, [&](std::size_t first, std::size_t end) {
            // Neighbouring pieces share a cache line, so each is moved to its thread's stack while it is filled.
            CsvText text = std::move(pieces_[first / piece_rows]);
            text.clear();
            for (std::size_t row = first; row < end; ++row) {
                format(done + row, text);
                text.end_row();
            }
            pieces_[first / piece_rows] = std::move(text);
        });
        for (std::size_t first = 0; first < rows; first += piece_rows) file_->write(pieces_[first / piece_rows].view());
    }
}

}  // namespace carom
