#pragma once

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "carom/io/input_file.hpp"
#include "carom/io/letters.hpp"

// Splits lines of text into words and numbers.
namespace carom {

/// Reads a number from the front of `text` into `value`, and returns its length in bytes, or 0 if there is none.
/// The number may be infinite or NaN. Returning a `std::optional<double>` instead would double the time that it takes.
[[nodiscard]] inline std::size_t scan_number(std::string_view text, char decimal_mark, double& value) {
    // fast_float, like std::from_chars, accepts no plus sign.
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

    /// Takes the next word if it is a number with this decimal mark.
    [[nodiscard]] bool next_number(char decimal_mark, double& value) {
        if (done()) return false;
        const std::size_t size = scan_number(rest_, decimal_mark, value);
        if (size < rest_.size() && !separates(rest_[size])) return false;
        rest_.remove_prefix(size);
        return true;
    }

private:
    [[nodiscard]] static bool separates(char letter) { return static_cast<unsigned char>(letter) <= ' '; }

    std::string_view rest_;
};

/// Reads the numbers of one text file. Exporters that follow their locale write decimal commas, so the first number
/// that has a point or a comma sets the decimal mark for the whole file.
class NumberReader {
public:
    explicit NumberReader(const InputFile& file) : file_(&file) {}

    /// Takes the next word, which must be a number. It may be infinite or NaN.
    [[nodiscard]] double next(Words& words) {
        if (!mark_is_set_) set_mark(Words(words).next());
        double value = 0;
        if (!words.next_number(mark_, value)) refuse(words.next());
        return value;
    }

private:
    void set_mark(std::string_view word) {
        const auto* found = std::ranges::find_if(word, [](char letter) { return letter == '.' || letter == ','; });
        mark_is_set_ = found != word.end();
        if (mark_is_set_) mark_ = *found;
    }

    [[noreturn]] void refuse(std::string_view word) const {
        if (word.empty()) file_->fail("the line has too few numbers");
        if (!is_number(word, mark_ == '.' ? ',' : '.')) file_->fail(in_quotes(word) + " is not a number");
        file_->fail(in_quotes(word) + " does not have the decimal mark of the numbers before it, '" + mark_ + "'");
    }

    const InputFile* file_;
    char mark_ = '.';
    bool mark_is_set_ = false;
};

}  // namespace carom
