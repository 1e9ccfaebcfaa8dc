#include "carom/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include "carom/io/input_error.hpp"
#include "io/src/words.hpp"

namespace carom {
namespace {

/// The descriptor of this process that a path such as /dev/fd/1 stands for.
std::optional<int> descriptor_named(const std::filesystem::path& path) {
    if (path == "-") return STDOUT_FILENO;
    std::error_code absent;
    if (!std::filesystem::equivalent(path.parent_path(), "/dev/fd", absent)) return std::nullopt;
    return parse_integer(path.filename().native());
}

/// The end of a chain of symbolic links, which need not exist yet.
std::filesystem::path link_target(std::filesystem::path path) {
    constexpr int most_links = 40;
    for (int links = 0; links < most_links && !descriptor_named(path); ++links) {
        std::error_code not_a_link;
        const std::filesystem::path next = std::filesystem::read_symlink(path, not_a_link);
        if (not_a_link) break;
        path = path.parent_path() / next;
    }
    return path;
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
    const std::filesystem::path target = link_target(path_);
    struct stat old {};
    if (const auto open = descriptor_named(target)) {
        // Opening it anew would lose its position, and overwrite a log that the shell appends to.
        descriptor_ = fcntl(*open, F_DUPFD_CLOEXEC, 0);
    } else if (stat(target.c_str(), &old) != 0) {
        if (errno == ENOENT && target.has_filename()) open_draft(target);
    } else if (!S_ISREG(old.st_mode)) {
        descriptor_ = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
    } else if (access(target.c_str(), W_OK) == 0) {
        open_draft(target);
        if (descriptor_ >= 0) fchmod(descriptor_, old.st_mode & ACCESSPERMS);
    }
    if (descriptor_ < 0) fail(errno);
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) close(descriptor_);
    if (!draft_.empty()) unlink(draft_.c_str());
}

bool OutputFile::is_standard_output() const { return descriptor_named(link_target(path_)) == STDOUT_FILENO; }

void OutputFile::open_draft(const std::filesystem::path& target) {
    constexpr std::size_t longest_stem = 200;
    target_ = std::filesystem::absolute(target);
    const std::string stem = target_.filename().string().substr(0, longest_stem);
    int attempt = getpid();
    do {
        draft_ = target_.parent_path() / fmt::format("{}.{}.part", stem, attempt++);
        descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    } while (descriptor_ < 0 && errno == EEXIST);
}

void OutputFile::write(std::string_view bytes) {
    constexpr std::size_t capacity = std::size_t{1} << 16;
    if (buffer_.size() + bytes.size() > capacity) {
        send(buffer_);
        buffer_.clear();
    }
    if (bytes.size() > capacity) return send(bytes);
    buffer_ += bytes;
}

void OutputFile::commit() {
    send(buffer_);
    // A network file system may report a failed write only now.
    if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
    if (!draft_.empty() && rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
    draft_.clear();
}

void OutputFile::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t sent = ::write(descriptor_, bytes.data(), bytes.size());
        if (sent < 0 && errno != EINTR) fail(errno);
        if (sent > 0) bytes.remove_prefix(std::size_t(sent));
    }
}

void OutputFile::fail(int code) const {
    throw InputError({path_.string()}, "cannot be written: " + std::generic_category().message(code));
}

}  // namespace carom
