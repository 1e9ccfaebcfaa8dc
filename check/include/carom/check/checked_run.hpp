#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "carom/check/monitors.hpp"
#include "carom/run/step_batcher.hpp"

namespace carom {

/// A run that is checked against its scene's `[[expect]]` tables as it goes.
///
///     CheckedRun checked(read_scene("drop.toml"));
///     while (checked.advance()) {}
///     for (const Failure& failure : checked.failures()) ...
class CheckedRun {
public:
    /// Throws `InputError` if an expectation could never be tested, or if the scene never ends.
    explicit CheckedRun(std::shared_ptr<const Scene> scene, unsigned threads = 0);
    explicit CheckedRun(Scene scene, unsigned threads = 0);

    /// Takes a few steps, whose events are then in `run().events()`. Once the run has finished, it takes no step and
    /// returns false.
    bool advance();
    [[nodiscard]] const Run& run() const { return run_; }

    /// Call this once the run has finished. Throws `InputError` if an expectation names a particle that never existed.
    [[nodiscard]] std::vector<Failure> failures() const;

private:
    void observe();

    Run run_;
    std::vector<std::variant<EventsMonitor, OrderMonitor, StateMonitor, MeasurementMonitor>> monitors_;
    StepBatcher batcher_;
};

}  // namespace carom
