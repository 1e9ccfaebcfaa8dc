#pragma once

#include "sim/src/toi/calendar_queue.hpp"
#include "sim/src/toi/paths.hpp"

namespace carom::engine {

/// What all the regions of one window of time share.
struct Window {
    const Stage& stage;
    double start, end;
    Grid& grid;
    Paths& paths;
    bool keeps_events;
    std::size_t most_legs;  ///< For a region, beyond a few for each of its particles.
};

/// Finds the exact history of some particles through a window, as if there were no others.
///
/// An event that falls before the end of a path cuts off what followed, and in turn all that this had caused. So any
/// order of work ends in the one right history. Events are taken in batches, roughly by time, which leaves little to
/// redo. Two regions that were solved side by side are joined by adding the meetings between them.
class alignas(128) Region {
public:
    /// Takes the particles of these ranks, each on its first leg.
    void open(const Window& window, const RankLimits& limits);
    /// Foresees what the first legs meet.
    void seed();
    /// Takes all the foreseen events, and those that follow. Returns false if that would need too many legs.
    [[nodiscard]] bool run();

    /// Finds which of the particles that it was opened with may meet those within `others`. Changes no path.
    void watch_border(const RankLimits& others);
    /// Takes over the particles of `all`, whose first half it holds already, and foresees what their borders have
    /// found.
    void absorb(std::span<Region> all, const RankLimits& limits);

    [[nodiscard]] std::size_t legs() const { return legs_.size(); }

private:
    /// Spheres around the legs that have left their particles' spheres in the grid.
    struct Strays {
        std::array<std::vector<float>, 4> columns;
        std::vector<Leg*> legs;

        void add(const GridOrb& orb, Leg* leg);
    };

    class NoteTaker;

    template <typename Ask, typename Visit>
    void scan_own(const RankLimits& limits, const Ask& ask, const Visit& visit);
    [[nodiscard]] Leg& last(std::uint32_t slot) { return window_->paths.last(slot, firsts_); }
    [[nodiscard]] GridOrb orb_of(const Leg& leg) const;

    void list_queries();
    void look_from(const Strays& strays, const RankLimits& limits);
    void foresee_stop(Leg& leg);
    void foresee(Leg& leg, Leg& other);
    void foresee_along(Leg& leg, std::uint32_t slot);
    void foresee_strays();
    void foresee_pairs(bool recent);
    void foresee_changed();

    void take(const Meeting& meeting);
    void cut(Leg& leg);
    [[nodiscard]] Leg& extend(Leg& leg, std::uint32_t depth);
    void set_off(Leg& leg);

    const Window* window_ = nullptr;
    RankLimits own_, limits_;  ///< Those that it was opened with, and those that it has now.
    std::size_t size_ = 0;
    Agenda agenda_;
    Strays strays_;
    Pool<Leg> legs_, firsts_;
    Pool<Note> notes_;

    std::vector<Meeting> batch_;
    std::vector<Leg*> changed_;  ///< New or reopened, and yet to be looked at.
    std::vector<SlotPair> pairs_;
    std::vector<GridQuery> queries_;
    Buffer<std::uint32_t> passed_;
};

}  // namespace carom::engine
