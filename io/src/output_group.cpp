#include "carom/io/output_group.hpp"

#include <algorithm>
#include <utility>

#include "io/src/output_paths.hpp"

namespace carom {

void OutputGroup::add(OutputFile& file) {
    file.close();
    if (!file.draft_.empty()) add(file.draft_, file.target_);
    files_.push_back(&file);
}

void OutputGroup::add(std::filesystem::path draft, std::filesystem::path target) {
    changes_.push_back({std::move(draft), std::move(target)});
}

void OutputGroup::remove(std::filesystem::path target) { add({}, std::move(target)); }

void OutputGroup::commit() {
    std::vector<std::pair<std::filesystem::path, std::filesystem::path>> renamed;
    std::vector<std::filesystem::path> older_files;
    std::error_code error;
    try {
        for (const Change& change : changes_) {
            const auto& [draft, target] = change;
            // The last change needs no way back, so a lone file is replaced in one atomic step.
            const bool is_final = &change == &changes_.back() && !draft.empty();
            if (const std::filesystem::path older = is_final ? "" : set_aside(target); !older.empty()) {
                renamed.emplace_back(target, older);
                older_files.push_back(older);
            }
            if (draft.empty()) continue;
            std::filesystem::rename(draft, target, error);
            if (error) throw unwritable(target, error);
            renamed.emplace_back(draft, target);
        }
    } catch (const Error&) {
        std::ranges::reverse(renamed);
        for (const auto& [from, to] : renamed) std::filesystem::rename(to, from, error);
        throw;
    }
    for (const std::filesystem::path& older : older_files) std::filesystem::remove(older, error);
    for (OutputFile* file : files_) file->after_commit();
}

}  // namespace carom
