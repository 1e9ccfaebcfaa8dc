// `carom sweep` takes its options here, like any command, and leaves the work to a program of the Python package.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "app/src/command.hpp"
#include "carom/sim/error.hpp"

namespace carom::app {
namespace {

struct SweepOptions {
    std::string scene, seeds, output, scheduler;
    std::vector<std::string> varied, overrides;
    unsigned workers = 0, threads = 0;
};

[[noreturn]] void hand_to_python(const SweepOptions& options) {
    std::vector<std::string> words{"carom-sweep",
                                   "--scene=" + options.scene,
                                   "--seeds=" + options.seeds,
                                   "--output=" + options.output,
                                   "--scheduler=" + options.scheduler,
                                   fmt::format("--workers={}", options.workers),
                                   fmt::format("--threads={}", options.threads)};
    for (const std::string& varied : options.varied) words.push_back("--vary=" + varied);
    for (const std::string& assignment : options.overrides) words.push_back("--set=" + assignment);
    std::vector<char*> arguments(words.size() + 1, nullptr);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

    // pip puts both programs in one folder, which need not be on the PATH.
    const auto beside = std::filesystem::read_symlink("/proc/self/exe").replace_filename(words.front());
    execv(beside.c_str(), arguments.data());
    execvp(arguments.front(), arguments.data());
    throw Error("sweeps need carom's Python package, which has carom-sweep; run `pip install .` in carom's source");
}

}  // namespace

Command sweep_command() {
    const auto options = std::make_shared<SweepOptions>();
    return {.name = "sweep",
            .summary = "Run a scene over a grid of values and seeds, and write one table",
            .examples = {"carom sweep scenes/hopper.toml --vary colliders.cone.radius=0.04,0.05,0.06 -o flow.csv",
                         "carom sweep scenes/drum.toml --vary colliders.drum.spin.rpm=10,20 --seeds 1..8 -o drum.csv"},
            .options =
                {{"SCENE", &options->scene, "A scene (.toml)", "", true},
                 {"--vary", &options->varied, "Values for one key; repeat it to run every combination", "PATH=A,B,..."},
                 {"--seeds", &options->seeds, "Run each combination with each seed, as in 1..8 or 3,5", "SEEDS"},
                 {"--set", &options->overrides, "Override one value in all cases; repeatable", "PATH=VALUE"},
                 {"-o,--output", &options->output,
                  "Write the table here, and resume if run again; default: standard output", "F.csv"},
                 {"--scheduler", &options->scheduler, "A Dask cluster to use; default: start a local one", "ADDRESS"},
                 {"--workers", &options->workers, "Processes of the local cluster; default: one a core", "N"},
                 {"--threads", &options->threads, "Threads for each case; default: its share of the cores", "N"}},
            .action = [options]() -> int { hand_to_python(*options); }};
}

}  // namespace carom::app
