#pragma once

#include <variant>
#include <vector>

namespace carom {

/// Radii drawn evenly between two values, which may be equal.
struct RadiusRange {
    double low = 0, high = 0;

    bool operator==(const RadiusRange&) const = default;
};

/// One row of a sieve analysis: the share of the mass in grains no wider than `diameter`.
struct SieveRow {
    double diameter = 0;
    double passing = 0;

    bool operator==(const SieveRow&) const = default;
};

using Sizes = std::variant<RadiusRange, std::vector<SieveRow>>;

}  // namespace carom
