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
};

/// NAME.events.csv, beside NAME.toml.
[[nodiscard]] std::filesystem::path golden_file_of(const std::filesystem::path& scene);

/// Each file as it is, and the scenes under each folder in order of name. Throws `Error` if a path gives none.
[[nodiscard]] std::vector<std::filesystem::path> find_scenes(std::span<const std::string> paths);

/// Holds a scene to its expectations and its golden file. Bad input is an outcome, not an exception.
[[nodiscard]] TestResult test_scene(const std::filesystem::path& scene, const TestOptions& options = {});

/// Each failure with its place, its details and the command that shows it, or else the error.
[[nodiscard]] std::string report_of(const TestResult& result);

/// A JUnit XML document, as CI servers read it.
[[nodiscard]] std::string junit_xml(std::span<const TestResult> results);

}  // namespace carom
