#pragma once

#include "carom/io/event_filter.hpp"
#include "carom/io/input_error.hpp"

namespace carom {

class TomlTable;
struct Names;

/// One `[[expect]]` table.
struct Expectation {
    EventFilter filter{};
    Place place{};
};

[[nodiscard]] Expectation read_expectation(TomlTable& table, const Names& names);

}  // namespace carom
