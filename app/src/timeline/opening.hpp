#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "app/src/timeline/timeline.hpp"

namespace carom::app {

/// A scene or a recording. A bare mesh gets a shower of balls, and no file at all gives an empty floor.
[[nodiscard]] Session open_session(const std::filesystem::path& file, std::span<const std::string> overrides = {});

/// A time from the command line, or else the start. Throws `Error` if the timeline has no such time.
[[nodiscard]] double checked_time(const Timeline& timeline, std::optional<double> time, std::string_view option);

/// `wanted`, made fit to be a name, with a number after it if a collider, emitter or particle table has it already.
[[nodiscard]] std::string free_name(const Scene& scene, std::string wanted);

}  // namespace carom::app
