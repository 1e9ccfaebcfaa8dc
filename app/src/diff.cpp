#include <fmt/core.h>

#include <memory>

#include "app/src/command.hpp"
#include "carom/check/compare.hpp"
#include "carom/check/wording.hpp"

namespace carom::app {
namespace {

struct DiffOptions {
    std::string a, b;
    double tolerance = 0;
};

int print_difference(const DiffOptions& options) {
    const auto [events, difference] = compare_files(options.a, options.b, options.tolerance);
    if (!difference) {
        fmt::print("No difference in {}.\n", counted(events.same, "event"));
        return status::success;
    }
    fmt::print("{}: {}\n", events.first ? "First difference" : "The events agree, but", difference->message);
    for (const std::string& line : difference->details) fmt::print("{}\n", line);
    if (holds_recording(options.a) && holds_recording(options.b)) {
        fmt::print("To see it: carom view {} {}\n", shell_word(options.a), shell_word(options.b));
    }
    return status::check_failed;
}

}  // namespace

Command diff_command() {
    const auto options = std::make_shared<DiffOptions>();
    return {.name = "diff",
            .summary = "Compare two event files or recordings, and explain the first difference",
            .examples = {"carom diff before.csv after.csv", "carom diff mine.carom theirs.carom",
                         "carom diff drop.events.csv drop.carom --tolerance 1e-6"},
            .options = {{"A", &options->a, "An event file (.csv) or a recording (.carom)", "", true},
                        {"B", &options->b, "Another, of either kind", "", true},
                        {"--tolerance", &options->tolerance, "Relative; by default, numbers must be equal", "X"}},
            .action = [options] { return print_difference(*options); }};
}

}  // namespace carom::app
