#pragma once

#include <optional>
#include <vector>

#include "app/src/timeline/timeline.hpp"

namespace carom::app {

/// Measures how fast play goes, over about half a second at a time.
class PlaybackTimer {
public:
    struct Figures {
        double real_time = 0;             ///< Simulated seconds a second.
        std::vector<PhaseTime> phases{};  ///< Seconds a step.
    };

    void watch(const Timeline& timeline, Clock::time_point now);
    /// Call this on a pause or a jump, so that it is not measured as playback.
    void interrupt() { since_.reset(); }

    [[nodiscard]] const Figures& figures() const { return figures_; }

private:
    struct Start {
        Clock::time_point wall{};
        double time = 0;
        std::vector<PhaseTime> phases{};
    };

    std::optional<Start> since_;
    Figures figures_;
};

}  // namespace carom::app
