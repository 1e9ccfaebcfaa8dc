#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "carom/check/failure.hpp"
#include "carom/io/expectation.hpp"

namespace carom {

struct TestOptions {
    double tolerance = default_tolerance;  ///< For golden files, relative. 0 asks for equal numbers.
    bool update = false;                   ///< Writes the golden file if the expectations hold.
    unsigned threads = 0;
    std::vector<std::string> overrides{};  ///< As for `read_scene`.
};

struct TestResult {
    enum class Outcome : std::uint8_t { passed, failed, error };

    std::filesystem::path scene{};
    Outcome outcome = Outcome::passed;
    std::string summary{};  ///< What was checked or, for an error, its message.
    std::vector<Failure> failures{};
    double seconds = 0;
    std::vector<std::string> warnings{};  ///< See `Run::warnings`.
};

/// NAME.events.csv, beside NAME.toml.
[[nodiscard]] std::filesystem::path golden_file_of(const std::filesystem::path& scene);

/// Expands each folder to the scenes under it, sorted by name, and keeps each file. Throws `Error` if a path gives no
/// scene.
[[nodiscard]] std::vector<std::filesystem::path> find_scenes(std::span<const std::string> paths);

/// Checks a scene against its expectations and its golden file. Bad input gives the outcome `error`, and is not thrown.
[[nodiscard]] TestResult test_scene(const std::filesystem::path& scene, const TestOptions& options = {});

/// The text for each failure, with its line, its details and the command that shows it. For an error, its message.
[[nodiscard]] std::string report_of(const TestResult& result);

/// A JUnit XML document, as CI servers read it.
[[nodiscard]] std::string junit_xml(std::span<const TestResult> results);

}  // namespace carom
