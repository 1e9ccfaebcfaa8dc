#include "carom/io/output_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "io/src/output_paths.hpp"

namespace carom {

OutputFolder::OutputFolder(std::filesystem::path path) : path_(std::move(path)) {
    std::error_code error;
    is_new_ = std::filesystem::create_directory(path_, error);
    if (error) throw unwritable(path_, error);
    std::string drafts = path_ / "part.XXXXXX";
    if (mkdtemp(drafts.data()) == nullptr) throw unwritable(path_, {errno, std::generic_category()});
    drafts_ = drafts;
}

OutputFolder::~OutputFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(drafts_, ignored);
    if (is_new_) std::filesystem::remove(path_, ignored);  // Only if it is empty.
}

void OutputFolder::add_to(OutputGroup& group, bool (*is_output)(const std::filesystem::path&)) const {
    try {
        for (const auto& old : std::filesystem::directory_iterator(path_)) {
            if (is_output(old)) group.remove(old);
        }
        for (const auto& draft : std::filesystem::directory_iterator(drafts_))
            group.add(draft, path_ / draft.path().filename());
    } catch (const std::filesystem::filesystem_error& error) {
        throw unwritable(path_, error.code());
    }
}

}  // namespace carom
