#include "carom/io/output_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "carom/io/input_error.hpp"

namespace carom {
namespace {

/// A list, as a folder must not change while it is read.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
    return {std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator()};
}

InputError unwritable_folder(const std::filesystem::path& folder, const std::error_code& error) {
    return {{folder.string()}, "cannot be written: " + error.message()};
}

}  // namespace

OutputFolder::OutputFolder(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code error;
    is_new_ = std::filesystem::create_directory(path_, error);
    if (error) throw unwritable_folder(path_, error);
    std::string drafts = path_ / "part.XXXXXX";
    if (mkdtemp(drafts.data()) == nullptr) throw unwritable_folder(path_, {errno, std::generic_category()});
    drafts_ = drafts;
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(drafts_, ignored);
    if (is_new_) std::filesystem::remove(path_, ignored);  // Only if it is empty.
}

void OutputFolder::commit(bool (*is_output)(const std::filesystem::path&)) {
    try {
        for (const std::filesystem::path& old : files_in(path_)) {
            if (is_output(old)) std::filesystem::remove(old);
        }
        for (const std::filesystem::path& draft : files_in(drafts_))
            std::filesystem::rename(draft, path_ / draft.filename());
    } catch (const std::filesystem::filesystem_error& error) {
        throw unwritable_folder(path_, error.code());
    }
}

}  // namespace carom
