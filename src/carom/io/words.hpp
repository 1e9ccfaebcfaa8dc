#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "carom/io/letters.hpp"

// Numbers and words from text. Only io's own sources include this.
namespace carom {

/// Reads a number from the front of `text` and moves past it. It may be infinite or NaN.
[[nodiscard]] inline std::optional<double> take_number(std::string_view& text, char decimal_mark = '.') {
    const char *first = text.data(), *const last = first + text.size();
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') ++first;
    double value = 0;
    const auto [end, error] = fast_float::from_chars_advanced(
        first, last, value, fast_float::parse_options(fast_float::general, decimal_mark));
    if (error != std::errc{}) return std::nullopt;
    text = {end, last};
    return value;
}

/// The number that all of `text` spells.
[[nodiscard]] inline std::optional<double> parse_number(std::string_view text, char decimal_mark = '.') {
    const auto value = take_number(text, decimal_mark);
    return text.empty() ? value : std::nullopt;
}

[[nodiscard]] inline std::optional<std::int64_t> parse_integer(std::string_view text) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// The words of a line, between spaces or control characters.
class Words {
public:
    explicit Words(std::string_view line = {}) : rest_(line) {}

    [[nodiscard]] bool done() {
        while (!rest_.empty() && separates(rest_.front())) rest_.remove_prefix(1);
        return rest_.empty();
    }

    /// Empty when done.
    std::string_view next() {
        if (done()) return {};
        std::size_t size = 1;
        while (size < rest_.size() && !separates(rest_[size])) ++size;
        const std::string_view word = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return word;
    }

    /// Takes the next word if it is a number. Exporters that follow their locale write decimal commas.
    [[nodiscard]] std::optional<double> next_number() {
        if (done()) return std::nullopt;
        for (const char decimal_mark : {'.', ','}) {
            std::string_view after = rest_;
            const auto value = take_number(after, decimal_mark);
            if (value && (after.empty() || separates(after.front()))) {
                rest_ = after;
                return value;
            }
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] static bool separates(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

    std::string_view rest_;
};

}  // namespace carom
