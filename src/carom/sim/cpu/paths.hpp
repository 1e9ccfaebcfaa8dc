#pragma once

#include <memory>
#include <tuple>
#include <variant>
#include <vector>

#include "carom/collision/grid.hpp"
#include "carom/sim/flight/flight.hpp"

// Each particle's path through a window of time, as a chain of legs that can be cut and grown again.
namespace carom::engine {

/// An event or a load that is logged only if the leg that holds it survives.
struct Note {
    std::variant<Event, Load> report;
    Note* next = nullptr;
};

struct Leg {
    // What a neighbour's prediction reads comes first.
    Leg* last = nullptr;  ///< Of the path. Kept only in its first leg.
    Leg* previous = nullptr;
    double horizon = 0;  ///< When the chord stops by itself: at a collider, a periodic face or its end.
    Ball ball;
    std::uint32_t depth = 0;  ///< How many events in a row, all at its start time, led to it.
    bool bedded = false;
    bool clear = false;  ///< It meets no collider before the end of the stage.
    bool alive = true;
    Flight flight;

    Leg* next = nullptr;
    Leg* twin = nullptr;    ///< The other particle's leg that began with the same impact.
    Note* notes = nullptr;  ///< What happened at its start.
    std::uint32_t slot = 0;

    /// Finds where the chord stops.
    void plan(const Stage& stage);

    /// Around all of the ball's way along this leg between two times.
    [[nodiscard]] Orb orb(double from, double to) const {
        const double start = max(from, flight.time), half = max(min(to, horizon) - start, 0.0) / 2;
        return {flight.position + flight.chord * (start + half - flight.time),
                ball.radius + length(flight.chord) * half, ball.radius == 0};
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

/// What all the regions of one window share.
struct Window {
    const Stage& stage;
    double start, end;
    Grid& grid;
    std::span<Leg> firsts;  ///< By slot.
    bool has_bed;
    std::size_t most_legs;  ///< For a region, beyond a few for each of its particles.
};

}  // namespace carom::engine
