#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "carom/io/input_error.hpp"

struct gzFile_s;

namespace carom {

/// Reads a file or a pipe from start to end through a small buffer, and decompresses it if it is gzipped.
/// Each view that it returns is valid until the next call that reads.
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

    /// Call this before reading lines. It skips a byte-order mark, and refuses a file that is plainly not text.
    /// A second call, before anything is taken, changes nothing.
    void begin_text();
    /// The byte that ends every line of this file: '\r' if that alone ends the first line, and otherwise '\n'.
    [[nodiscard]] char line_end() const { return line_end_; }
    /// The next line without its ending, or nothing at the end of the file.
    [[nodiscard]] std::optional<std::string_view> next_line();
    /// The number of the line last read, from 1.
    [[nodiscard]] std::uint64_t line() const { return line_; }

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// How many bytes there are to read in all. It is unknown for a pipe and for a gzipped file.
    [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }

    /// Call this after the last line, so that `fail` blames the whole file and not that line.
    void end_text() { line_ = 0; }
    /// Throws an `InputError` that blames the line last read, if any.
    [[noreturn]] void fail(std::string cause) const;

private:
    struct Close {
        void operator()(gzFile_s* stream) const;
    };

    void fill(std::size_t count);
    void check_stream() const;

    std::filesystem::path path_;
    std::unique_ptr<gzFile_s, Close> stream_;
    std::optional<std::uint64_t> size_;
    std::vector<char> buffer_;
    std::size_t begin_ = 0, end_ = 0;  ///< The part of the buffer that has yet to be taken.
    std::uint64_t line_ = 0;
    char line_end_ = '\n';
};

}  // namespace carom
