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
    std::uint32_t slot = 0;
    std::uint32_t depth = 0;  ///< How many events in a row, all at its start time, led to it.
    Flight flight;

    Leg *previous = nullptr, *next = nullptr;
    Leg* twin = nullptr;               ///< The other particle's leg that began with the same impact, in this window.
    std::uint32_t partner = no_index;  ///< That particle's slot.
    std::uint32_t impacts = 0;         ///< Of the path up to here, that were only counted.
    Note* notes = nullptr;             ///< What else happened at its start.
    bool noted = false;                ///< Whether the path up to here has any notes.
    bool alive = true;

    /// Finds the horizon.
    void plan(const Stage& stage);

    [[nodiscard]] Track track() const { return {flight.position, flight.chord, flight.time, ball.radius}; }
    /// Whether both began with one impact.
    [[nodiscard]] bool parted_from(const Leg& other) const {
        return partner == other.slot && other.partner == slot && flight.time == other.flight.time &&
               depth == other.depth;
    }
    void prefetch() const {
        for (std::size_t line = 0; line < sizeof(Leg); line += 64)
            __builtin_prefetch(reinterpret_cast<const char*>(this) + line);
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
    Item& add(const Item& item) {
        if (size_ == chunks_.size() * chunk) chunks_.emplace_back().reset(chunk);
        Item& place = chunks_[size_ / chunk][size_ % chunk];
        ++size_;
        return place = item;
    }
    void clear() { size_ = 0; }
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
    void open(const Stage& stage, const ParticlesView& particles, const Bed& bed);
    /// Sets particles on their first chords: those that the bed gave them, or else their own.
    void depart(std::uint32_t first, std::uint32_t end, Journal& journal);
    /// Drops all that has happened in this window.
    void rewind();
    /// Logs what has happened in this window, and makes each path's last leg its first.
    void commit(std::uint32_t first, std::uint32_t end, Journal& journal);
    /// Logs that, takes the particles to the end of the stage, and stores them.
    void finish(std::uint32_t first, std::uint32_t end, Journal& journal);

    [[nodiscard]] const Bed& bed() const { return *bed_; }
    /// Of each path's last leg.
    [[nodiscard]] const Track* tracks() const { return tracks_.data(); }
    [[nodiscard]] bool has_legs(std::uint32_t slot) const { return lasts_[slot] != nullptr; }
    [[nodiscard]] Leg& last(std::uint32_t slot) { return has_legs(slot) ? *lasts_[slot] : build_first(slot); }
    void prefetch(std::uint32_t slot) const { (has_legs(slot) ? *lasts_[slot] : firsts_[slot]).prefetch(); }
    void end_with(Leg& leg) {
        lasts_[leg.slot] = &leg;
        tracks_[leg.slot] = leg.track();
    }

private:
    /// The first flight of a particle that no collider holds.
    [[nodiscard]] Flight plain_flight(std::uint32_t slot) const;
    [[nodiscard]] Leg& build_first(std::uint32_t slot);
    void report(std::uint32_t slot, Journal& journal) const;

    const Stage* stage_ = nullptr;
    const ParticlesView* particles_ = nullptr;
    const Bed* bed_ = nullptr;
    Buffer<Track> tracks_;
    Buffer<Leg*> lasts_;
    Buffer<Leg> firsts_;
};

}  // namespace carom::engine
