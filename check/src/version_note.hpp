#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>

namespace carom {

/// What to say of a golden file that fails, if the physics version has changed since it was written.
[[nodiscard]] inline std::optional<std::string> note_on_version_change(std::optional<std::uint32_t> written_with,
                                                                       std::uint32_t present) {
    // Release 0.1.0 wrote no version beside its golden files.
    constexpr std::uint32_t first_released = 3;
    if (written_with.value_or(first_released) == present) return std::nullopt;
    return fmt::format(
        "The physics version changed from {} to {} since {}. The changelog says which results moved.",
        written_with.value_or(first_released), present,
        written_with ? "this golden file was written" : "release 0.1.0, and this golden file names no later version");
}

}  // namespace carom
