#pragma once

#include <cstdint>
#include <optional>

#include "carom/io/recording.hpp"
#include "carom/run/run.hpp"

namespace carom {

/// Runs a recording again, with its outside actions, and checks each step against the stored hash.
class Replay {
public:
    /// Stands at the last checkpoint at or before `step`.
    explicit Replay(Recording recording, std::uint64_t step = 0, Execution execution = {});

    /// Takes one step and applies the outside actions that followed it. It must not have finished.
    void advance();
    /// Goes to a step, forward or back, and runs no more than one snapshot interval to get there.
    void seek(std::uint64_t step);

    [[nodiscard]] const Run& run() const { return run_; }
    [[nodiscard]] const Recording& recording() const { return recording_; }
    [[nodiscard]] bool finished() const { return run_.world().steps() >= recording_.last_step(); }
    /// The first step whose state differed from the recorded one, if any has.
    [[nodiscard]] std::optional<std::uint64_t> divergence() const { return divergence_; }

private:
    void check_and_apply_actions();

    Recording recording_;
    Run run_;
    std::optional<std::uint64_t> divergence_;
};

}  // namespace carom
