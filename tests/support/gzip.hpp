#pragma once

#include <zlib.h>

#include "support/scratch.hpp"

namespace carom {

/// The bytes of a gzip file that holds `text`.
inline std::string gzipped(std::string_view text) {
    const Scratch scratch;
    gzFile file = gzopen((scratch / "packed").c_str(), "wb");
    gzfwrite(text.data(), 1, text.size(), file);
    gzclose(file);
    return contents_of(scratch / "packed");
}

}  // namespace carom
