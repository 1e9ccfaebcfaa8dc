#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace carom {

/// A file that takes its place only when whole. Until `commit`, an older file of that name stays as it was.
///
/// A symbolic link is followed and kept. Pipes, devices and open descriptors (/dev/null, /dev/stdout) are written
/// directly, and "-" means standard output. Every failure throws an `Error` that names the file.
class OutputFile {
public:
    /// Fails now, and not after a long run, if the file cannot be written.
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    /// Discards what was not committed.
    ~OutputFile();

    void write(std::string_view bytes);
    /// Nothing may be written after this.
    void commit();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// If so, a summary must go elsewhere.
    [[nodiscard]] bool is_standard_output() const;

private:
    void open_draft(const std::filesystem::path& target);
    void send(std::string_view bytes) const;
    [[noreturn]] void fail(int code) const;

    std::filesystem::path path_;
    std::filesystem::path target_;  ///< What `commit` replaces; empty when writing directly.
    std::filesystem::path draft_;
    int descriptor_ = -1;
    std::string buffer_;
};

}  // namespace carom
