#include "carom/sim/cpu/region.hpp"

#include <algorithm>

#include "carom/sim/flight/encounter.hpp"

namespace carom::engine {
namespace {

constexpr auto later = [](const Meeting& a, const Meeting& b) { return b.before(a); };

std::size_t size_of(const RankLimits& limits) {
    std::size_t size = 0;
    for (unsigned level = 0; level < RankLimits::most_levels; ++level) size += limits.end[level] - limits.first[level];
    return size;
}

}  // namespace

void Leg::plan(const Stage& stage) {
    bedded = flight.gait == Gait::bedded;
    clear = true;
    horizon = -infinity;
    if (flight.done(stage)) return;
    const Stop stop = first_stop(stage, chord_of(stage, ball, flight));
    horizon = time_of(flight, stop);
    clear = !stop.hit && horizon == stage.duration;
}

/// Appends to a leg's notes.
class Region::NoteTaker {
public:
    NoteTaker(Pool<Note>& pool, Leg& leg) : pool_(pool), tail_(&leg.notes) {}

    template <typename Report>
    void operator()(const Report& report) {
        *tail_ = &pool_.add({report});
        tail_ = &(*tail_)->next;
    }

private:
    Pool<Note>& pool_;
    Note** tail_;
};

void Region::Strays::add(const GridOrb& orb, Leg* leg) {
    for (int column = 0; column < 4; ++column) {
        columns[column].resize(legs.size() + 1 + group_size);
        columns[column][legs.size()] = column < 3 ? orb.centre[column] : orb.radius;
    }
    legs.push_back(leg);
}

GridOrb Region::Strays::orb(std::size_t index) const {
    return {{columns[0][index], columns[1][index], columns[2][index]}, columns[3][index]};
}

void Region::open(const Window& window, const RankLimits& limits) {
    window_ = &window;
    own_ = limits_ = limits;
    size_ = size_of(limits);
    candidates_ = 0;
    queue_.clear();
    strays_.legs.clear();
    legs_.clear();
    notes_.clear();
    found_.reset(window.firsts.size() + group_size);
}

void Region::absorb(std::span<Region> others, const RankLimits& limits) {
    limits_ = limits;
    size_ = size_of(limits);
    for (Region& other : others) {
        for (const Meeting& meeting : other.queue_) push(meeting);
        other.queue_.clear();
        for (std::size_t stray = 0; stray < other.strays_.legs.size(); ++stray) {
            if (other.strays_.legs[stray]->alive) strays_.add(other.strays_.orb(stray), other.strays_.legs[stray]);
        }
        other.strays_.legs.clear();
    }
    for (std::size_t stray = 0; stray < strays_.legs.size(); ++stray) {
        if (strays_.legs[stray]->alive) foresee_all(*strays_.legs[stray], strays_.orb(stray));
    }
}

template <typename Visit>
void Region::for_own_ranks(const Visit& visit) const {
    for (std::size_t level = 0; level < window_->grid.levels().size(); ++level) {
        const bool passive = window_->grid.levels()[level].passive;
        for (std::uint32_t rank = own_.first[level]; rank < own_.end[level]; ++rank) visit(rank, passive);
    }
}

void Region::seed() {
    const Grid& grid = window_->grid;
    for_own_ranks([&](std::uint32_t rank, bool passive) {
        Leg& leg = first_of(rank);
        foresee_stop(leg);
        // Each pair is looked at from its lower rank, or from its one free side: in a bed, most need not look at all.
        if (leg.bedded) return;
        const auto found =
            grid.scan({grid.orb(rank), passive, window_->has_bed ? 0 : rank + 1}, limits_, found_.data());
        candidates_ += found.size();
        for (const std::uint32_t other_rank : found) {
            Leg& other = first_of(other_rank);
            if (other_rank > rank || other.bedded) foresee(leg, other);
        }
    });
}

void Region::seed_border(const RankLimits& others) {
    const Grid& grid = window_->grid;
    for_own_ranks([&](std::uint32_t rank, bool passive) {
        for (const std::uint32_t other : grid.scan({grid.orb(rank), passive}, others, found_.data())) {
            for (Leg* leg = &first_of(rank); leg != nullptr; leg = leg->next) foresee_along(*leg, first_of(other));
        }
    });
}

void Region::push(const Meeting& meeting) {
    queue_.push_back(meeting);
    std::push_heap(queue_.begin(), queue_.end(), later);
}

void Region::foresee_stop(Leg& leg) {
    if (!leg.clear && leg.horizon < window_->end) push({leg.horizon, &leg, nullptr});
}

void Region::foresee(Leg& leg, Leg& other) {
    const double reach = leg.ball.radius + other.ball.radius;
    const double time = touch_time(window_->stage, leg.flight, other.flight, reach);
    if (!(time < window_->end) || time > min(leg.horizon, other.horizon)) return;
    // Two that have just met are parting, whatever rounding says.
    const bool skips = (leg.bedded && other.bedded) || leg.twin == &other || (leg.ball.mask & other.ball.mask) == 0 ||
                       reach == 0 || leg.slot == other.slot || time < window_->start;
    const Meeting meeting{time, &leg, &other};
    if (!skips && meeting.cuts(leg) && meeting.cuts(other)) push(meeting);
}

/// Against each leg of a path that overlaps it in time.
void Region::foresee_along(Leg& leg, const Leg& first) {
    for (Leg* other = first.last; other != nullptr; other = other->previous) {
        foresee(leg, *other);
        if (other->flight.time < leg.flight.time) return;
    }
}

void Region::foresee_all(Leg& leg, const GridOrb& orb) {
    const Grid& grid = window_->grid;
    const std::uint32_t own = grid.rank_of(leg.slot);
    for (const std::uint32_t rank : grid.scan({orb, leg.ball.radius == 0}, limits_, found_.data())) {
        if (rank != own) foresee_along(leg, first_of(rank));
    }
    if (strays_.legs.empty()) return;

    const auto& [x, y, z, radius] = strays_.columns;
    const auto count = std::uint32_t(strays_.legs.size());
    if (count + group_size > found_.size()) found_.reset(count + group_size);
    const unsigned found = with_simd([&](auto simd) {
        return scan_list<simd()>({x.data(), y.data(), z.data(), radius.data()}, count, grid.period(), orb,
                                 found_.data());
    });
    for (const std::uint32_t stray : found_.all().first(found)) {
        if (strays_.legs[stray]->alive) foresee(leg, *strays_.legs[stray]);
    }
}

bool Region::run() {
    const std::size_t most_legs = legs_.size() + 4 * size_ + window_->most_legs;
    while (!queue_.empty()) {
        std::pop_heap(queue_.begin(), queue_.end(), later);
        const Meeting meeting = queue_.back();
        queue_.pop_back();
        if (meeting.stands()) take(meeting);
        if (legs_.size() > most_legs) return false;
    }
    return true;
}

void Region::take(const Meeting& meeting) {
    const Stage& stage = window_->stage;
    reopened_.clear();
    cut(*meeting.a);
    if (meeting.b != nullptr) cut(*meeting.b);
    for (std::size_t done = 0; done < reopened_.size(); ++done) cut(*reopened_[done]);

    const std::uint32_t depth = meeting.depth();
    if (meeting.b == nullptr) {
        Leg& leg = extend(*meeting.a, depth);
        const Chord chord = chord_of(stage, leg.ball, leg.flight);
        NoteTaker log(notes_, leg);
        land(stage, leg.ball, leg.flight, chord, first_stop(stage, chord), log);
        leg.plan(stage);
        set_off(leg);
    } else {
        const bool ordered = meeting.a->ball.id < meeting.b->ball.id;
        Leg& a = extend(ordered ? *meeting.a : *meeting.b, depth);
        Leg& b = extend(ordered ? *meeting.b : *meeting.a, depth);
        a.twin = &b;
        b.twin = &a;
        collide<NoteTaker>(stage, {a.ball, a.flight, {notes_, a}}, {b.ball, b.flight, {notes_, b}}, meeting.time);
        a.plan(stage);
        b.plan(stage);
        set_off(a);
        set_off(b);
    }

    for (Leg* leg : reopened_) {
        if (!leg->alive || leg->next != nullptr) continue;
        foresee_stop(*leg);
        foresee_all(*leg, window_->grid.convert(leg->orb(window_->start, window_->end)));
    }
}

/// Drops all that follows a leg. The legs that those had ended by an impact are left in `reopened_`, to be cut too.
void Region::cut(Leg& leg) {
    if (!leg.alive || leg.next == nullptr) return;
    for (Leg* dropped = leg.next; dropped != nullptr; dropped = dropped->next) {
        dropped->alive = false;
        if (dropped->twin != nullptr && dropped->twin->alive) reopened_.push_back(dropped->twin->previous);
    }
    leg.next = nullptr;
    window_->firsts[leg.slot].last = &leg;
}

Leg& Region::extend(Leg& leg, std::uint32_t depth) {
    Leg& next = legs_.add(leg);
    next.previous = &leg;
    next.twin = nullptr;
    next.notes = nullptr;
    next.depth = depth;
    window_->firsts[leg.slot].last = leg.next = &next;
    return next;
}

/// Lets the neighbours find a new leg, and foresees what it meets.
void Region::set_off(Leg& leg) {
    if (leg.flight.done(window_->stage)) return;
    Grid& grid = window_->grid;
    const GridOrb orb = grid.convert(leg.orb(window_->start, window_->end));
    foresee_stop(leg);
    foresee_all(leg, orb);
    if (!grid.grow(grid.rank_of(leg.slot), orb)) strays_.add(orb, &leg);
}

}  // namespace carom::engine
