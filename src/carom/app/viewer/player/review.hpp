#pragma once

#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "carom/check/failure.hpp"
#include "carom/io/scene.hpp"

namespace carom::app {

/// Holds a scene to its expectations on another thread, so that failures can be marked before play reaches them.
class Review {
public:
    /// Drops the last scene's failures and starts on this one's, unless it is the same scene.
    void check(const std::shared_ptr<const Scene>& scene);
    /// Returns whether the failures have just come in.
    bool take_news();

    [[nodiscard]] const std::vector<Failure>& failures() const { return failures_; }

private:
    std::shared_ptr<const Scene> scene_;
    std::vector<Failure> failures_;
    std::future<std::vector<Failure>> pending_;
    std::jthread thread_;
};

}  // namespace carom::app
