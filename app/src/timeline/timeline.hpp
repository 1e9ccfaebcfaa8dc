#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "app/src/timeline/event_log.hpp"
#include "app/src/timeline/history.hpp"
#include "app/src/timeline/measurement_history.hpp"
#include "app/src/timeline/rewinder.hpp"
#include "app/src/timeline/trails.hpp"

namespace carom::app {

using Clock = std::chrono::steady_clock;

struct TimelineOptions {
    unsigned threads = 0;
    std::size_t memory = std::size_t{768} << 20U;  ///< Bytes: three parts for checkpoints and one for events.
};

/// A session that can be looked at, at any time and in any order.
class Timeline {
public:
    struct Search {
        std::optional<Event> event{};
        bool finished = true;  ///< If not, the deadline passed, and another call goes on from there.
    };

    /// A recording that this release cannot run again, such as one from another version of the physics, is shown from
    /// its stored frames and sums, and cannot be changed.
    explicit Timeline(Session session, TimelineOptions options = {});

    /// Works toward a time until it is there, and returns true, or until the deadline has passed.
    bool reach(double time, Clock::time_point deadline = Clock::time_point::max());
    /// The first match after a time and before the end. To find it, the timeline may have to run ahead.
    [[nodiscard]] Search find_next(const EventFilter& filter, double time,
                                   Clock::time_point deadline = Clock::time_point::max());
    /// Counts from the next `reach` on.
    void set_extras(const InstantExtras& extras);
    [[nodiscard]] Instant instant();

    /// Changes the world at the end of the present step. What came after is forgotten.
    void apply(const Action& action);
    /// Changes to another session with the same start.
    void rewrite(Session session);

    [[nodiscard]] double time() const { return time_; }
    [[nodiscard]] double dt() const { return dt_; }
    [[nodiscard]] double start() const { return time_at(session().first_step()); }
    /// Where the scene or the recording ends, which may be never. A live run can go on past it.
    [[nodiscard]] double end() const;
    /// The last step that is known to have been reached.
    [[nodiscard]] std::uint64_t frontier() const { return frontier_; }
    [[nodiscard]] double time_at(std::uint64_t step) const { return double(step) * dt_; }

    [[nodiscard]] const Session& session() const { return rewinder_ ? rewinder_->session() : stored_; }
    /// What was ignored in the scene and its particle files. A recording has no warnings.
    [[nodiscard]] std::span<const std::string> warnings() const;
    [[nodiscard]] bool editable() const { return rewinder_.has_value(); }
    /// Throws `Error` unless the timeline is editable.
    [[nodiscard]] const Rewinder& rewinder() const;
    [[nodiscard]] std::shared_ptr<const EventLog> events() const { return log_; }
    [[nodiscard]] const History& history() const { return history_; }
    [[nodiscard]] std::shared_ptr<const MeasurementHistory::Table> measurements() {
        return measurement_history_.table();
    }

private:
    void start_running(const Session& session, const TimelineOptions& options);
    [[nodiscard]] std::vector<SurfaceMap> stored_maps();
    void read_stored_events(const Recording& recording);
    void reach_stored_frames(double time);
    void stand_at_or_before(std::uint64_t step);
    void advance(bool keep_paths);
    void forget_after(std::uint64_t step);
    void require_editable() const;
    [[nodiscard]] bool reruns_cheaply() const;
    void note_scenery();

    std::optional<Rewinder> rewinder_;
    Session stored_;
    std::optional<World> mapped_;  ///< The stored snapshot whose maps were last shown.
    double dt_, time_ = 0;
    std::uint64_t frontier_ = 0;
    std::optional<std::uint64_t> stopped_at_;

    InstantExtras extras_;
    std::shared_ptr<const StepPaths> paths_;
    std::shared_ptr<const Scenery> scenery_;
    std::vector<IdRange> named_sets_;
    Trails trails_;
    bool trails_stale_ = false;
    std::shared_ptr<EventLog> log_;
    History history_;
    MeasurementHistory measurement_history_;
};

}  // namespace carom::app
