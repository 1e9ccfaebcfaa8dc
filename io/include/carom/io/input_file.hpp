#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/input_error.hpp"

namespace carom {

/// Reads a file or a pipe from start to end through a small window. A view lasts until the next read.
class InputFile {
public:
    /// No line of text, and no row of a table, may be longer.
    static constexpr std::size_t longest_line = std::size_t{64} << 20;

    explicit InputFile(const std::filesystem::path& path);

    /// The next `count` bytes, or all that are left if those are fewer.
    [[nodiscard]] std::string_view peek(std::size_t count) {
        if (end_ - begin_ < count) fill(count);
        return {buffer_.data() + begin_, std::min(count, end_ - begin_)};
    }
    /// As `peek`, and moves past them.
    std::string_view take(std::size_t count) {
        const std::string_view bytes = peek(count);
        begin_ += bytes.size();
        return bytes;
    }

    /// Call it before reading lines. It skips a byte-order mark and finds out how lines end.
    void begin_text();
    /// The byte that ends a line: '\r' in files from old Macs, else '\n'.
    [[nodiscard]] char line_end() const { return line_end_; }
    /// Without its ending. Nothing at the end of the file.
    [[nodiscard]] std::optional<std::string_view> next_line();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Unknown for a pipe.
    [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }

    /// Makes `fail` blame the whole file, when the lines are over.
    void end_text() { line_ = 0; }
    /// Throws an `InputError` that blames the line last read, if any.
    [[noreturn]] void fail(std::string cause) const;

private:
    struct Close {
        void operator()(std::FILE* stream) const { std::fclose(stream); }
    };

    void fill(std::size_t count);

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Close> stream_;
    std::optional<std::uint64_t> size_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0, end_ = 0;
    std::uint64_t line_ = 0;
    char line_end_ = '\n';
};

}  // namespace carom
