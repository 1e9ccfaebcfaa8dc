#include "app/src/player/playback_timer.hpp"

namespace carom::app {

void PlaybackTimer::watch(const Timeline& timeline, Clock::time_point now) {
    const double elapsed = since_ ? std::chrono::duration<double>(now - since_->wall).count() : infinity;
    if (elapsed < 0.5) return;

    Start reading{now, timeline.time()};
    if (timeline.editable()) {
        const std::span<const PhaseTime> phases = timeline.rewinder().run().world().phase_times();
        reading.phases.assign(phases.begin(), phases.end());
    }
    if (since_) {
        figures_.real_time = (reading.time - since_->time) / elapsed;
        const auto steps = double(steps_in(reading.time, timeline.dt()) - steps_in(since_->time, timeline.dt()));
        if (steps > 0 && reading.phases.size() == since_->phases.size()) {
            figures_.phases = reading.phases;
            for (std::size_t phase = 0; phase < reading.phases.size(); ++phase) {
                // A world that was restored in between has started its count again.
                double& seconds = figures_.phases[phase].seconds;
                seconds = max(seconds - since_->phases[phase].seconds, 0.0) / steps;
            }
        }
    }
    since_ = std::move(reading);
}

}  // namespace carom::app
