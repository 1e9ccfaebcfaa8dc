#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "carom/io/output_group.hpp"
#include "carom/run/run.hpp"

namespace carom {

struct RecordingOptions {
    /// Stored frames a simulated second; with 0, only the first and the last. Default: one in 8 steps.
    std::optional<double> frame_rate{};
    /// Simulated seconds. A seek runs no more than this again. Default: 240 steps.
    std::optional<double> snapshot_interval{};
    EventFilter events{};  ///< Which events to store.
};

/// Writes a recording as a run goes. The file plays, up to the last half second of work, even if the process is killed.
/// An older file of that name is kept until the recording is finished; see `OutputFile::show_while_writing`.
class Recorder {
public:
    /// Replaces `file` with a recording that starts at the run's present step. The run must keep its events.
    Recorder(const std::filesystem::path& file, const Run& run, const RecordingOptions& options = {});
    Recorder(Recorder&& other) noexcept;
    Recorder& operator=(Recorder&& other) noexcept;
    ~Recorder();

    /// Call it after each single step.
    void add_step(const Run& run);
    /// Call it after each `Run::apply` that succeeded.
    void add_action(const Action& action);
    /// Stores the final state and marks the recording complete.
    void finish(const Run& run);
    /// The same, but an older file is given up only when the group is committed.
    void finish(const Run& run, OutputGroup& group);

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Records a past interaction by running it again from `start`, with the outside actions in their order.
void record(const std::filesystem::path& file, Run start, std::span<const TimedAction> actions, std::uint64_t last_step,
            const RecordingOptions& options = {});

}  // namespace carom
