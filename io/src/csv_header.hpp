#pragma once

#include "carom/io/csv_reader.hpp"

namespace carom {

/// Reads a file up to the end of its header, and returns all of its layout but the decimal mark. Throws `InputError`.
[[nodiscard]] CsvLayout read_csv_header(InputFile& file, std::span<const CsvColumn> columns,
                                        const HeadingReader& read_headings, CsvHeader header);

}  // namespace carom
