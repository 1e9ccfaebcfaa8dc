#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "carom/io/input_file.hpp"

namespace carom {

/// Prepares the JSON of a glTF file for tinygltf. It refuses what tinygltf would crash on or silently misread, and
/// rewrites what tinygltf would wrongly refuse. It returns the new text, or nothing if the old one will do.
[[nodiscard]] std::optional<std::string> prepare_gltf_json(std::string_view text, const InputFile& file);

}  // namespace carom
