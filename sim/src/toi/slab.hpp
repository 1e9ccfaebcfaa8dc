#pragma once

#include "sim/src/toi/calendar_queue.hpp"
#include "sim/src/toi/joint_flight.hpp"
#include "sim/src/toi/paths.hpp"
#include "sim/src/toi/segment_log.hpp"

namespace carom::engine {

/// What all the slabs of one window of time share.
struct Window {
    const Stage& stage;
    double start, end;
    Grid& grid;
    Paths& paths;
    bool keeps_events;
    std::size_t most_segments;  ///< For a slab, beyond a few for each of its particles.
    bool may_stop;              ///< Whether the stage can be given up at an overrun.
};

/// A stage may go on for this many times the `longest_stage` of a contact that has begun in it.
inline constexpr double overrun_margin = 2;

/// A sign that a stage is too long, and the length that would have done.
struct Overrun {
    double time = infinity, better_length = infinity;
    bool is_exact = false;  ///< Whether a shorter stage would miss the point, since it is to end just after an impact.

    auto operator<=>(const Overrun&) const = default;
};

/// Finds the exact history of the particles in one slab of space through a window, as if there were no others.
///
/// An event that falls before the end of a path cuts off what followed, and in turn all that this had caused. That is
/// the rollback of Time Warp (Jefferson, "Virtual Time", 1985), and any order of work ends in the one right history.
/// Events are taken in batches, roughly by time, which leaves little to redo. Two slabs that were solved side by side
/// are joined by adding the events between them.
class alignas(128) Slab {
public:
    /// Takes the particles of these ranks, each on its first segment.
    void open(const Window& window, const RankLimits& limits);
    /// Predicts what the first segments meet.
    void seed();
    /// Takes all the predicted events, and those that follow. Returns false if that would need too many segments.
    [[nodiscard]] bool run();
    /// An impact on a joint depends on all the earlier ones, wherever they are. So `run` leaves them, and their paths
    /// end there. Once this slab holds all the particles, it takes them in time order, each with all that follows from
    /// it. No later event can then undo one. Returns false as `run` does.
    [[nodiscard]] bool run_joints(std::span<JointFlight> joints);

    /// Finds which of the particles that it was opened with may meet those within `others`. Changes no path.
    void find_border_pairs(const RankLimits& others);
    /// Takes over the particles of `all`, whose first half it holds already, and predicts what their borders have
    /// found.
    void merge(std::span<Slab> all, const RankLimits& limits);

    [[nodiscard]] std::size_t segments() const { return segments_.size(); }
    [[nodiscard]] Overrun first_overrun() const;

private:
    /// Spheres around the segments that have left their particles' spheres in the grid.
    struct Overflow {
        std::array<std::vector<float>, 4> columns;
        std::vector<PathSegment*> segments;

        void add(const GridSphere& sphere, PathSegment* segment);
    };

    template <typename Ask, typename Visit>
    void scan_own(const RankLimits& limits, const Ask& ask, const Visit& visit);
    [[nodiscard]] PathSegment& last(std::uint32_t slot) { return window_->paths.last(slot, firsts_); }
    [[nodiscard]] GridSphere sphere_of(const PathSegment& segment) const;

    void list_queries();
    void look_from(const Overflow& overflow, const RankLimits& limits);
    [[nodiscard]] bool take_batch();
    void predict_stop(PathSegment& segment);
    void predict(PathSegment& segment, PathSegment& other);
    void predict_clumps(PathSegment& segment, PathSegment& other);
    void predict_overlap(const PathSegment& segment, const PathSegment& other);
    void predict_along(PathSegment& segment, std::uint32_t slot);
    void predict_overflow();
    void predict_pairs(bool recent);
    void predict_changed();

    void take(const ToiEvent& event, std::span<JointFlight> joints = {});
    [[nodiscard]] SegmentLog log_of(PathSegment& segment) { return {segment, reports_, window_->keeps_events}; }
    /// Notes that the contact solver must take two segments, or one twice, within `limit` of their start.
    void limit_stage(double limit, const PathSegment& a, const PathSegment& b);
    void cut(PathSegment& segment);
    [[nodiscard]] PathSegment& extend(PathSegment& segment, std::uint32_t depth);
    void append(PathSegment& segment);

    const Window* window_ = nullptr;
    RankLimits own_, limits_;  ///< Those that it was opened with, and those that it has now.
    std::size_t size_ = 0;
    CalendarQueue queue_;
    Overflow overflow_;
    SegmentPool segments_, firsts_;
    Pool<PendingReport> reports_;

    std::vector<ToiEvent> batch_, postponed_;
    std::vector<ToiEvent> joint_events_;  ///< A heap, with the earliest on top.
    std::vector<PathSegment*> changed_;   ///< New or reopened, and yet to be looked at.
    std::vector<std::tuple<Overrun, const PathSegment*, const PathSegment*>>
        overruns_;  ///< Each holds if both last till then.
    std::vector<SlotPair> pairs_;
    std::vector<GridQuery> queries_;
    Buffer<std::uint32_t> passed_;
};

}  // namespace carom::engine
