#pragma once

#include "carom/io/recording.hpp"
#include "carom/run/meter.hpp"

// A recording's measurements and maps, from the sums in its snapshots. No step is taken, so this works for a recording
// of any physics version.
namespace carom {

/// The last snapshot at or before `step`, reduced to what `Meter` and `surface_maps` read. It must not be stepped.
[[nodiscard]] World world_to_measure(const Recording& recording, std::uint64_t step);

/// A series that has taken a row at each snapshot, and passed it to `take`.
[[nodiscard]] Series stored_measurements(
    const Recording& recording, const std::function<void(double time, std::span<const double> values)>& take = {});

}  // namespace carom
