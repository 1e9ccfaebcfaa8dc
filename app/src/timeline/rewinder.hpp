#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "carom/io/recording.hpp"
#include "carom/run/run.hpp"

namespace carom::app {

/// A start and all that the user did to it, which together fix every later step.
struct Session {
    std::shared_ptr<const Scene> scene{};
    std::optional<Recording> recording{};  ///< If there is one, the session starts with it.
    std::uint64_t recorded_until = 0;      ///< The last step at which the session still follows the recording.
    std::vector<TimedAction> actions{};

    [[nodiscard]] static Session of(Scene scene);
    [[nodiscard]] static Session of(const Recording& recording);

    [[nodiscard]] std::uint64_t first_step() const { return recording ? recording->first_step() : 0; }
};

/// A run that can go back, by restoring a checkpoint and stepping on from it. Checkpoints are evenly spaced, and when
/// they outgrow their budget every other one is dropped.
class Rewinder {
public:
    Rewinder(Session session, Execution execution, std::size_t budget_bytes);

    [[nodiscard]] const Session& session() const { return session_; }
    [[nodiscard]] const Run& run() const { return run_; }
    [[nodiscard]] std::uint64_t step() const { return run_.world().steps(); }
    /// The run as it was before any step or action.
    [[nodiscard]] Run start() const;
    [[nodiscard]] std::size_t bytes_held() const { return bytes_; }

    /// Takes a step, and applies the actions that the session has for it. If it throws, the run has gone back.
    void advance();
    /// The latest step, at or before this one, that can be restored.
    [[nodiscard]] std::uint64_t checkpoint_before(std::uint64_t step) const;
    void restore(std::uint64_t step);

    /// Adds an action to the session now, and drops the later ones.
    void apply(const Action& action);
    /// Changes to another session with the same start. Returns the last step at which the two agree, and stands before
    /// it.
    std::uint64_t rewrite(Session session);

private:
    void keep_checkpoint();
    void thin_checkpoints();
    void forget_after(std::uint64_t step);
    void apply_due_actions();

    Session session_;
    Run run_;
    std::map<std::uint64_t, Checkpoint> checkpoints_;  ///< Each is from before its step's actions.
    std::uint64_t spacing_ = 16;
    std::size_t budget_, bytes_ = 0;
};

}  // namespace carom::app
