#pragma once

#include <filesystem>
#include <system_error>

#include "carom/io/input_error.hpp"

// What the kinds of output share.
namespace carom {

[[nodiscard]] inline InputError unwritable(const std::filesystem::path& path, const std::error_code& error) {
    return {{path.string()}, "cannot be written: " + error.message()};
}

/// NAME.SUFFIX in the same folder. A name that would be too long for that is shortened, and stays unique by a hash.
[[nodiscard]] std::filesystem::path with_suffix(const std::filesystem::path& path, std::string_view suffix);

/// Renames a file to the first of NAME.older, NAME.older2 and so on that is free, and returns that path. If there is no
/// such file, it returns an empty path.
[[nodiscard]] std::filesystem::path set_aside(const std::filesystem::path& path);

}  // namespace carom
