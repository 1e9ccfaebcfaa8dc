#pragma once

#include <tuple>
#include <variant>

#include "parallel/src/memory.hpp"
#include "sim/src/toi/clump_flight.hpp"
#include "sim/src/toi/swept_sphere.hpp"

// A path is a chain of segments, each from one event to the next.
namespace carom::engine {

/// An event or a load that is logged only if the segment that holds it survives.
struct PendingReport {
    std::variant<Event, Load> report;
    PendingReport* next = nullptr;
};

struct PathSegment {
    /// When the chord stops by itself: at a collider, a periodic face or its end. Infinite if it outlasts the stage.
    double horizon = infinity;
    Ball ball;
    std::uint32_t depth = 0;           ///< How many events in a row, all at its start time, led to it.
    std::uint32_t partner = no_index;  ///< The slot of the particle whose impact began it.
    ParticleState state;
    ClumpFlight* clump = nullptr;  ///< None for a ball or a point.

    PathSegment *previous = nullptr, *next = nullptr;
    PathSegment* twin = nullptr;  ///< The other particle's segment that began with the same impact, in this window.

    PendingReport* reports = nullptr;  ///< What happened at its start.
    std::uint32_t impacts = 0;         ///< Of the path up to here, that were only counted.
    bool has_reports = false;          ///< Whether the path up to here has any reports.
    bool alive = true;
    bool fresh = false;        ///< Not yet entered in the grid.
    bool implied = false;      ///< A first segment that meets no collider, which can be dropped and built again.
    bool meets_joint = false;  ///< Whether it ends with an impulse on a joint.

    /// Finds the horizon.
    void plan(const Stage& stage);

    [[nodiscard]] SweptSphere swept_sphere() const {
        return {state.position, state.chord_velocity, state.time, ball.radius};
    }
    [[nodiscard]] FlyingSpheres spheres() const { return {ball, state, clump}; }
    /// Whether both began with one impact.
    [[nodiscard]] bool parted_from(const PathSegment& other) const {
        return partner == other.ball.slot && other.partner == ball.slot && state.time == other.state.time &&
               depth == other.depth;
    }
};

/// Holds segments until it is cleared.
class SegmentPool {
public:
    /// `make()` returns the segment. It gets a copy of the clump that it points to.
    template <typename Make>
    PathSegment& add(const Make& make) {
        PathSegment& segment = segments_.add(make);
        if (segment.clump != nullptr) segment.clump = &clumps_.add([&] { return *segment.clump; });
        return segment;
    }
    void clear() { segments_.clear(), clumps_.clear(); }
    [[nodiscard]] std::size_t size() const { return segments_.size(); }

private:
    Pool<PathSegment> segments_;
    Pool<ClumpFlight> clumps_;
};

/// A predicted event: two segments meet, or one (`b` is null) stops by itself.
struct ToiEvent {
    double time;
    PathSegment *a, *b;

    [[nodiscard]] std::uint32_t depth() const {
        const auto after = [&](const PathSegment* segment) {
            return segment != nullptr && segment->state.time == time ? segment->depth + 1 : 0;
        };
        return std::max(after(a), after(b));
    }

    /// Events at one time go by cause, and then by ids. That order is total, so it leaves exactly one right history.
    [[nodiscard]] bool before(const ToiEvent& other) const {
        return time != other.time ? time < other.time : tie_key() < other.tie_key();
    }

    /// Whether it comes before the event that now ends a segment.
    [[nodiscard]] bool cuts(const PathSegment& segment) const {
        const PathSegment* next = segment.next;
        return next == nullptr ||
               before({next->state.time, next->previous, next->twin ? next->twin->previous : nullptr});
    }

    [[nodiscard]] bool is_valid() const { return a->alive && cuts(*a) && (b == nullptr || (b->alive && cuts(*b))); }

private:
    [[nodiscard]] std::tuple<std::uint32_t, ParticleId, ParticleId> tie_key() const {
        const ParticleId other = b != nullptr ? b->ball.id : no_index;
        return {depth(), std::min(a->ball.id, other), std::max(a->ball.id, other)};
    }
};

}  // namespace carom::engine
