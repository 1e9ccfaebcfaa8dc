#pragma once

#include <filesystem>
#include <vector>

#include "carom/io/output_file.hpp"

namespace carom {

/// Outputs that take their places together or not at all. Throws `InputError`.
class OutputGroup {
public:
    /// Writes the rest of the file, which must outlive the commit. Nothing may be written to it after this.
    void add(OutputFile& file);
    /// A whole file that is to replace `target`.
    void add(std::filesystem::path draft, std::filesystem::path target);
    /// An older output that has no successor.
    void remove(std::filesystem::path target);

    /// If one of the changes fails, those before it are undone.
    void commit();

private:
    struct Change {
        std::filesystem::path draft, target;  ///< With no draft, the target is removed.
    };

    std::vector<Change> changes_;
    std::vector<OutputFile*> files_;
};

}  // namespace carom
