#pragma once

#include <memory>
#include <tuple>
#include <variant>
#include <vector>

#include "carom/sim/cpu/bed.hpp"
#include "carom/sim/cpu/tracks.hpp"

// Each particle's path through a window of time, as a chain of legs that can be cut and grown again.
namespace carom::engine {

/// An event or a load that is logged only if the leg that holds it survives.
struct Note {
    std::variant<Event, Load> report;
    Note* next = nullptr;
};

struct Leg {
    /// When the chord stops by itself: at a collider, a periodic face or its end. Infinite if it outlasts the stage.
    double horizon = infinity;
    Ball ball;
    std::uint32_t depth = 0;           ///< How many events in a row, all at its start time, led to it.
    std::uint32_t partner = no_index;  ///< The slot of the particle whose impact began it.
    Flight flight;

    Leg *previous = nullptr, *next = nullptr;
    Leg* twin = nullptr;  ///< The other particle's leg that began with the same impact, in this window.

    Note* notes = nullptr;      ///< What happened at its start.
    std::uint32_t impacts = 0;  ///< Of the path up to here, that were only counted.
    bool noted = false;         ///< Whether the path up to here has any notes.
    bool alive = true;
    bool fresh = false;    ///< Not yet entered in the grid.
    bool implied = false;  ///< A first leg that meets no collider, which can be dropped and built again.

    /// Finds the horizon.
    void plan(const Stage& stage);

    [[nodiscard]] Track track() const { return {flight.position, flight.chord, flight.time, ball.radius}; }
    /// Whether both began with one impact.
    [[nodiscard]] bool parted_from(const Leg& other) const {
        return partner == other.ball.slot && other.partner == ball.slot && flight.time == other.flight.time &&
               depth == other.depth;
    }
};

/// A foreseen event: two legs meet, or one (`b` is null) stops by itself.
struct Meeting {
    double time;
    Leg *a, *b;

    [[nodiscard]] std::uint32_t depth() const {
        const auto after = [&](const Leg* leg) {
            return leg != nullptr && leg->flight.time == time ? leg->depth + 1 : 0;
        };
        return std::max(after(a), after(b));
    }

    /// Events at one time go by cause, and then by ids. That order is total, so it leaves exactly one right history.
    [[nodiscard]] bool before(const Meeting& other) const {
        return time != other.time ? time < other.time : tie_key() < other.tie_key();
    }

    /// Whether it comes before the event that now ends a leg.
    [[nodiscard]] bool cuts(const Leg& leg) const {
        const Leg* next = leg.next;
        return next == nullptr ||
               before({next->flight.time, next->previous, next->twin ? next->twin->previous : nullptr});
    }

    [[nodiscard]] bool stands() const { return a->alive && cuts(*a) && (b == nullptr || (b->alive && cuts(*b))); }

private:
    [[nodiscard]] std::tuple<std::uint32_t, ParticleId, ParticleId> tie_key() const {
        const ParticleId other = b != nullptr ? b->ball.id : no_index;
        return {depth(), std::min(a->ball.id, other), std::max(a->ball.id, other)};
    }
};

/// Hands out items that keep their addresses until it is cleared.
template <typename Item>
class Pool {
public:
    /// `make()` builds the item in its place.
    template <typename Make>
    Item& add(const Make& make) {
        if (size_ == chunks_.size() * chunk) chunks_.emplace_back().reset(chunk);
        Item* place = &chunks_[size_ / chunk][size_ % chunk];
        ++size_;
        return *new (place) Item(make());
    }
    /// It keeps no more memory than it is likely to need again.
void clear() {
chunks_.resize(std::min(chunks_.size(), size_ * 3 / 2 / chunk + 2));
size_ = 0;
}
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    static constexpr std::size_t chunk = 256;

    std::vector<Buffer<Item>> chunks_;
    std::size_t size_ = 0;
};

/// Every particle's path, by slot. Most meet nothing in a stage, so a first leg is only written out when it is asked
/// for.
class Paths {
public:
    /// Sets the particles on their first chords: those that the bed gave them, or else their own.
    void depart(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                const Workers& workers);
    /// Drops all that has happened in this window.
    void rewind();
    /// Logs what has happened in this window, and makes each path's last leg its first.
    void commit(Journals& journals, const Workers& workers);
    /// Logs that, takes the particles to the end of the stage, and stores them.
    void finish(Journals& journals, const Workers& workers);

    [[nodiscard]] const Bed& bed() const { return *bed_; }
    /// Of each path's last leg.
    [[nodiscard]] const Track* tracks() const { return tracks_.data(); }
    [[nodiscard]] bool has_legs(std::uint32_t slot) const { return lasts_[slot] != nullptr; }
    /// If the path has no leg yet, one is put in `spare`, which must last through the window.
    [[nodiscard]] Leg& last(std::uint32_t slot, Pool<Leg>& spare) {
        return has_legs(slot) ? *lasts_[slot] : imply_first(slot, spare);
    }
    /// What `last` will read.
    void prefetch(std::uint32_t slot) const {
        if (has_legs(slot)) return carom::prefetch(lasts_[slot]);
        for (int axis = 0; axis < 3; ++axis) {
            for (const auto& columns : {particles_->position, particles_->velocity, particles_->spin})
                __builtin_prefetch(columns[axis] + slot);
        }
        __builtin_prefetch(particles_->radius + slot);
        __builtin_prefetch(particles_->mass + slot);
        __builtin_prefetch(particles_->id + slot);
        __builtin_prefetch(particles_->mask + slot);
    }
    void end_with(Leg& leg) {
        lasts_[leg.ball.slot] = &leg;
        tracks_[leg.ball.slot] = leg.track();
    }

private:
    /// One thread's.
    struct alignas(128) Desk {
        Bundle bundle;
        Pool<Leg> firsts, old_firsts;
    };

    /// The first flight of a particle that no collider holds.
    [[nodiscard]] Flight plain_flight(std::uint32_t slot) const;
    [[nodiscard]] Leg& imply_first(std::uint32_t slot, Pool<Leg>& spare);
    void depart(const Watch& watch, std::uint32_t first, std::uint32_t end, Journal& journal, Desk& desk);
    void finish(std::uint32_t first, std::uint32_t end, Journal& journal);
    void report(std::uint32_t slot, Journal& journal) const;

    const Stage* stage_ = nullptr;
    const ParticlesView* particles_ = nullptr;
    const Bed* bed_ = nullptr;
    Buffer<Track> tracks_;
    Buffer<Leg*> lasts_;
    std::vector<Desk> desks_;
};

}  // namespace carom::engine
