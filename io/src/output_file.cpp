#include "carom/io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <system_error>
#include <utility>

#include "carom/io/output_group.hpp"
#include "io/src/output_paths.hpp"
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

/// A lock on a whole file. Unlike `flock`, an open file description lock does not meet those that a user's script
/// holds.
struct flock whole_file(short type) {
    struct flock lock {};
    lock.l_type = type;
    return lock;
}

/// False only if another holds the lock. A file system that has no locks must still be usable.
bool take_lock(int descriptor) {
    struct flock lock = whole_file(F_WRLCK);
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool is_locked(const std::filesystem::path& file) {
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    struct flock lock = whole_file(F_RDLCK);
    const bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

bool still_has_name(int descriptor, const std::filesystem::path& name) {
    struct stat opened {};
    struct stat named {};
    return fstat(descriptor, &opened) == 0 && lstat(name.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

InputError already_claimed(const std::filesystem::path& path) {
    return {{path.string()}, "another run is writing this file; wait for it to end, or choose another name"};
}

}  // namespace

void OutputFile::Descriptor::reset(int opened) {
    if (number >= 0) ::close(number);
    number = opened;
}

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
    const std::filesystem::path target = link_target(path_);
    struct stat old {};
    if (const auto open = descriptor_named(target)) {
        // Opening it anew would lose its position, and overwrite a log that the shell appends to.
        file_.reset(fcntl(*open, F_DUPFD_CLOEXEC, 0));
    } else if (stat(target.c_str(), &old) != 0) {
        if (errno == ENOENT && target.has_filename()) open_draft(target);
    } else if (!S_ISREG(old.st_mode)) {
        file_.reset(::open(target.c_str(), O_WRONLY | O_CLOEXEC));
    } else if (access(target.c_str(), W_OK) == 0) {
        open_draft(target);
        fchmod(file_.number, old.st_mode & ACCESSPERMS);
    }
    if (file_.number < 0) fail(errno);
}

OutputFile::~OutputFile() {
    if (!draft_.empty()) unlink(draft_.c_str());
    if (older_.empty()) return;
    std::error_code ignored;
    std::filesystem::rename(target_, with_suffix(target_, "failed"), ignored);
    std::filesystem::rename(older_, target_, ignored);
}

bool OutputFile::is_standard_output() const { return descriptor_named(link_target(path_)) == STDOUT_FILENO; }

void OutputFile::open_draft(const std::filesystem::path& target) {
    target_ = std::filesystem::absolute(target);
    std::error_code error;
    std::filesystem::create_directories(target_.parent_path(), error);
    if (error) fail(error.value());

    const std::filesystem::path draft = with_suffix(target_, "carom.part");
    // Between the opening and the locking, the draft's last owner may have committed or discarded it.
    do {
        file_.reset(open(draft.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE));
        if (file_.number < 0) fail(errno);
        if (!take_lock(file_.number)) throw already_claimed(path_);
    } while (!still_has_name(file_.number, draft));

    // A file that is shown while it is written takes its lock along to its place.
    if (is_locked(target_)) {
        unlink(draft.c_str());
        throw already_claimed(path_);
    }
    // A run that was killed may have left this draft.
    if (ftruncate(file_.number, 0) != 0) fail(errno);
    lock_.reset(fcntl(file_.number, F_DUPFD_CLOEXEC, 0));
    draft_ = draft;
}

void OutputFile::show_while_writing() {
    if (draft_.empty()) return;
    flush();
    older_ = set_aside(target_);
    if (rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
    draft_.clear();
}

void OutputFile::write(std::string_view bytes) {
    constexpr std::size_t capacity = std::size_t{1} << 16;
    if (buffer_.size() + bytes.size() > capacity) flush();
    if (bytes.size() > capacity) return send(bytes);
    buffer_ += bytes;
}

void OutputFile::flush() {
    send(buffer_);
    buffer_.clear();
}

void OutputFile::commit() {
    OutputGroup alone;
    alone.add(*this);
    alone.commit();
}

void OutputFile::close() {
    flush();
    // A network file system may report a failed write only now.
    if (::close(std::exchange(file_.number, -1)) != 0) fail(errno);
}

void OutputFile::after_commit() {
    if (!older_.empty()) unlink(older_.c_str());
    older_.clear();
    draft_.clear();
    lock_.reset();
}

void OutputFile::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t sent = ::write(file_.number, bytes.data(), bytes.size());
        if (sent < 0 && errno != EINTR) fail(errno);
        if (sent > 0) bytes.remove_prefix(std::size_t(sent));
    }
}

void OutputFile::fail(int code) const { throw unwritable(path_, {code, std::generic_category()}); }

}  // namespace carom
