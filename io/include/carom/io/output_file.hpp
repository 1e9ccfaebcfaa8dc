#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace carom {

class OutputGroup;

/// A file that takes its place only when whole. Until then it is written to the draft NAME.carom.part, and an older
/// file of that name stays as it was. A lock keeps any other `OutputFile`, in any process, from claiming the same path.
///
/// Missing folders are made. A symbolic link is followed and kept. Pipes, devices and open descriptors (/dev/null,
/// /dev/stdout) are written directly, and "-" means standard output. Every failure throws an `Error` that names the
/// file.
class OutputFile {
public:
    /// Fails now, and not after a long run, if the file cannot be written.
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    /// Discards what was not committed.
    ~OutputFile();

    void write(std::string_view bytes);
    /// Hands all that was written to the system, where it outlives this process.
    void flush();
    /// Nothing may be written after this. `OutputGroup` commits several files together.
    void commit();

    /// Puts the file in its place at once, for a format that can be read as it grows. Until the commit, an older file
    /// waits as NAME.older. If there is no commit, that gets its place back, and the new file becomes NAME.failed.
    void show_while_writing();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Where another program may write the contents, in place of `write`.
    [[nodiscard]] const std::filesystem::path& draft_path() const { return draft_.empty() ? path_ : draft_; }
    /// If so, a summary must go elsewhere.
    [[nodiscard]] bool is_standard_output() const;

private:
    friend class OutputGroup;

    /// Owns a file descriptor.
    struct Descriptor {
        Descriptor() = default;
        Descriptor(const Descriptor&) = delete;
        Descriptor& operator=(const Descriptor&) = delete;
        ~Descriptor() { reset(); }

        void reset(int opened = -1);

        int number = -1;
    };

    void open_draft(const std::filesystem::path& target);
    void send(std::string_view bytes) const;
    void close();
    void after_commit();
    [[noreturn]] void fail(int code) const;

    std::filesystem::path path_;
    std::filesystem::path target_;  ///< What a commit replaces; empty when writing directly.
    std::filesystem::path draft_, older_;
    Descriptor file_;
    Descriptor lock_;  ///< A copy of `file_`, which keeps the lock from the closing of the file until its commit.
    std::string buffer_;
};

}  // namespace carom
