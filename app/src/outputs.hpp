#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/src/command.hpp"
#include "app/src/results.hpp"
#include "carom/io/event_table.hpp"
#include "carom/run/run.hpp"

// What `run` and `replay` share: the event log and its filter, the final state, and the summary.
namespace carom::app {

struct OutputOptions {
    std::string events, state;
    ResultOptions results;
    unsigned threads = 0;
    bool json = false, state_materials = false;

    std::vector<std::string> kinds;
    std::string particle, other;
    std::optional<double> after, before, min_speed;

    void declare(std::vector<Option>& options);
    /// Those that are not wanted are empty.
    [[nodiscard]] std::vector<std::string> files() const;
    [[nodiscard]] EventFilter filter(const Scene& scene) const;
};

/// Refuses outputs that would replace an input or each other. Empty paths are passed over.
void refuse_clashes(std::span<const std::string> outputs, std::span<const std::filesystem::path> inputs);

/// Says on standard error what was ignored in the scene's particle files.
void print_load_warnings(const Run& run);

struct Timings {
    double load_seconds = 0, step_seconds = 0;
};

/// Opens the files at once, and puts them in place only in `finish`.
class Outputs {
public:
    Outputs(const OutputOptions& options, const EventFilter& filter, const Run& run);

    /// The run must not pass this step without a call of `observe`.
    [[nodiscard]] std::uint64_t next_step() const { return results_.next_step(); }
    /// Logs the events of the run's last `advance`, and takes the samples that are due.
    void observe(const Run& run);
    /// Writes the state, commits the files together with those of `group`, and prints the summary. `ending` is why the
    /// run ended, in a word.
    void finish(const Run& run, const Timings& timings, std::string_view ending, OutputGroup group = {});

private:
    const OutputOptions& options_;
    EventFilter filter_;
    std::optional<OutputFile> events_file_, state_file_;
    std::optional<EventWriter> log_;
    std::vector<Event> selected_;
    Results results_;
};

}  // namespace carom::app
