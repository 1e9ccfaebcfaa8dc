#include "carom/sim/cpu/paths.hpp"

#include "carom/sim/flight/departure.hpp"
#include "carom/sim/limits.hpp"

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

}  // namespace

void Leg::plan(const Stage& stage) { horizon = flight.done(stage) ? -infinity : horizon_of(stage, ball, flight); }

void Paths::open(const Stage& stage, const ParticlesView& particles, const Bed& bed) {
    stage_ = &stage;
    particles_ = &particles;
    bed_ = &bed;
    tracks_.reset(particles.size);
    lasts_.reset(particles.size);
    firsts_.reset(particles.size);
}

Flight Paths::plain_flight(std::uint32_t slot) const {
    Flight flight =
        bed_->carries(slot) ? bed_->flight(*stage_, *particles_, slot) : depart_free(*stage_, *particles_, slot);
    flight.joins = bed_->touches(slot);
    return flight;
}

[[gnu::flatten]] void Paths::depart(std::uint32_t first, std::uint32_t end, Journal& journal) {
    for (std::uint32_t slot = first; slot < end; ++slot) {
        const Ball ball = particles_->ball_at(slot);
        if (bed_->carries(slot) || (particles_->status[slot] & (status::held | status::asleep)) == 0) {
            const Flight flight = plain_flight(slot);
            const double horizon = horizon_of(*stage_, ball, flight);
            tracks_[slot] = {flight.position, flight.chord, 0, ball.radius};
            lasts_[slot] = horizon == infinity
                               ? nullptr
                               : &(firsts_[slot] = {.horizon = horizon, .ball = ball, .slot = slot, .flight = flight});
            continue;
        }
        Leg& leg = firsts_[slot] = {
            .ball = ball, .slot = slot, .flight = engine::depart(*stage_, *particles_, slot, ball, journal)};
        leg.flight.joins = bed_->touches(slot);
        leg.plan(*stage_);
        end_with(leg);
    }
}

[[gnu::flatten]] Leg& Paths::build_first(std::uint32_t slot) {
    return *(lasts_[slot] =
                 &(firsts_[slot] = {.ball = particles_->ball_at(slot), .slot = slot, .flight = plain_flight(slot)}));
}

void Paths::rewind() {
    for (std::uint32_t slot = 0; slot < lasts_.size(); ++slot) {
        if (lasts_[slot] == nullptr) continue;
        firsts_[slot].next = nullptr;
        end_with(firsts_[slot]);
    }
}

void Paths::report(std::uint32_t slot, Journal& journal) const {
    const Leg& last = *lasts_[slot];
    if (last.flight.contacts > limits::events_per_step) refuse_contacts(last.ball.id);
    journal.totals.events[std::size_t(EventKind::impact)] += last.impacts;
    const ParticleLog<Journal> log{journal, particles_->supports[slot]};
    for (const Leg* leg = last.noted ? firsts_[slot].next : nullptr; leg != nullptr; leg = leg->next) {
        for (const Note* note = leg->notes; note != nullptr; note = note->next) std::visit(log, note->report);
    }
}

void Paths::commit(std::uint32_t first, std::uint32_t end, Journal& journal) {
    for (std::uint32_t slot = first; slot < end; ++slot) {
        const Leg* last = lasts_[slot];
        if (last == nullptr || last == &firsts_[slot]) continue;
        report(slot, journal);
        end_with(firsts_[slot] = {.horizon = last->horizon,
                                  .ball = last->ball,
                                  .slot = slot,
                                  .depth = last->depth,
                                  .flight = last->flight,
                                  .partner = last->partner});
    }
}

[[gnu::flatten]] void Paths::finish(std::uint32_t first, std::uint32_t end, Journal& journal) {
    const Stage& stage = *stage_;
    for (std::uint32_t slot = first; slot < end; ++slot) {
        if (slot + 8 < end && lasts_[slot + 8] != nullptr) lasts_[slot + 8]->prefetch();
        const Leg* last = lasts_[slot];
        if (last != nullptr) report(slot, journal);
        const Ball ball = particles_->ball_at(slot);
        Flight flight = last != nullptr ? last->flight : plain_flight(slot);
        ParticleLog<Journal> log{journal, particles_->supports[slot]};
        if (last == nullptr || last->horizon == infinity) {
            const double left = stage.duration - flight.time;
            advance(stage, ball, flight, left, flight.position + flight.chord * left, stage.duration, log);
            if (stage.wraps()) wrap(stage, flight);
        }
        // Rounding can put a last touch at the very end.
        if (!flight.done(stage)) flight = flown_on(stage, ball, flight, log);
        store(*particles_, slot, flight);
    }
}

}  // namespace carom::engine
