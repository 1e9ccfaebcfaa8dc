#include "sim/src/toi/paths.hpp"

#include "carom/sim/limits.hpp"
#include "sim/src/contact/stage_ends.hpp"

namespace carom::engine {
namespace {

// The rare cases stay out of line and take copies, so that the usual one can keep a flight in registers.
[[gnu::noinline]] Stop search_stop(const Stage& stage, const Chord chord) { return first_stop(stage, chord); }

[[gnu::noinline]] Flight flown_on(const Stage& stage, const Ball ball, Flight flight, ParticleLog<Journal> log) {
    fly_on(stage, ball, flight, log);
    return flight;
}

/// When a chord stops by itself, or infinity if it meets nothing before the end of the stage.
[[gnu::flatten]] double horizon_of(const Stage& stage, const Ball& ball, const Flight& flight) {
    const Chord chord = chord_of(stage, ball, flight);
    const bool whole = flight.until == stage.duration && chord.duration == flight.until - flight.time;
    if (whole && is_plainly_clear(stage, chord.cast)) return infinity;
    const Stop stop = search_stop(stage, chord);
    return whole && !stop.hit ? infinity : time_of(flight, stop);
}

Leg& first_of(Leg& leg) {
    Leg* first = &leg;
    while (first->previous != nullptr) first = first->previous;
    return *first;
}

}  // namespace

void Leg::plan(const Stage& stage) { horizon = flight.done(stage) ? -infinity : horizon_of(stage, ball, flight); }

Flight Paths::plain_flight(std::uint32_t slot) const {
    Flight flight = standing(*stage_, *particles_, slot);
    if (bed_->carries(slot)) {
        flight.chord = ParticlesView::get(bed_->columns().chord, slot);
        flight.guard = bed_->columns().guard[slot];
        flight.gait = Gait::bedded;
    } else {
        launch(*stage_, flight);
    }
    flight.joins = bed_->touches(slot);
    return flight;
}

void Paths::depart(const Stage& stage, const ParticlesView& particles, const Bed& bed, Journals& journals,
                   const Workers& workers) {
    stage_ = &stage;
    particles_ = &particles;
    bed_ = &bed;
    tracks_.reset(particles.size + group_size);
    lasts_.reset(particles.size);
    desks_.resize(workers.count());
    for (Desk& desk : desks_) desk.firsts.clear();
    const Watch watch(stage, false);
    workers.for_ranges(particles.size, Sifted::capacity, [&](std::size_t first, std::size_t end) {
        depart(watch, std::uint32_t(first), std::uint32_t(end), journals.mine(workers), desks_[workers.current()]);
    });
}

[[gnu::flatten]] void Paths::depart(const Watch& watch, std::uint32_t first, std::uint32_t end, Journal& journal,
                                    Desk& desk) {
    const Stage& stage = *stage_;
    desk.bundle.release_fresh(stage, *particles_, first, end);
    std::array<std::uint16_t, Sifted::capacity / group_size> irregular{};
    Cast* const casts = desk.bundle.reset(end - first).data();
    with_simd([&](auto simd) {
        start_cruise<simd()>(stage, watch, *particles_, bed_->columns(), first, end, tracks_.data(), casts,
                             irregular.data());
    });
    const auto obstruct = [&](std::uint32_t index) { irregular[index / group_size] |= 1U << index % group_size; };
    desk.bundle.find_obstructed(stage, Callback<std::uint32_t>::to(obstruct));

    std::fill(&lasts_[first], &lasts_[end], nullptr);
    const auto begin = [&](std::uint32_t slot) {
        const Ball ball = particles_->ball_at(slot);
        const bool plain = bed_->carries(slot) || (particles_->status[slot] & (status::held | status::asleep)) == 0;
        Leg& leg = desk.firsts.add([&] {
            return Leg{.ball = ball,
                       .flight = plain ? plain_flight(slot) : engine::depart(stage, *particles_, slot, ball, journal)};
        });
        ParticleLog<Journal> log{journal, particles_->supports[slot]};
        if (plain) wrap(stage, ball, leg.flight, log);
        leg.flight.joins = bed_->touches(slot);
        leg.plan(stage);
        end_with(leg);
    };
    for (std::uint32_t group = 0; group < irregular.size(); ++group)
        for_lanes(irregular[group], [&](unsigned lane) { begin(first + group * group_size + lane); });
}

[[gnu::flatten]] Leg& Paths::imply_first(std::uint32_t slot, Pool<Leg>& spare) {
    return *(lasts_[slot] = &spare.add([&] {
        return Leg{.ball = particles_->ball_at(slot), .flight = plain_flight(slot), .implied = true};
    }));
}

void Paths::rewind() {
    for (Leg*& last : lasts_.all()) {
        if (last == nullptr) continue;
        Leg& first = first_of(*last);
        first.next = nullptr;
        end_with(first);
        if (first.implied) last = nullptr;
    }
}

void Paths::report(std::uint32_t slot, Journal& journal) const {
    Leg& last = *lasts_[slot];
    if (last.flight.contacts > limits::events_per_step) refuse_contacts(last.ball.id);
    journal.totals.events[std::size_t(EventKind::impact)] += last.impacts;
    const ParticleLog<Journal> log{journal, particles_->supports[slot]};
    for (const Leg* leg = last.noted ? first_of(last).next : nullptr; leg != nullptr; leg = leg->next) {
        for (const Note* note = leg->notes; note != nullptr; note = note->next) std::visit(log, note->report);
    }
}

void Paths::commit(Journals& journals, const Workers& workers) {
    for (Desk& desk : desks_) {
        std::swap(desk.firsts, desk.old_firsts);
        desk.firsts.clear();
    }
    workers.for_ranges(lasts_.size(), Sifted::capacity, [&](std::size_t first, std::size_t end) {
        Journal& journal = journals.mine(workers);
        Pool<Leg>& firsts = desks_[workers.current()].firsts;
        for (auto slot = std::uint32_t(first); slot < end; ++slot) {
            if (slot + 8 < end && has_legs(slot + 8)) prefetch(slot + 8);
            if (!has_legs(slot)) continue;
            report(slot, journal);
            const Leg& last = *lasts_[slot];
            const auto renew = [&] { return Leg{last.horizon, last.ball, last.depth, last.partner, last.flight}; };
            lasts_[slot] = last.implied ? nullptr : &firsts.add(renew);
        }
    });
}

void Paths::finish(Journals& journals, const Workers& workers) {
    workers.for_ranges(lasts_.size(), Sifted::capacity, [&](std::size_t first, std::size_t end) {
        finish(std::uint32_t(first), std::uint32_t(end), journals.mine(workers));
    });
}

[[gnu::flatten]] void Paths::finish(std::uint32_t first, std::uint32_t end, Journal& journal) {
    const Stage& stage = *stage_;
    // Listing them first spares a branch that cannot be predicted.
    std::array<std::uint32_t, Sifted::capacity> slots;
    std::size_t count = 0;
    for (std::uint32_t slot = first; slot < end; ++slot) slots[count] = slot, count += unsigned(has_legs(slot));
    const std::span eventful = std::span(slots).first(count);
    for (const std::uint32_t slot : eventful) carom::prefetch(lasts_[slot]);
    with_simd([&](auto simd) { end_cruise<simd()>(stage, *particles_, bed_->columns(), first, end); });
    for (const std::uint32_t slot : eventful) {
        report(slot, journal);
        const Ball& ball = lasts_[slot]->ball;
        Flight flight = lasts_[slot]->flight;
        ParticleLog<Journal> log{journal, particles_->supports[slot]};
        if (lasts_[slot]->horizon == infinity) {
            const double left = stage.duration - flight.time;
            advance(stage, ball, flight, left, flight.position + flight.chord * left, stage.duration, log);
            wrap(stage, ball, flight, log);
        }
        // Rounding can put a last touch at the very end.
        if (!flight.done(stage)) flight = flown_on(stage, ball, flight, log);
        store(*particles_, slot, flight);
    }
}

}  // namespace carom::engine
