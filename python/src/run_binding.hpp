#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "carom/io/scene_change.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/step_batcher.hpp"
#include "python/src/measurement_table.hpp"
#include "python/src/name_index.hpp"
#include "python/src/records.hpp"

namespace carom::python {

/// A run as Python drives it. Every call releases the GIL, and calls from several threads take turns.
class RunBinding {
public:
    explicit RunBinding(Run run);

    /// Returns what `work` makes of the run. It must not touch Python's objects.
    template <typename Work>
    auto read(const Work& work) const {
        return alone([&] { return work(run_); });
    }

    /// With the same future and measurements, but no events and no recording.
    [[nodiscard]] std::unique_ptr<RunBinding> copy() const;
    [[nodiscard]] std::vector<double> measurements() const;
    [[nodiscard]] std::vector<std::pair<std::string, double>> overall() const;

    /// Takes `count` steps, but none past `last_step` or the script's `stop`. It heeds Ctrl-C between them.
    void advance(std::uint64_t count, std::uint64_t last_step);

    /// From now on, keeps the events that pass a filter, given as the TOML table `events`.
    void keep_events(const std::string& filter);
    /// Those kept since the last call.
    [[nodiscard]] std::vector<EventRecord> take_events();
    /// Keeps one share of the particles, and starts the measurements again with those.
    void keep_share(Share share);
    /// The sums behind the rows of `measurements`, after `keep_share`.
    [[nodiscard]] std::vector<MeterSample> samples() const;
    /// The particles that a named table made.
    [[nodiscard]] IdRange named_set(const std::string& name);

    /// Applies the change that `parse_change` finds in the text. A mesh becomes a new collider's shape.
    /// Returns the warnings about the text.
    std::vector<std::string> change(const std::string& text, const std::shared_ptr<const Mesh>& mesh);
    void apply(std::span<const Action> actions);
    /// Adds particles at these places. The text is an `add_particles` action that gives the values common to all.
    /// Returns the first id.
    ParticleId add_particles(const std::string& text, std::vector<Particle> particles);

    void start_recording(const std::filesystem::path& file, const RecordingOptions& options);
    void finish_recording();

private:
    template <typename Work>
    auto alone(const Work& work) const {
        const nb::gil_scoped_release released;
        const auto turn = wait_for_turn();
        if (fault_) throw Error("this run has failed, and cannot be used any more: " + *fault_);
        return work();
    }

    [[nodiscard]] std::unique_lock<std::mutex> wait_for_turn() const;
    [[nodiscard]] std::uint64_t advance_briefly(std::uint64_t count, std::uint64_t last_step);
    void take_steps(std::uint64_t last_step);
    void apply_and_record(const Action& action);
    void keep_events_if_wanted();
    [[nodiscard]] Change read_change(const std::string& text, const std::shared_ptr<const Mesh>& mesh = {});

    Run run_;
    Place file_;
    NameIndex name_index_;
    MeasurementTable measurements_;
    StepBatcher batcher_;
    std::optional<EventFilter> filter_;
    std::vector<EventRecord> events_;
    std::optional<Recorder> recorder_;
    std::optional<std::string> fault_;  ///< Of a step that threw, and so left the world half advanced.
    mutable std::mutex mutex_, next_in_line_;
};

void bind_run(nb::module_& module);
void bind_samples(nb::module_& module);

}  // namespace carom::python
