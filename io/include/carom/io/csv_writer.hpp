#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "carom/io/csv_reader.hpp"
#include "carom/io/output_file.hpp"
#include "carom/math/vec3.hpp"
#include "carom/parallel/workers.hpp"

namespace carom {

/// Builds rows of CSV in memory. Each call adds one cell, or three for a vector.
class CsvText {
public:
    /// Writes the shortest form that reads back as the same number.
    void number(double value);
    void vector(const Vec3d& value);
    void whole(std::uint64_t value);
    /// Quotes the text if a reader would otherwise split or trim it.
    void text(std::string_view value);
    void end_row() { bytes_[size_ - 1] = '\n'; }

    [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }
    void clear() { size_ = 0; }

private:
    [[nodiscard]] char* room_for(std::size_t count);
    void end_cell(char* end);

    std::vector<char> bytes_;
    std::size_t size_ = 0;
};

/// Formats rows in parallel and writes them in order.
class CsvWriter {
public:
    /// Writes the header. The file must outlive the writer.
    CsvWriter(OutputFile& file, std::span<const CsvColumn> columns, Workers workers);

    /// Calls `format(row, text)` for each row below `count`, on any thread, to add that row's cells.
    void write(std::size_t count, const std::function<void(std::size_t, CsvText&)>& format);

private:
    OutputFile* file_;
    Workers workers_;
    std::vector<CsvText> pieces_;
};

}  // namespace carom
