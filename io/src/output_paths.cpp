#include "io/src/output_paths.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace carom {

std::filesystem::path with_suffix(const std::filesystem::path& path, std::string_view suffix) {
    constexpr std::size_t longest_name = 200;
    std::string name = path.filename().string();
    if (name.size() > longest_name)
        name = fmt::format("{}{:016x}", name.substr(0, longest_name), XXH3_64bits(name.data(), name.size()));
    return path.parent_path() / fmt::format("{}.{}", name, suffix);
}

std::filesystem::path set_aside(const std::filesystem::path& path) {
    std::error_code error;
    const auto is_taken = [&](const std::filesystem::path& name) {
        return std::filesystem::exists(std::filesystem::symlink_status(name, error));
    };
    if (!is_taken(path) || std::filesystem::is_directory(path, error)) return {};
    std::filesystem::path older = with_suffix(path, "older");
    for (int number = 2; is_taken(older); ++number) older = with_suffix(path, fmt::format("older{}", number));
    std::filesystem::rename(path, older, error);
    if (error) throw unwritable(path, error);
    return older;
}

}  // namespace carom
