#include "carom/sim/sizes.hpp"

#include <algorithm>

#include "carom/math/geometry.hpp"

namespace carom {

SizeDistribution::SizeDistribution(const Sizes& sizes) {
    if (const auto* range = std::get_if<RadiusRange>(&sizes)) {
        bands_.push_back({*range});
        mean_volume_ = pi / 3 * (range->low + range->high) * (square(range->low) + square(range->high));
        return;
    }

    auto rows = std::get<std::vector<SieveRow>>(sizes);
    std::ranges::sort(rows, {}, &SieveRow::diameter);
    graded_ = true;

    double grains = 0;  // The number in a unit of solid volume.
    SieveRow finer{rows.front().diameter, 0};
    for (const SieveRow& row : rows) {
        const RadiusRange radii{finer.diameter / 2, row.diameter / 2};
        const double most = 1 / ball_volume(radii.low), fewest = 1 / ball_volume(radii.high);
        const double per_volume = most > fewest ? (most - fewest) / portable::log(most / fewest) : most;
        const double added = (row.passing - finer.passing) * per_volume;
        if (added > 0) bands_.push_back({radii, grains, grains + added});
        grains += added;
        finer = row;
    }
    for (Band& band : bands_) band = {band.radii, band.below / grains, band.through / grains};
    mean_volume_ = finer.passing / grains;
}

double SizeDistribution::radius(double fraction) const {
    const Band& band = *std::ranges::upper_bound(bands_.begin(), bands_.end() - 1, fraction, {}, &Band::through);
    const auto [low, high] = band.radii;
    if (!graded_) return low + (high - low) * fraction;

    // Equal mass in equal ratios of size makes the count below a radius linear in 1 / radius^3.
    const double ratio = low / high;
    const double within = (fraction - band.below) / (band.through - band.below);
    return clamp(low / portable::cbrt(1 - within * (1 - ratio * ratio * ratio)), low, high);
}

}  // namespace carom
