#pragma once

#include <filesystem>

#include "carom/io/output_group.hpp"

namespace carom {

/// A folder of outputs that belong together. Until their commit, they wait in a folder inside it, so a run that fails
/// leaves the older ones as they were. Throws `InputError`.
class OutputFolder {
public:
    /// Makes the folder if it is not there.
    explicit OutputFolder(std::filesystem::path path);
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;
    ~OutputFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Where to write the file that is to have this name.
    [[nodiscard]] std::filesystem::path draft_of(const std::filesystem::path& name) const { return drafts_ / name; }

    /// Lets the new outputs replace the older ones, which `is_output` tells from the user's own files.
    void add_to(OutputGroup& group, bool (*is_output)(const std::filesystem::path&)) const;

private:
    std::filesystem::path path_, drafts_;
    bool is_new_ = false;
};

}  // namespace carom
