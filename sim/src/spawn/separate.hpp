#pragma once

#include <span>

#include "carom/parallel/workers.hpp"
#include "sim/src/spawn/fill_domain.hpp"

namespace carom::placing {

/// Pushes balls that lie in a site apart until none overlaps another. Returns false if they jam first.
[[nodiscard]] bool jostle(std::span<Crowd::Ball> balls, const Site& site, std::uint64_t seed, const Workers& workers);

}  // namespace carom::placing
