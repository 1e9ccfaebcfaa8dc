#pragma once

#include <variant>
#include <vector>

namespace carom {

/// Radii drawn uniformly between two values, which may be equal.
struct RadiusRange {
    double low = 0, high = 0;

    bool operator==(const RadiusRange&) const = default;
};

/// One row of a sieve analysis: the fraction of the mass in grains no wider than `diameter`.
struct SieveRow {
    double diameter = 0;
    double passing = 0;

    bool operator==(const SieveRow&) const = default;
};

/// A sieve's rows come in any order, and the widest passes 1. Between two rows, mass is spread evenly over the
/// logarithm of the diameter, as on a grading chart. What passes the finest sieve takes that sieve's diameter.
using Sizes = std::variant<RadiusRange, std::vector<SieveRow>>;

/// Valid `Sizes` as a distribution of radii by count.
class SizeDistribution {
public:
    explicit SizeDistribution(const Sizes& sizes);

    /// The inverse of the cumulative distribution: the radius that this fraction of the grains stays below.
    [[nodiscard]] double radius(double fraction) const;
    [[nodiscard]] double smallest() const { return bands_.front().radii.low; }
    [[nodiscard]] double largest() const { return bands_.back().radii.high; }
    [[nodiscard]] double mean_volume() const { return mean_volume_; }

private:
    struct Band {
        RadiusRange radii;
        double below = 0, through = 1;  ///< The cumulative distribution at its start and at its end.
    };

    std::vector<Band> bands_;
    bool graded_ = false;  ///< Whether the bands come from a sieve.
    double mean_volume_ = 0;
};

}  // namespace carom
