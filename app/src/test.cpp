#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>

#include "app/src/command.hpp"
#include "app/src/outputs.hpp"
#include "app/src/progress.hpp"
#include "carom/check/event_diff.hpp"
#include "carom/check/scene_test.hpp"
#include "carom/check/wording.hpp"

namespace carom::app {
namespace {

using Outcome = TestResult::Outcome;

struct TestCommandOptions {
    std::vector<std::string> paths;
    TestOptions test;
    std::optional<double> tolerance;
    bool exact = false;
    std::string junit;
};

void print_result(std::FILE* stream, const TestResult& result) {
    for (const std::string& warning : result.warnings) warn(warning);
    if (result.outcome == Outcome::error) {
        fmt::print(stream, "ERROR {}\n", result.scene.string());
        std::fflush(stream);
        fmt::print(stderr, "{}", report_of(result));
        return;
    }
    fmt::print(stream, "{:<6}{} ({}; {:.2f} s)\n{}", result.outcome == Outcome::passed ? "ok" : "FAIL",
               result.scene.string(), result.summary, result.seconds, report_of(result));
    std::fflush(stream);
}

/// Whole scenes share the cores better than the steps of one do. Results are printed in order, as early as can be.
std::vector<TestResult> test_all(std::span<const std::filesystem::path> scenes, TestOptions options,
                                 std::FILE* stream) {
    const unsigned threads = Workers(options.threads).count();
    const Workers lanes(unsigned(std::min<std::size_t>(threads, scenes.size())));
    options.threads = threads / lanes.count();

    std::vector<TestResult> results(scenes.size());
    std::atomic<std::size_t> next = 0;
    std::size_t printed = 0;
    std::mutex mutex;
    lanes.for_each(lanes.count(), [&](std::size_t) {
        for (std::size_t index = next++; index < scenes.size(); index = next++) {
            TestResult result = test_scene(scenes[index], options);
            const std::scoped_lock lock(mutex);
            results[index] = std::move(result);
            for (; printed < results.size() && !results[printed].scene.empty(); ++printed)
                print_result(stream, results[printed]);
        }
    });
    return results;
}

int run_tests(TestCommandOptions options) {
    if (options.exact && options.tolerance) throw Error("give --exact or --tolerance, not both");
    if (options.test.update && (options.exact || options.tolerance))
        warn("--exact and --tolerance have no effect with --update, which compares nothing with a golden file");
    options.test.tolerance = options.exact ? 0 : options.tolerance.value_or(default_tolerance);
    validate_tolerance(options.test.tolerance);
    const std::vector<std::filesystem::path> scenes = find_scenes(options.paths);
    refuse_clashes(std::array{options.junit}, scenes);
    std::optional<OutputFile> junit;
    if (!options.junit.empty()) junit.emplace(options.junit);
    std::FILE* stream = junit && junit->is_standard_output() ? stderr : stdout;

    const Stopwatch watch;
    const std::vector<TestResult> results = test_all(scenes, options.test, stream);
    if (junit) {
        junit->write(junit_xml(results));
        junit->commit();
    }

    const auto count = [&](Outcome outcome) {
        return std::uint64_t(std::ranges::count(results, outcome, &TestResult::outcome));
    };
    const std::uint64_t failed = count(Outcome::failed), errors = count(Outcome::error);
    fmt::print(stream, "\n{} passed, {} failed{} in {:.2f} s\n", count(Outcome::passed), failed,
               errors > 0 ? ", " + counted(errors, "error") : "", watch.seconds());
    return errors > 0 ? status::bad_input : failed > 0 ? status::check_failed : status::success;
}

}  // namespace

Command test_command() {
    const auto options = std::make_shared<TestCommandOptions>();
    return {
        .name = "test",
        .summary = "Check scenes against their [[expect]] tables and their golden files, NAME.events.csv",
        .examples = {"carom test scenes", "carom test drop.toml --update",
                     "carom test scenes --exact --junit report.xml"},
        .options = {{"PATH", &options->paths, "Scenes, or folders of them", "", true},
                    {"--update", &options->test.update, "Write each golden file, if the scene's expectations hold"},
                    {"--tolerance", &options->tolerance, "For golden files, relative; default 1e-6", "X"},
                    {"--exact", &options->exact, "Hold golden files to equal numbers"},
                    {"--junit", &options->junit, "Write a report for a CI server", "F.xml"},
                    {"--set", &options->test.overrides, "Override a value in every scene; repeatable", "PATH=VALUE"},
                    {"--threads", &options->test.threads, "Default: every core", "N"}},
        .action = [options] { return run_tests(*options); }};
}

}  // namespace carom::app
