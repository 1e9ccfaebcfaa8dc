#include "carom/io/input_error.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "carom/io/letters.hpp"

namespace carom {

std::string to_string(const Place& place) {
    if (place.line == 0) return place.file;
    if (place.column == 0) return fmt::format("{}:{}", place.file, place.line);
    return fmt::format("{}:{}:{}", place.file, place.line, place.column);
}

InputError::InputError(Place place, std::string cause, std::span<const std::string_view> choices)
    : Error(place.file.empty() ? cause : fmt::format("{}: {}", to_string(place), cause)),
      place_(std::move(place)),
      cause_(std::move(cause)),
      choices_(choices.begin(), choices.end()) {}

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 80;
    std::string shown = "'";
    for (const char letter : utf8::replace_invalid(text.substr(0, longest))) {
        const auto code = static_cast<unsigned char>(letter);
        shown += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
    }
    return shown + (text.size() > longest ? "...'" : "'");
}

// The optimal string alignment distance, keeping three rows of its table.
std::size_t typing_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> before(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    const auto same = [&](std::size_t i, std::size_t j) { return lower(a[i - 1]) == lower(b[j - 1]); };
    for (std::size_t i = 1; i <= a.size(); ++i) {
        std::swap(before, last);
        std::swap(last, row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(i, j) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], before[j - 2] + 1);
        }
    }
    return row.back();
}

std::optional<std::string_view> nearest_name(std::string_view word, std::span<const std::string_view> names) {
    constexpr std::size_t longest_compared = 200;
    if (word.size() > longest_compared) return std::nullopt;

    std::optional<std::string_view> nearest;
    std::size_t to_beat = std::max<std::size_t>(1, (word.size() + 1) / 3) + 1;
    for (const std::string_view name : names) {
        if (std::max(name.size(), word.size()) - std::min(name.size(), word.size()) >= to_beat) continue;
        if (const std::size_t distance = typing_distance(word, name); distance < to_beat) {
            to_beat = distance;
            nearest = name;
        }
    }
    return nearest;
}

std::string suggestion(std::string_view word, std::span<const std::string_view> names) {
    constexpr std::size_t most_listed = 24;
    if (const auto name = nearest_name(word, names)) return fmt::format("; did you mean {}?", in_quotes(*name));
    if (names.empty() || names.size() > most_listed) return "";

    std::string list = names.size() == 1 ? "; expected " : "; expected one of ";
    for (std::size_t i = 0; i < names.size(); ++i) list += (i == 0 ? "" : ", ") + in_quotes(names[i]);
    return list;
}

}  // namespace carom
