#pragma once

#include <string_view>

#include "carom/io/input_file.hpp"

namespace carom {

/// Refuses the JSON of a glTF file if tinygltf would crash on it or silently misread it. Other bytes may follow it.
void check_gltf_json(std::string_view text, const InputFile& file);

}  // namespace carom
