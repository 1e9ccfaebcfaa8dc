#pragma once

#include <cstdint>

#include "carom/run/run.hpp"

namespace carom {

/// Advances a run by many steps at a time, which is faster, yet comes back several times a second and keeps the
/// events of one call few. How the steps are grouped changes no result.
class StepBatcher {
public:
    /// Takes at least one step, and none past `last_step`, which must lie ahead.
    void advance(Run& run, std::uint64_t last_step);

private:
    double steps_ = 1;
};

}  // namespace carom
