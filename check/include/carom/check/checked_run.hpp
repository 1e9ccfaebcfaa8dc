#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "carom/check/monitors.hpp"
#include "carom/run/step_batcher.hpp"

namespace carom {

/// A run that holds itself to its scene's `[[expect]]` tables.
///
///     CheckedRun checked(read_scene("drop.toml"));
///     while (checked.advance()) {}
///     for (const Failure& failure : checked.failures()) ...
class CheckedRun {
public:
    /// Throws `InputError` for an expectation that could never be tried, or a scene that never ends.
    explicit CheckedRun(std::shared_ptr<const Scene> scene, unsigned threads = 0);
    explicit CheckedRun(Scene scene, unsigned threads = 0);

    /// Takes a few steps, whose events are then `run().events()`. Returns false, and takes none, once it has finished.
    bool advance();
    [[nodiscard]] const Run& run() const { return run_; }

    /// Ask once it has finished. Throws `InputError` if an expectation names a particle that never existed.
    [[nodiscard]] std::vector<Failure> failures() const;

private:
    void observe();

    Run run_;
    std::vector<std::variant<EventsMonitor, OrderMonitor, StateMonitor, MeasurementMonitor>> monitors_;
    StepBatcher batcher_;
};

}  // namespace carom
