#pragma once

#include <span>

#include "carom/parallel/workers.hpp"
#include "sim/src/spawn/fill_domain.hpp"

namespace carom::engine {

/// Pushes balls that lie in a site apart until none overlaps another. Returns false if they jam first.
[[nodiscard]] bool separate(std::span<IncrementalGrid::Ball> balls, const FillDomain& domain, std::uint64_t seed,
                            const Workers& workers);

}  // namespace carom::engine
