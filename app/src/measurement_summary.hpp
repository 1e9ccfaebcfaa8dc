#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "carom/run/meter.hpp"

// Each measured quantity over the whole of a run.
namespace carom::app {

/// A line for each, the first of which starts with "measured". Those that have no meaning are left out.
[[nodiscard]] std::string measurements_as_text(const Series& series, std::size_t indent);
/// Those that have no meaning are null.
[[nodiscard]] nlohmann::ordered_json measurements_as_json(const Series& series);

}  // namespace carom::app
