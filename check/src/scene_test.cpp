#include "carom/check/scene_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <set>

#include "carom/check/checked_run.hpp"
#include "carom/check/compare.hpp"
#include "carom/check/wording.hpp"
#include "carom/io/letters.hpp"
#include "carom/io/output_group.hpp"
#include "check/src/version_note.hpp"

namespace carom {
namespace {

/// A folder may also hold other tools' TOML files. They are skipped by name and not by content, so that a broken scene
/// is never skipped.
bool is_scene_name(const std::filesystem::path& file) {
    static constexpr std::array<std::string_view, 4> others{"pyproject.toml", "ruff.toml", "cargo.toml", "pixi.toml"};
    const std::string name = lowered(file.filename().string());
    return name.ends_with(".toml") && std::ranges::find(others, name) == others.end();
}

std::set<std::filesystem::path> scenes_under(const std::filesystem::path& folder) {
    std::set<std::filesystem::path> scenes;
    for (std::filesystem::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
        if (entry->path().filename().native().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (!entry->is_directory() && is_scene_name(entry->path())) {
            scenes.insert(entry->path().lexically_normal());
        }
    }
    return scenes;
}

EventSource events_as_it_goes(CheckedRun& checked) {
    return [&checked, left = std::span<const Event>{}]() mutable -> std::optional<NamedEvent> {
        while (left.empty()) {
            if (!checked.advance()) return std::nullopt;
            left = checked.run().events();
        }
        const Event& event = left.front();
        left = left.subspan(1);
        return named(event, checked.run().world().colliders());
    };
}

/// It holds the physics version that wrote the golden file, which so stays a plain table that any program can read.
std::filesystem::path version_file_of(const std::filesystem::path& scene) {
    return golden_file_of(scene).replace_extension(".version");
}

std::optional<std::uint32_t> version_of_golden(const std::filesystem::path& scene) {
    std::uint32_t version = 0;
    return std::ifstream(version_file_of(scene)) >> version ? std::optional(version) : std::nullopt;
}

std::string check_against_golden(CheckedRun& checked, double tolerance, TestResult& result) {
    const std::filesystem::path golden = golden_file_of(result.scene);
    const Workers& workers = checked.run().world().workers();
    const EventDiff diff = diff_events(open_events(golden, workers), events_as_it_goes(checked), tolerance);
    result.failures = checked.failures();
    if (diff.first) {
        Failure failure = explain(diff, golden.string(), "this run", tolerance);
        failure.place = {golden.string(), diff.first->a ? diff.first->a->line : 0};
        if (const auto note = note_on_version_change(version_of_golden(result.scene), physics_version))
            failure.details.push_back(*note);
        failure.details.push_back("If the change is right: carom test --update " + shell_word(result.scene.string()));
        result.failures.push_back(std::move(failure));
    }
    return counted(diff.same + diff.shifted + diff.missing, "golden event");
}

std::string update_golden(CheckedRun& checked, TestResult& result) {
    OutputFile file(golden_file_of(result.scene));
    EventWriter writer(file, checked.run().world().workers());
    std::uint64_t count = 0;
    while (checked.advance()) {
        writer.write(checked.run().events(), checked.run().world().colliders());
        count += checked.run().events().size();
    }
    result.failures = checked.failures();
    if (!result.failures.empty()) return "golden file left as it was";
    OutputFile version(version_file_of(result.scene));
    version.write(fmt::format("{}\n", physics_version));
    OutputGroup group;
    group.add(file);
    group.add(version);
    group.commit();
    return fmt::format("wrote {} to {}", counted(count, "event"), file.path().string());
}

std::string view_command(const TestResult& result, const Failure& failure, const TestOptions& options) {
    std::string command = fmt::format("carom view {} --time {:.9g}", shell_word(result.scene.string()), failure.time);
    if (failure.particle) command += fmt::format(" --select {}", *failure.particle);
    for (const std::string& setting : options.overrides) command += " --set " + shell_word(setting);
    return command;
}

void check_scene(const TestOptions& options, TestResult& result) {
    Scene scene = read_scene(result.scene, options.overrides);
    const bool has_golden = std::filesystem::exists(std::filesystem::symlink_status(golden_file_of(result.scene)));
    std::vector<std::string> checks;
    if (!scene.expectations.empty()) checks.push_back(counted(scene.expectations.size(), "expectation"));
    if (checks.empty() && !has_golden && !options.update) {
        throw InputError({result.scene.string()},
                         "has nothing to check; add an [[expect]] table, or write a golden file with --update");
    }

    CheckedRun checked(std::move(scene), options.threads);
    result.warnings.assign(checked.run().warnings().begin(), checked.run().warnings().end());
    if (options.update) {
        checks.push_back(update_golden(checked, result));
    } else if (has_golden) {
        checks.push_back(check_against_golden(checked, options.tolerance, result));
    } else {
        while (checked.advance()) {
        }
        result.failures = checked.failures();
    }
    for (Failure& failure : result.failures)
        failure.details.push_back("To see it: " + view_command(result, failure, options));
    result.summary = fmt::format("{}", fmt::join(checks, ", "));
    if (!result.failures.empty()) result.outcome = TestResult::Outcome::failed;
}

}  // namespace

std::filesystem::path golden_file_of(const std::filesystem::path& scene) {
    return std::filesystem::path(scene).replace_extension(".events.csv");
}

std::vector<std::filesystem::path> find_scenes(std::span<const std::string> paths) {
    std::vector<std::filesystem::path> scenes;
    std::set<std::filesystem::path> seen;
    for (const std::filesystem::path path : paths) {
        if (!std::filesystem::exists(path)) throw InputError({path.string()}, "there is no such file or folder");
        const auto found = std::filesystem::is_directory(path) ? scenes_under(path) : std::set{path};
        if (found.empty()) throw InputError({path.string()}, "holds no scenes (.toml files)");
        for (const std::filesystem::path& scene : found) {
            if (seen.insert(std::filesystem::absolute(scene).lexically_normal()).second) scenes.push_back(scene);
        }
    }
    return scenes;
}

TestResult test_scene(const std::filesystem::path& scene, const TestOptions& options) {
    const auto start = std::chrono::steady_clock::now();
    TestResult result{scene};
    try {
        blame({scene.string()}, [&] { check_scene(options, result); });
    } catch (const Error& error) {
        result = {scene, TestResult::Outcome::error, error.what()};
    }
    result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
}

std::string report_of(const TestResult& result) {
    if (result.outcome == TestResult::Outcome::error) return result.summary + "\n";
    std::string report;
    for (const Failure& failure : result.failures) {
        report += fmt::format("{}: {}\n", to_string({failure.place.file, failure.place.line}), failure.message);
        for (const std::string& line : failure.details) report += fmt::format("    {}\n", line);
    }
    return report;
}

}  // namespace carom
