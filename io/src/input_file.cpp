#include "carom/io/input_file.hpp"

#include <fmt/core.h>
#include <utf8.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace carom {

void InputFile::Close::operator()(gzFile_s* stream) const { gzclose(stream); }

// zlib passes a file that is not gzipped through unchanged.
InputFile::InputFile(const std::filesystem::path& path) : path_(path), buffer_(std::size_t{1} << 16) {
    stream_.reset(gzopen(path.string().c_str(), "rbe"));
    if (!stream_) fail("cannot be read: " + std::generic_category().message(errno));
    const bool is_plain = gzdirect(stream_.get()) != 0;
    check_stream();
    std::error_code not_regular;
    if (const auto bytes = std::filesystem::file_size(path, not_regular); is_plain && !not_regular) size_ = bytes;
}

void InputFile::check_stream() const {
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status == Z_OK) return;
    throw InputError({path_.string()}, status == Z_ERRNO ? "cannot be read: " + std::generic_category().message(errno)
                                                         : "is a gzip file that is cut short or damaged");
}

void InputFile::fill(std::size_t count) {
    if (gzeof(stream_.get()) != 0) return;
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= begin_;
    begin_ = 0;
    // The buffer grows only when it is full, so a huge count in a damaged file cannot exhaust the memory.
    while (end_ < count && gzeof(stream_.get()) == 0) {
        if (end_ == buffer_.size()) buffer_.resize(2 * end_);
        end_ += gzfread(buffer_.data() + end_, 1, buffer_.size() - end_, stream_.get());
        check_stream();
    }
}

void InputFile::begin_text() {
    if (utf8::starts_with_bom(peek(sizeof utf8::bom))) take(sizeof utf8::bom);

    const std::string_view start = peek(std::size_t{1} << 15);
    const std::size_t first_end = start.find_first_of("\r\n");
    if (start.substr(0, first_end).find('\0') != std::string_view::npos) fail("is not plain text; save it as UTF-8");
    const std::size_t after_returns = start.find_first_not_of('\r', first_end);
    if (after_returns != std::string_view::npos && start[after_returns] != '\n') line_end_ = '\r';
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
