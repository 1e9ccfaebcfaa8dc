#include "carom/io/input_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace carom {

InputFile::InputFile(const std::filesystem::path& path) : path_(path), buffer_(std::size_t{1} << 16) {
    stream_.reset(std::fopen(path.c_str(), "rbe"));
    if (!stream_) fail("cannot be read: " + std::generic_category().message(errno));
    std::error_code not_regular;
    if (const auto bytes = std::filesystem::file_size(path, not_regular); !not_regular) size_ = bytes;
}

void InputFile::fill(std::size_t count) {
    if (std::feof(stream_.get())) return;
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
    // Growing only once full means that a count which a damaged file claims cannot exhaust the memory.
    while (end_ < count && !std::feof(stream_.get())) {
        if (end_ == buffer_.size()) buffer_.resize(2 * end_);
        end_ += std::fread(buffer_.data() + end_, 1, buffer_.size() - end_, stream_.get());
        if (std::ferror(stream_.get())) fail("cannot be read: " + std::generic_category().message(errno));
    }
}

void InputFile::begin_text() {
    if (peek(3) == "\xef\xbb\xbf") take(3);
    if (peek(2) == "\xff\xfe" || peek(2) == "\xfe\xff") fail("is UTF-16 text; save it as UTF-8");

    const std::string_view start = peek(std::size_t{1} << 15);
    const std::size_t first = start.find_first_of("\r\n");
    const std::size_t after = start.find_first_not_of('\r', first);
    if (after != std::string_view::npos && start[after] != '\n') line_end_ = '\r';
}

std::optional<std::string_view> InputFile::next_line() {
    ++line_;
    for (std::size_t reach = 256; reach <= longest_line; reach *= 4) {
        const std::string_view ahead = peek(reach);
        if (ahead.empty()) {
            --line_;
            return std::nullopt;
        }
        const std::size_t end = ahead.find(line_end_);
        if (end == std::string_view::npos && ahead.size() == reach) continue;

        std::string_view text = ahead.substr(0, end);
        begin_ += std::min(text.size() + 1, ahead.size());
        while (text.ends_with('\r')) text.remove_suffix(1);
        return text;
    }
    fail(fmt::format("the line is longer than the limit of {} MiB", longest_line >> 20));
}

void InputFile::fail(std::string cause) const { throw InputError({path_.string(), line_}, std::move(cause)); }

}  // namespace carom
