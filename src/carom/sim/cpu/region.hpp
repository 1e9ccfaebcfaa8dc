#pragma once

#include "carom/sim/cpu/paths.hpp"

namespace carom::engine {

/// Finds the exact history of some particles through a window, as if there were no others.
///
/// Events are taken in time order, but the paths need not be empty to begin with: an event that falls before the end
/// of a path cuts off what followed, and in turn all that this had caused. So two regions that were solved side by side
/// are joined by adding the meetings between them, which redoes only what those meetings change.
class alignas(128) Region {
public:
    /// Takes the particles of these ranks, each on its first leg.
    void open(const Window& window, const RankLimits& limits);
    /// Takes over other regions' particles and foreseen events. `limits` covers them all.
    void absorb(std::span<Region> others, const RankLimits& limits);

    /// Foresees what the first legs meet.
    void seed();
    /// Foresees the meetings between the particles that it was opened with and those within `others`.
    void seed_border(const RankLimits& others);
    /// Takes all the foreseen events, and those that follow. Returns false if that would need too many legs.
    [[nodiscard]] bool run();

    [[nodiscard]] std::size_t legs() const { return legs_.size(); }
    [[nodiscard]] std::size_t candidates() const { return candidates_; }

private:
    /// Spheres around the legs that have left their particles' spheres in the grid.
    struct Strays {
        std::array<std::vector<float>, 4> columns;
        std::vector<Leg*> legs;

        void add(const GridOrb& orb, Leg* leg);
        [[nodiscard]] GridOrb orb(std::size_t index) const;
    };

    class NoteTaker;

    template <typename Visit>
    void for_own_ranks(const Visit& visit) const;
    [[nodiscard]] Leg& first_of(std::uint32_t rank) const { return window_->firsts[window_->grid.items()[rank]]; }

    void foresee_stop(Leg& leg);
    void foresee(Leg& leg, Leg& other);
    void foresee_along(Leg& leg, const Leg& first);
    void foresee_all(Leg& leg, const GridOrb& orb);
    void push(const Meeting& meeting);

    void take(const Meeting& meeting);
    void cut(Leg& leg);
    [[nodiscard]] Leg& extend(Leg& leg, std::uint32_t depth);
    void set_off(Leg& leg);

    const Window* window_ = nullptr;
    RankLimits own_, limits_;  ///< Those that it was opened with, and those that it has now.
    std::vector<Meeting> queue_;
    std::vector<Leg*> reopened_;
    Strays strays_;
    Pool<Leg> legs_;
    Pool<Note> notes_;
    Buffer<std::uint32_t> found_;
    std::size_t size_ = 0, candidates_ = 0;
};

}  // namespace carom::engine
