#pragma once

#include "sim/src/ballistic/cuda/event_sink.hpp"
#include "sim/src/ballistic/cuda/integrate.hpp"

// What becomes of a chord that may end on something.
namespace carom::engine::cuda {

/// Bounces a particle off the fixed body exactly as its flight would, if the impact is brisk. Returns whether it was.
[[nodiscard]] CAROM_HOST_DEVICE inline bool bounce_briskly(const FlightJob& job, Traveller& traveller, const Cast& cast,
                                                           const TaggedHit& hit, Sink& sink) {
    const Stage &shared = job.stage, &stage = job.stages[traveller.step];
    const Ball ball = job.particles.ball_at(traveller.slot);
    const Surface& surface = shared.surfaces[hit.tag.collider];
    const std::uint32_t contacts = traveller.contacts + 1;
    const double delay = hit.share * (shared.duration - traveller.time);
    const double time = time_after(traveller.time, delay, shared.duration);
    const Vec3d position = cast.at(hit.share), point = position - hit.normal * cast.radius;
    const Vec3d incoming = traveller.velocity + traveller.acceleration(job) * delay;
    const double approach = -dot(incoming, hit.normal);
    if (surface.concave || time == shared.duration || contacts > limits::events_per_step ||
        !is_brisk(shared, incoming, approach, delay, stall_size(stage, point, ball.radius)))
        return false;

    std::optional<Vec3d> change;
    double push = 0;
    if (!surface.plain) {
        if (surface.belt != no_index || absorbs(stage, ball, contacts, surface)) return false;
        change = scatter(stage, ball, contacts, surface, hit.normal, incoming);
        push = change ? ball.mass * dot(*change, hit.normal) : 0;
    }
    if (!change) {
        const ContactLaw& law = shared.law(ball.material, surface.material);
        const Mobility mobility = mobility_of(ball);
        const Vec3d spin = law.friction > 0 ? job.particles.spin_at(ball.slot) : Vec3d{};
        const Impulse impulse = impact_impulse(approach, touching_velocity(incoming, spin * ball.radius, hit.normal),
                                               hit.normal, mobility, law.restitution, law.friction);
        if (law.friction > 0)
            ParticlesView::put(job.particles.spin, ball.slot,
                               impulse.spin_after(spin, hit.normal, mobility, ball.radius));
        change = impulse.velocity_change(hit.normal, mobility);
        push = impulse.normal;
    }
    traveller.position = position;
    traveller.velocity = incoming + *change;
    traveller.chord = shared.drag > 0 ? shared.fall_from(time).chord(traveller.velocity) : traveller.chord + *change;
    traveller.time = time;
    traveller.contacts = contacts;

    ++sink.totals.events[std::size_t(EventKind::impact)];
    if (job.events.capacity > 0)
        job.events.append(
            collider_event(stage, EventKind::impact, ball, time, hit.tag, point, hit.normal, approach, push));
    if (surface.weighs) sink.add(strike_load(hit.tag, point, hit.normal, ball.mass, incoming, incoming + *change));
    return true;
}

/// Completes the sweep against the fixed body. `first` holds the walk's hit, and afterwards the hit for a flight.
CAROM_HOST_DEVICE inline void finish_sweep(const FlightJob& job, Traveller& traveller, TaggedHit& first, Sink& sink) {
    const Cast cast = traveller.cast(job);
    const auto wanted = in_layers(job.stage, job.particles.mask[traveller.slot]);
    TaggedHit hit = first;
    job.fixed.visit_endless([&](const auto& shape, const Tag& tag) { sweep_into(hit, cast, shape, tag, wanted); });
    if (!job.fixed.solids.empty()) hit = sweep_solids(job.fixed, cast, wanted, hit);

    const bool bounced = !traveller.watched && hit.found() && bounce_briskly(job, traveller, cast, hit, sink);
    traveller.swept = !bounced;
    traveller.need = bounced || !(traveller.watched || hit.found()) ? Need::coasting : Need::flight;
    if (traveller.need == Need::flight) first = hit;
}

/// A particle as its flight would have it by now.
[[nodiscard]] CAROM_HOST_DEVICE inline Flight resume(const FlightJob& job, const Traveller& traveller, const Ball& ball,
                                                     Sink& sink) {
    const Stage& stage = job.stages[traveller.step];
    traveller.store(job);
    if (traveller.contacts == 0) return depart(stage, job.particles, traveller.slot, ball, sink);
    Flight flight = standing(stage, job.particles, traveller.slot);
    flight.time = traveller.time;
    launch(stage, flight);
    flight.chord = traveller.chord;
    flight.contacts = traveller.contacts;
    return flight;
}

/// The reverse.
CAROM_HOST_DEVICE inline void suspend(const FlightJob& job, Traveller& traveller, const Flight& flight) {
    store(job.particles, traveller.slot, flight);
    traveller.position = flight.position;
    traveller.chord = flight.chord;
    traveller.velocity = flight.velocity;
    traveller.time = flight.time;
    traveller.contacts = flight.contacts;
    traveller.swept = false;
    traveller.need = Need::coasting;
    if (flight.done(job.stage)) traveller.end_step(job);

    const std::uint8_t status = job.particles.status[traveller.slot];
    if (status != 0 && traveller.need == Need::coasting)
        traveller.need = status == status::gone ? Need::relief : Need::flight;
}

/// Takes a particle on by the functions that know every case, until its step ends or it is in plain flight again.
CAROM_DEVICE_CALL inline void fly_alone(const FlightJob& job, Traveller& traveller, const TaggedHit& first,
                                        Sink& sink) {
    const bool sleeps = job.particles.status[traveller.slot] == status::asleep;
    while (sleeps && !look_ahead(job, traveller, {}).watched) {
        traveller.end_step(job);
        if (traveller.need == Need::relief) return;
    }

    const Stage& stage = job.stages[traveller.step];
    const Ball ball = job.particles.ball_at(traveller.slot);
    ParticleLog<Sink> log{sink, job.particles.supports[ball.slot]};
    Flight flight = resume(job, traveller, ball, sink);
    // The sweep that gave `first` knew no periodic faces.
    for (bool swept = traveller.swept && !stage.wraps(); !flight.done(stage); swept = false) {
        if (flight.contacts > limits::events_per_step) {
            if (add_atomically(job.counters->runaways, 1) == 0) job.counters->runaway = ball.id;
            traveller.need = Need::nothing;
            return;
        }
        const Chord chord = chord_of(stage, ball, flight);
        const TaggedHit hit = swept ? first : sweep(job.fixed, chord.cast, in_layers(stage, chord.mask));
        land(stage, ball, flight, chord, first_stop(stage, chord, hit), log);
        if (is_plain(stage, flight, log.supports)) break;
    }
    suspend(job, traveller, flight);
}

}  // namespace carom::engine::cuda
