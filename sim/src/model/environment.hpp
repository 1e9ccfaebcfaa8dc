#pragma once

#include "carom/parallel/workers.hpp"
#include "carom/sim/settings.hpp"

namespace carom::engine {

/// What every part of a world reads: its settings, its clock and its threads.
struct Environment {
    WorldSettings settings;
    Workers workers;
    std::uint64_t steps = 0;

    /// The world time `ahead` steps from now.
    [[nodiscard]] double time(std::uint64_t ahead = 0) const { return double(steps + ahead) * settings.dt; }
};

}  // namespace carom::engine
