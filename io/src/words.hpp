#pragma once

#include <fast_float/fast_float.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "carom/io/letters.hpp"

// Numbers and words from text. Only io's own sources include this.
namespace carom {

/// Reads a number from the front of `text`, and returns how many letters it has, or 0. It may be infinite or NaN.
/// Passing an optional from call to call instead stalls the processor for as long as the parsing takes.
[[nodiscard]] inline std::size_t scan_number(std::string_view text, char decimal_mark, double& value) {
    const bool has_plus = text.size() > 1 && text[0] == '+' && text[1] != '-';
    const auto [end, error] =
        fast_float::from_chars_advanced(text.data() + (has_plus ? 1 : 0), text.data() + text.size(), value,
                                        fast_float::parse_options(fast_float::general, decimal_mark));
    return error == std::errc{} ? std::size_t(end - text.data()) : 0;
}

/// Whether all of `text` spells a number.
[[nodiscard]] inline bool parse_number(std::string_view text, char decimal_mark, double& value) {
    return !text.empty() && scan_number(text, decimal_mark, value) == text.size();
}

[[nodiscard]] inline bool is_number(std::string_view text, char decimal_mark) {
    double value = 0;
    return parse_number(text, decimal_mark, value);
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

    /// All that is left of the line.
    [[nodiscard]] std::string_view rest() const { return trimmed(rest_); }

    /// Takes the next word if it is a number. Exporters that follow their locale write decimal commas.
    [[nodiscard]] bool next_number(double& value) {
        if (done()) return false;
        const auto take = [&](char decimal_mark) {
            const std::size_t size = scan_number(rest_, decimal_mark, value);
            if (size < rest_.size() && !separates(rest_[size])) return false;
            rest_.remove_prefix(size);
            return true;
        };
        return take('.') || take(',');
    }

private:
    [[nodiscard]] static bool separates(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

    std::string_view rest_;
};

}  // namespace carom
