#include "carom/sim/cpu/region.hpp"

#include <algorithm>

#include "carom/sim/flight/encounter.hpp"

namespace carom::engine {
namespace {

/// Enough for the misses of the cache to overlap, and few enough to stay in it.
constexpr std::size_t pairs_at_once = 256;

std::size_t size_of(const RankLimits& limits) {
    std::size_t size = 0;
    for (unsigned level = 0; level < RankLimits::most_levels; ++level) size += limits.end[level] - limits.first[level];
    return size;
}

}  // namespace

/// Appends to a leg's notes.
class Region::NoteTaker {
public:
    NoteTaker(Region& region, Leg& leg) : region_(region), leg_(leg), tail_(&leg.notes) {}

    template <typename Report>
    void operator()(const Report& report) {
        if constexpr (std::is_same_v<Report, Event>) {
            if (report.kind == EventKind::impact && !region_.window_->keeps_events) {
                ++leg_.impacts;
                return;
            }
        }
        leg_.noted = true;
        *tail_ = &region_.notes_.add({report});
        tail_ = &(*tail_)->next;
    }

private:
    Region& region_;
    Leg& leg_;
    Note** tail_;
};

void Region::Strays::add(const GridOrb& orb, Leg* leg) {
    for (int column = 0; column < 4; ++column) {
        columns[column].resize(legs.size() + 1 + group_size);
        columns[column][legs.size()] = column < 3 ? orb.centre[column] : orb.radius;
    }
    legs.push_back(leg);
}

void Region::open(const Window& window, const RankLimits& limits) {
    window_ = &window;
    own_ = limits_ = limits;
    size_ = size_of(limits);
    agenda_.open(window.start, window.end, size_ / 64 + 8);
    strays_.legs.clear();
    legs_.clear();
    notes_.clear();
    pairs_.clear();
    found_.reset(window.grid.items().size() + pairs_at_once + group_size);
}

template <typename Visit>
void Region::for_own_ranks(const Visit& visit) const {
    const Grid& grid = window_->grid;
    for (std::size_t level = 0; level < grid.levels().size(); ++level) {
        const bool passive = grid.levels()[level].passive;
        for (std::uint32_t rank = own_.first[level]; rank < own_.end[level]; ++rank)
            visit(rank, grid.items()[rank], passive);
    }
}

GridOrb Region::orb_of(const Leg& leg) const {
    return window_->grid.convert(leg.track().orb(window_->start, min(window_->end, leg.horizon)));
}

void Region::seed() {
    const Grid& grid = window_->grid;
    const Paths& paths = window_->paths;
    const Bed& bed = paths.bed();
    for_own_ranks([&](std::uint32_t rank, std::uint32_t slot, bool passive) {
        if (paths.has_legs(slot)) foresee_stop(window_->paths.last(slot));
        // Each pair is looked at from its lower rank, or from its one free side: in a bed, most need not look at all.
        if (bed.carries(slot)) return;
        for (const std::uint32_t found :
             grid.scan({grid.orb(rank), passive, bed.empty() ? rank + 1 : 0}, limits_, found_.data())) {
            const std::uint32_t other = grid.items()[found];
            if (found > rank || bed.carries(other)) pairs_.push_back({slot, other});
        }
        if (pairs_.size() >= pairs_at_once) foresee_pairs(false);
    });
    foresee_pairs(false);
}

void Region::watch_border(const RankLimits& others) {
    const Grid& grid = window_->grid;
    const Paths& paths = window_->paths;
    for_own_ranks([&](std::uint32_t rank, std::uint32_t slot, bool passive) {
        if (!grid.reaches(rank, others)) return;
        for (const std::uint32_t found : grid.scan({grid.orb(rank), passive}, others, found_.data())) {
            const std::uint32_t other = grid.items()[found];
            const bool plain = !paths.has_legs(slot) && !paths.has_legs(other);
            if (plain && paths.bed().carries(slot) && paths.bed().carries(other)) continue;
            if (!plain || touch_time(window_->stage, paths.tracks()[slot], paths.tracks()[other]) < window_->end)
                pairs_.push_back({slot, other});
        }
    });
}

void Region::absorb(std::span<Region> all, const RankLimits& limits) {
    limits_ = limits;
    size_ = size_of(limits);
    for (Region& region : all) {
        for (const auto [slot, other] : region.pairs_) {
            for (Leg* leg = &window_->paths.last(slot); leg != nullptr; leg = leg->previous) foresee_along(*leg, other);
        }
        region.pairs_.clear();
        if (&region == this) continue;
        for (Leg* stray : region.strays_.legs) strays_.add(orb_of(*stray), stray);
        region.strays_.legs.clear();
    }
    changed_ = strays_.legs;
    foresee_changed();
}

void Region::foresee_stop(Leg& leg) {
    if (leg.horizon < window_->end && leg.horizon > -infinity) agenda_.add({leg.horizon, &leg, nullptr});
}

void Region::foresee(Leg& leg, Leg& other) {
    const double time = touch_time(window_->stage, leg.track(), other.track());
    if (!(time < window_->end) || time > min(leg.horizon, other.horizon) || time < window_->start) return;
    const bool ignore_each_other = (leg.flight.gait == Gait::bedded && other.flight.gait == Gait::bedded) ||
                                   (leg.ball.mask & other.ball.mask) == 0 || leg.ball.radius + other.ball.radius == 0;
    // Two that have just met are parting, whatever rounding says.
    if (ignore_each_other || leg.parted_from(other) || leg.slot == other.slot) return;
    const Meeting meeting{time, &leg, &other};
    if (meeting.cuts(leg) && meeting.cuts(other)) agenda_.add(meeting);
}

/// Against each leg of a path that overlaps it in time.
void Region::foresee_along(Leg& leg, std::uint32_t slot) {
    for (Leg* other = &window_->paths.last(slot); other != nullptr; other = other->previous) {
        foresee(leg, *other);
        if (other->flight.time < leg.flight.time) return;
    }
}

void Region::foresee_strays(Leg& leg, const GridOrb& orb) {
    const auto& [x, y, z, radius] = strays_.columns;
    const auto count = std::uint32_t(strays_.legs.size());
    if (count + group_size > found_.size()) found_.reset(count + group_size);
    const unsigned found = with_simd([&](auto simd) {
        return scan_list<simd()>({x.data(), y.data(), z.data(), radius.data()}, count, window_->grid.period(), orb,
                                 found_.data());
    });
    for (const std::uint32_t stray : found_.all().first(found)) {
        if (strays_.legs[stray]->alive) foresee(leg, *strays_.legs[stray]);
    }
}

/// For each listed pair, foresees what the first one's last leg meets of the other's path.
void Region::foresee_pairs(bool recent) {
    Paths& paths = window_->paths;
    const unsigned count = with_simd([&](auto simd) {
        return screen_pairs<simd()>(window_->stage, paths.tracks(), pairs_, window_->end, recent, found_.data());
    });
    const std::span passed = found_.all().first(count);
    for (const std::uint32_t index : passed) paths.prefetch(pairs_[index].b);
    for (const std::uint32_t index : passed) foresee_along(paths.last(pairs_[index].a), pairs_[index].b);
    pairs_.clear();
}

/// Lets the neighbours find the new legs.
void Region::enter_fresh() {
    for (Leg* leg : fresh_) {
        if (leg->flight.done(window_->stage)) continue;
        const GridOrb orb = orb_of(*leg);
        if (!window_->grid.grow(window_->grid.rank_of(leg->slot), orb)) strays_.add(orb, leg);
    }
    fresh_.clear();
}

void Region::foresee_changed() {
    const Grid& grid = window_->grid;
    for (Leg* leg : changed_) {
        if (!leg->alive || leg->flight.done(window_->stage)) continue;
        const GridOrb orb = orb_of(*leg);
        // The other half of an impact needs no look, unless it has gone on to another leg.
        const std::uint32_t twin = leg->twin != nullptr && leg->twin->next == nullptr ? leg->twin->slot : leg->slot;
        foresee_stop(*leg);
        for (const std::uint32_t found : grid.scan({orb, leg->ball.radius == 0}, limits_, found_.data())) {
            const std::uint32_t other = grid.items()[found];
            if (leg->next != nullptr) {
                foresee_along(*leg, other);
            } else if (other != leg->slot && other != twin) {
                __builtin_prefetch(window_->paths.tracks() + other);
                pairs_.push_back({leg->slot, other});
            }
        }
        if (!strays_.legs.empty()) foresee_strays(*leg, orb);
        if (pairs_.size() >= pairs_at_once) foresee_pairs(true);
    }
    foresee_pairs(true);
    changed_.clear();
}

bool Region::run() {
    const std::size_t most_legs = legs_.size() + 4 * size_ + window_->most_legs;
    while (agenda_.take(batch_)) {
        // In a crowd, two events of a batch seldom share a particle. Among a few they do, and in a burst.
        if (size_ < 1024 || batch_.size() > 256) std::ranges::sort(batch_, &Meeting::before);
        for (const Meeting& meeting : batch_) {
            meeting.a->prefetch();
            if (meeting.b != nullptr) meeting.b->prefetch();
        }
        for (const Meeting& meeting : batch_) {
            if (meeting.stands()) take(meeting);
        }
        enter_fresh();
        foresee_changed();
        if (legs_.size() > most_legs) return false;
    }
    return true;
}

void Region::take(const Meeting& meeting) {
    const Stage& stage = window_->stage;
    const std::size_t reopened = changed_.size();
    cut(*meeting.a);
    if (meeting.b != nullptr) cut(*meeting.b);
    for (std::size_t done = reopened; done < changed_.size(); ++done) cut(*changed_[done]);

    const std::uint32_t depth = meeting.depth();
    if (meeting.b == nullptr) {
        Leg& leg = extend(*meeting.a, depth);
        const Chord chord = chord_of(stage, leg.ball, leg.flight);
        NoteTaker log(*this, leg);
        land(stage, leg.ball, leg.flight, chord, first_stop(stage, chord), log);
        return set_off(leg);
    }
    const bool ordered = meeting.a->ball.id < meeting.b->ball.id;
    Leg& a = extend(ordered ? *meeting.a : *meeting.b, depth);
    Leg& b = extend(ordered ? *meeting.b : *meeting.a, depth);
    a.twin = &b;
    b.twin = &a;
    a.partner = b.slot;
    b.partner = a.slot;
    collide<NoteTaker>(stage, {a.ball, a.flight, {*this, a}}, {b.ball, b.flight, {*this, b}}, meeting.time);
    set_off(a);
    set_off(b);
}

/// Drops all that follows a leg. The legs that those had ended by an impact join `changed_`, to be cut too.
void Region::cut(Leg& leg) {
    if (!leg.alive || leg.next == nullptr) return;
    for (Leg* dropped = leg.next; dropped != nullptr; dropped = dropped->next) {
        dropped->alive = false;
        if (dropped->twin != nullptr && dropped->twin->alive) changed_.push_back(dropped->twin->previous);
    }
    leg.next = nullptr;
    window_->paths.end_with(leg);
}

Leg& Region::extend(Leg& leg, std::uint32_t depth) {
    Leg& next = legs_.add(leg);
    next.previous = &leg;
    next.twin = nullptr;
    next.partner = no_index;
    next.notes = nullptr;
    next.depth = depth;
    return *(leg.next = &next);
}

/// Makes a new leg the end of its path.
void Region::set_off(Leg& leg) {
    leg.plan(window_->stage);
    window_->paths.end_with(leg);
    changed_.push_back(&leg);
    fresh_.push_back(&leg);
    window_->grid.prefetch(leg.slot);
}

}  // namespace carom::engine
