#pragma once

#include <optional>
#include <string>
#include <vector>

#include "carom/io/input_error.hpp"
#include "carom/sim/ids.hpp"

namespace carom {

/// A check that did not hold.
struct Failure {
    std::string message{};               ///< One line: what was expected, and what happened.
    std::vector<std::string> details{};  ///< Lines to show below it.
    double time = 0;                     ///< The instant to look at.
    std::optional<ParticleId> particle{};
    Place place{};
};

}  // namespace carom
