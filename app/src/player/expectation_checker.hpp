#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "carom/check/failure.hpp"
#include "carom/io/scene.hpp"

namespace carom::app {

/// Checks a scene's expectations on another thread, so that failures can be marked before playback reaches them. It
/// runs ahead for a few seconds and then only keeps up with playback, so that a paused viewer stops using the
/// processor.
class ExpectationChecker {
public:
    /// Drops the last scene's failures and starts on this one's, unless it is the same scene.
    void check(const std::shared_ptr<const Scene>& scene);
    void keep_up_with(std::uint64_t step) { played_ = step; }
    /// Returns whether the failures have just come in.
    bool take_update();

    [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }

private:
    [[nodiscard]] std::vector<Failure> find_failures(const std::stop_token& stop,
                                                     const std::shared_ptr<const Scene>& scene) const;

    std::atomic<std::uint64_t> played_ = 0;
    std::shared_ptr<const Scene> scene_;
    std::vector<Failure> failures_;
    std::future<std::vector<Failure>> pending_;
    std::jthread thread_;
};

}  // namespace carom::app
