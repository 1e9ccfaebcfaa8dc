#pragma once

#include "carom/sim/cuda/coast.hpp"
#include "carom/sim/cuda/sink.hpp"
#include "carom/sim/limits.hpp"

// The kernel. Each thread takes one particle after another through all the steps of a launch.
//
// A warp's threads run one instruction together, and a chord costs far more than a step of coasting. So they
// do not keep to the same step: each coasts ahead until it needs a chord, and once most do, they sweep together.
namespace carom::engine::cuda {

/// How far a thread has come with its particle.
struct Progress {
    enum class Need : std::uint8_t { particle, coast, departure, chord, nothing };

    Need need = Need::particle;
    std::uint32_t slot = 0, step = 0;

    constexpr void end_step(const FlightJob& job) {
        const bool last = ++step == job.stages.size();
        need = last || job.particles.status[slot] == status::gone ? Need::particle : Need::coast;
    }
};

using Need = Progress::Need;

CAROM_HOST_DEVICE inline void take_particle(const FlightJob& job, Progress& at) {
    if (at.step > 0 && job.ledger.sums != nullptr && (job.particles.status[at.slot] & status::asleep) != 0)
        add_atomically(job.counters->sleepers, 1);
    const std::uint64_t slot = add_atomically(job.counters->taken, 1);
    at = {slot < job.particles.size ? Need::coast : Need::nothing, std::uint32_t(slot)};
}

/// Lets a warp's threads coast until enough of them are waiting to do something else.
CAROM_HOST_DEVICE inline void coast_together(const FlightJob& job, Progress& at) {
    constexpr int waiting_for_each_coasting = 5;
    const int busy = count_in_warp(at.need != Need::nothing);
    const std::uint32_t first_step = at.step;
    Coaster coaster;
    if (at.need == Need::coast) coaster = Coaster(job.particles, at.slot);
    do {
        if (at.need != Need::coast) continue;
        if (!coaster.advance(job, at.slot, at.step)) {
            at.need = Need::departure;
        } else if (++at.step == job.stages.size()) {
            at.need = Need::particle;
        }
    } while (count_in_warp(at.need == Need::coast) * (1 + waiting_for_each_coasting) > busy);
    if (at.step != first_step) coaster.store(job.particles, at.slot);
}

CAROM_HOST_DEVICE inline void fly_chord(const FlightJob& job, Progress& at, const Ball& ball, Flight& flight,
                                        Sink& sink) {
    const Stage& stage = job.stages[at.step];
    if (!flight.done(stage)) {
        const Chord chord = chord_of(stage, ball, flight);
        const TaggedHit hit = sweep(job.fixed, chord.cast, in_layers(stage, chord.mask));
        ParticleLog<Sink> log{sink, job.particles.supports[at.slot]};
        land(stage, ball, flight, chord, first_stop(stage, chord, hit), log);
    }
    if (flight.done(stage)) {
        store(job.particles, at.slot, flight);
        job.cull.apply(job.particles, at.slot, stage.end, sink.totals);
        at.end_step(job);
    } else if (flight.contacts > limits::events_per_step) {
        if (add_atomically(job.counters->runaways, 1) == 0) job.counters->runaway = ball.id;
        at.need = Need::nothing;
    }
}

CAROM_HOST_DEVICE inline void fly(const FlightJob& job, std::uint32_t thread) {
    Sink sink{job, thread};
    Progress at;
    Ball ball;
    Flight flight;
    while (count_in_warp(at.need != Need::nothing) > 0) {
        if (at.need == Need::particle) take_particle(job, at);
        coast_together(job, at);
        if (at.need == Need::departure) {
            ball = job.particles.ball_at(at.slot);
            flight = depart(job.stages[at.step], job.particles, at.slot, ball, sink);
            at.need = Need::chord;
        }
        gather_warp();
        if (at.need == Need::chord) fly_chord(job, at, ball, flight, sink);
    }
    sink.close();
}

}  // namespace carom::engine::cuda
