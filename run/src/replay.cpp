#include "carom/run/replay.hpp"

#include <algorithm>

namespace carom {

Replay::Replay(Recording recording, std::uint64_t step, Execution execution)
    : recording_(std::move(recording)), run_(blame({recording_.file().string()}, [&] {
          return Run(recording_.scene(), recording_.checkpoint(step), execution);
      })) {
    check_and_apply_actions();
}

void Replay::advance() {
    run_.advance();
    check_and_apply_actions();
}

void Replay::seek(std::uint64_t step) {
    step = std::clamp(step, recording_.first_step(), recording_.last_step());
    const std::uint64_t nearest = *std::prev(std::ranges::upper_bound(recording_.checkpoint_steps(), step));
    if (run_.world().steps() > step || run_.world().steps() < nearest) {
        blame({recording_.file().string()}, [&] { run_.restore(recording_.checkpoint(step)); });
        check_and_apply_actions();
    }
    while (run_.world().steps() < step) advance();
}

void Replay::check_and_apply_actions() {
    const std::uint64_t step = run_.world().steps();
    if (run_.world().hash() != recording_.hash(step)) divergence_ = std::min(divergence_.value_or(step), step);
    for (const TimedAction& timed : actions_at(recording_.actions(), step)) {
        blame({recording_.file().string()}, [&] { run_.apply(timed.action); });
    }
}

}  // namespace carom
