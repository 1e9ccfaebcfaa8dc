#pragma once

#include <algorithm>
#include <string>
#include <string_view>

// Tests and conversions for the ASCII letters of keywords. Those of <cctype> depend on the locale of the program that
// links carom, and in a Turkish one the lower case of "I" is not "i". Other bytes are left as they are.
namespace carom {

[[nodiscard]] constexpr char lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
}

[[nodiscard]] inline std::string lowered(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), lower);
    return result;
}

/// Whether `word` equals `keyword` if case is ignored. `keyword` must be in lower case.
[[nodiscard]] constexpr bool spells(std::string_view word, std::string_view keyword) {
    return std::ranges::equal(word, keyword, {}, lower);
}

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
[[nodiscard]] constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
[[nodiscard]] constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

}  // namespace carom
