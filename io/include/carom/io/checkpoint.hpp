#pragma once

#include <cstdint>
#include <vector>

#include "carom/io/event_filter.hpp"
#include "carom/sim/snapshot.hpp"

namespace carom {

/// The progress of one entry of the script.
struct ScriptEntryState {
    /// An action that waits for its step.
    struct Due {
        std::uint64_t step = 0;
        ParticleId particle = 0;  ///< The particle of the event that triggered it.

        bool operator==(const Due&) const = default;
    };

    std::uint64_t count = 0;  ///< Matching events so far, or steps at rest in a row.
    bool finished = false;    ///< It will not be triggered again.
    std::vector<Due> due{};

    bool operator==(const ScriptEntryState&) const = default;
};

/// What a run remembers beside its world.
struct RunState {
    std::vector<ScriptEntryState> entries{};
    std::vector<IdRange> named_sets{};
    bool stopped = false;

    bool operator==(const RunState&) const = default;
};

/// With the scene's script, everything that shapes a run's future.
struct Checkpoint {
    Snapshot world{};
    RunState run{};

    bool operator==(const Checkpoint&) const = default;
};

}  // namespace carom
