#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "support/scratch.hpp"

namespace carom {

struct Outcome {
    int status = 0;
    std::string out, err;
};

/// Runs a bash command line in a folder, with the built `carom` first on the path.
inline Outcome shell(const Scratch& folder, const std::string& command) {
    const std::string programs = std::filesystem::path(CAROM_PROGRAM).parent_path().string();
    folder.write(".command", "PATH='" + programs + "':$PATH\n" + command);
    // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe)
    const int status = std::system(("cd '" + folder.folder().string() + "' && bash .command >.out 2>.err").c_str());
    return {WEXITSTATUS(status), contents_of(folder / ".out"), contents_of(folder / ".err")};
}

}  // namespace carom
