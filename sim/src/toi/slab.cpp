#include "sim/src/toi/slab.hpp"

#include <algorithm>

#include "sim/src/contact/pair_impact.hpp"

namespace carom::engine {
namespace {

/// Enough for the misses of the cache to overlap, and few enough to stay in it.
constexpr std::size_t queries_at_once = 256;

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
        *tail_ = &region_.notes_.add([&] { return Note{report}; });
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
    firsts_.clear();
    notes_.clear();
    pairs_.clear();
}

/// Calls `visit(overlaps, rank_of)`, where `rank_of(index)` gives the one that asked, for those of its own ranks for
/// which `ask(rank)` gives a rank to search from.
template <typename Ask, typename Visit>
void Region::scan_own(const RankLimits& limits, const Ask& ask, const Visit& visit) {
    const Grid& grid = window_->grid;
    std::array<std::uint32_t, queries_at_once> ranks;
    queries_.resize(queries_at_once);
    for (std::size_t level = 0; level < grid.levels().size(); ++level) {
        for (std::uint32_t rank = own_.first[level]; rank < own_.end[level];) {
            std::size_t count = 0;
            for (; rank < own_.end[level] && count < queries_at_once; ++rank) {
                const std::optional<std::uint32_t> from_rank = ask(rank);
                if (!from_rank) continue;
                ranks[count] = rank;
                queries_[count++] = {grid.orb(rank), grid.levels()[level].passive, *from_rank};
            }
            grid.scan_in_batches(std::span(queries_).first(count), limits, [&](const Overlaps& found) {
                visit(found, [&](unsigned index) { return ranks[found.queries[index]]; });
            });
        }
    }
}

GridOrb Region::orb_of(const Leg& leg) const {
    return window_->grid.convert(leg.track().orb(window_->start, min(window_->end, leg.horizon)));
}

void Region::seed() {
    const std::span slots = window_->grid.items();
    const Paths& paths = window_->paths;
    const Bed& bed = paths.bed();
    // Each pair is looked at from its lower rank, or from its one free side: in a bed, most need not look at all.
    const auto ask = [&](std::uint32_t rank) {
        if (paths.has_legs(slots[rank])) foresee_stop(last(slots[rank]));
        return bed.carries(slots[rank]) ? std::nullopt : std::optional(bed.empty() ? rank + 1 : 0);
    };
    scan_own(limits_, ask, [&](const Overlaps& found, const auto& rank_of) {
        pairs_.resize(found.count);
        std::size_t count = 0;
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t other = slots[found.ranks[index]];
            __builtin_prefetch(paths.tracks() + other);
            pairs_[count] = {slots[rank_of(index)], other};
            count += unsigned(found.ranks[index] > rank_of(index)) | unsigned(bed.carries(other));
        }
        pairs_.resize(count);
        foresee_pairs(false);
    });
}

void Region::watch_border(const RankLimits& others) {
    const Grid& grid = window_->grid;
    const Paths& paths = window_->paths;
    const auto ask = [&](std::uint32_t rank) { return grid.reaches(rank, others) ? std::optional(0U) : std::nullopt; };
    scan_own(others, ask, [&](const Overlaps& found, const auto& rank_of) {
        for (unsigned index = 0; index < found.count; ++index) {
            const std::uint32_t slot = grid.items()[rank_of(index)], other = grid.items()[found.ranks[index]];
            const bool plain = !paths.has_legs(slot) && !paths.has_legs(other);
            if (plain && paths.bed().carries(slot) && paths.bed().carries(other)) continue;
            if (!plain || touch_time(window_->stage, paths.tracks()[slot], paths.tracks()[other]) < window_->end)
                pairs_.push_back({slot, other});
        }
    });
}

void Region::absorb(std::span<Region> all, const RankLimits& limits) {
    for (Region& region : all) {
        for (const auto [slot, other] : region.pairs_) {
            for (Leg* leg = &last(slot); leg != nullptr; leg = leg->previous) foresee_along(*leg, other);
        }
        region.pairs_.clear();
    }
    // A stray may have gone anywhere, but has met all of its own half already.
    const Region& second = all[all.size() / 2];
    look_from(strays_, second.limits_);
    look_from(second.strays_, limits_);
    foresee_strays();
    for (std::size_t index = 0; index < changed_.size(); ++index) strays_.add(queries_[index].orb, changed_[index]);
    changed_.clear();
    limits_ = limits;
    size_ = size_of(limits);
}

/// Foresees what some strays meet of the paths within some limits, and leaves them as the changed legs.
void Region::look_from(const Strays& strays, const RankLimits& limits) {
    changed_ = strays.legs;
    list_queries();
    window_->grid.scan(queries_, limits, [&](std::uint32_t query, std::uint32_t rank) {
        foresee_along(*changed_[query], window_->grid.items()[rank]);
    });
}

/// Drops those of the changed legs that can meet nothing, and makes a query for each of the others.
void Region::list_queries() {
    std::erase_if(changed_, [&](const Leg* leg) { return !leg->alive || leg->flight.done(window_->stage); });
    queries_.resize(changed_.size());
    for (std::size_t index = 0; const Leg* leg : changed_) queries_[index++] = {orb_of(*leg), leg->ball.radius == 0};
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
    if (ignore_each_other || leg.parted_from(other) || leg.ball.slot == other.ball.slot) return;
    const Meeting meeting{time, &leg, &other};
    if (meeting.cuts(leg) && meeting.cuts(other)) agenda_.add(meeting);
}

/// Against each leg of a path that overlaps it in time.
void Region::foresee_along(Leg& leg, std::uint32_t slot) {
    for (Leg* other = &last(slot); other != nullptr; other = other->previous) {
        foresee(leg, *other);
        if (other->flight.time < leg.flight.time) return;
    }
}

/// What the changed legs meet of the strays.
void Region::foresee_strays() {
    const auto take = [&](const Overlaps& found) {
        for (unsigned index = 0; index < found.count; ++index) {
            Leg& stray = *strays_.legs[found.ranks[index]];
            if (stray.alive) foresee(*changed_[found.queries[index]], stray);
        }
    };
    const auto& [x, y, z, radius] = strays_.columns;
    const OrbColumns orbs{x.data(), y.data(), z.data(), radius.data()};
    with_simd([&](auto simd) {
        scan_list<simd()>(orbs, std::uint32_t(strays_.legs.size()), window_->grid.period(), queries_,
                          Callback<const Overlaps&>::to(take));
    });
}

/// For each listed pair, foresees what the first one's last leg meets of the other's path.
void Region::foresee_pairs(bool recent) {
    Paths& paths = window_->paths;
    passed_.reset(pairs_.size() + group_size);
    const unsigned count = with_simd([&](auto simd) {
        return screen_pairs<simd()>(window_->stage, paths.tracks(), pairs_, window_->end, recent, passed_.data());
    });
    const std::span passed = passed_.all().first(count);
    for (const std::uint32_t index : passed) {
        if (!recent) paths.prefetch(pairs_[index].a);
        paths.prefetch(pairs_[index].b);
    }
    for (const std::uint32_t index : passed) foresee_along(last(pairs_[index].a), pairs_[index].b);
    pairs_.clear();
}

void Region::foresee_changed() {
    Grid& grid = window_->grid;
    list_queries();
    for (std::size_t index = 0; Leg * leg : changed_) {
        foresee_stop(*leg);
        // Neighbours must be able to find a new leg.
        const GridOrb& orb = queries_[index++].orb;
        if (std::exchange(leg->fresh, false) && !grid.grow(grid.rank_of(leg->ball.slot), orb)) strays_.add(orb, leg);
    }
    grid.scan_in_batches(queries_, limits_, [&](const Overlaps& found) {
        pairs_.resize(found.count);
        std::size_t count = 0;
        for (unsigned index = 0; index < found.count; ++index) {
            Leg& leg = *changed_[found.queries[index]];
            const std::uint32_t slot = leg.ball.slot, other = grid.items()[found.ranks[index]];
            if (leg.next != nullptr) {
                foresee_along(leg, other);
                continue;
            }
            // The other half of an impact needs no look, unless it has gone on to another leg.
            const std::uint32_t twin = leg.twin != nullptr && leg.twin->next == nullptr ? leg.partner : slot;
            __builtin_prefetch(window_->paths.tracks() + other);
            pairs_[count] = {slot, other};
            count += unsigned(other != slot) & unsigned(other != twin);
        }
        pairs_.resize(count);
        foresee_pairs(true);
    });
    if (!strays_.legs.empty()) foresee_strays();
    changed_.clear();
}

bool Region::run() {
    const std::size_t most_legs = legs_.size() + 4 * size_ + window_->most_legs;
    while (agenda_.take(batch_)) {
        // In a crowd, two events of a batch seldom share a particle. Among a few they do, and in a burst.
        if (size_ < 1024 || batch_.size() > 256) std::ranges::sort(batch_, &Meeting::before);
        for (const Meeting& meeting : batch_) {
            prefetch(meeting.a);
            if (meeting.b != nullptr) prefetch(meeting.b);
        }
        for (const Meeting& meeting : batch_) {
            if (meeting.stands()) take(meeting);
        }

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
    a.partner = b.ball.slot;
    b.partner = a.ball.slot;
    const auto refuge = [&](const auto& party, const auto& other) {
        return window_->paths.bed().refuge(stage, party.ball, party.flight, other.ball, other.flight);
    };
    collide<NoteTaker>(stage, {a.ball, a.flight, {*this, a}}, {b.ball, b.flight, {*this, b}}, meeting.time, refuge);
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
    Leg& next = legs_.add([&] { return leg; });
    next.implied = false;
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
    leg.fresh = true;
    window_->grid.prefetch(leg.ball.slot);
}

}  // namespace carom::engine
