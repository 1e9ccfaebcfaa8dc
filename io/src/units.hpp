#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "carom/io/csv_reader.hpp"

// The units in which a table's heading may state a column.
namespace carom {

/// How to turn numbers in the unit that `spelling` names into `si_unit`, or nothing if it names no such unit.
/// Case and punctuation do not matter, so "mm/s", "MM_S" and "mm s-1" are the same.
[[nodiscard]] std::optional<UnitScale> scale_to(std::string_view si_unit, std::string_view spelling);

/// The units that convert to `si_unit`, as a list for a message.
[[nodiscard]] std::string units_like(std::string_view si_unit);

}  // namespace carom
