#pragma once

#include "sim/src/ballistic/cuda/warp_queue.hpp"

// What a thread does with a chord that may end on a collider, and how it reports the outcome.
namespace carom::engine::cuda {

/// Takes one thread's events and loads, as an `EventBuffer` does on the CPU.
struct EventSink {
    const BallisticJob& job;
    std::uint32_t thread;
    Totals totals{};

    CAROM_HOST_DEVICE void add(const Event& event) {
        ++totals.events[std::size_t(event.kind)];
        if (job.events.capacity > 0) job.events.append(event);
    }

    CAROM_DEVICE_CALL void add(const Load& load) {
        if (load.count_in(totals)) return;
        if (load.kind == Load::Kind::sleep_start) {
            job.sleep_starts.append({job.particles.id[load.slot], load.time});
            return;
        }
        const DeviceTalliesView& tallies = job.tallies;
        const TallyLocation location = tallies.locations[load.tag.collider];
        const auto adding_from = [&](std::size_t first) {
            return [sums = tallies.sums + first](std::size_t place, double amount) {
                add_atomically(sums[place], ExactSum::fit(amount));
            };
        };
        const std::size_t copy = std::size_t{location.index} * tallies.copies + thread % tallies.copies;
        add_load_terms(load, location, job.particles, adding_from(copy * entry::size), [&](const TriangleLoad& on) {
            const auto to_triangle = adding_from(tallies.maps + std::size_t{on.triangle} * triangle_entry::size);
            if (on.is_hit()) to_triangle(triangle_entry::hits, 1);
            to_triangle(triangle_entry::push, on.push);
            to_triangle(on.place, on.amount);
        });
    }

    /// Adds this thread's counts to the launch's.
    CAROM_HOST_DEVICE void close() const {
        const auto add_count = [](std::uint64_t& sum, std::uint64_t count) {
            if (count > 0) add_atomically(sum, count);
        };
        Totals& all = job.counters->totals;
        for (std::size_t kind = 0; kind < all.events.size(); ++kind) add_count(all.events[kind], totals.events[kind]);
        add_count(all.escaped, totals.escaped);
        add_count(all.expired, totals.expired);
        add_count(all.pinned, totals.pinned);
        if (totals.deepest_overlap > 0) max_atomically(all.deepest_overlap, totals.deepest_overlap);
    }
};

/// Bounces a particle off a static collider as the general code would, if the bounce is simple. Returns whether it was.
[[nodiscard]] CAROM_HOST_DEVICE inline bool try_simple_bounce(const BallisticJob& job, QueuedParticle& particle,
                                                              const Cast& cast, const TaggedHit& hit, EventSink& sink) {
    const Stage &shared = job.stage, &stage = job.stages[particle.step];
    const Ball ball = job.particles.ball_at(particle.slot);
    const SurfaceProperties& surface = shared.surfaces[hit.tag.collider];
    const std::uint32_t contacts = particle.contacts + 1;
    const double delay = hit.fraction * (shared.duration - particle.time);
    const double time = time_after(particle.time, delay, shared.duration);
    const Vec3d position = cast.at(hit.fraction), point = position - hit.normal * cast.radius;
    const Vec3d incoming = shared.fall(delay).final_velocity(particle.velocity);
    const double approach = -dot(incoming, hit.normal);
    if (surface.concave || time == shared.duration || contacts > limits::events_per_step ||
        !is_simple_bounce(stage, point, incoming, approach, delay, ball.radius))
        return false;

    if (!surface.plain && (surface.belt != no_index || absorbs(stage, ball, contacts, surface))) return false;

    const ContactLaw& law = shared.law(ball.material, surface.material);
    const Vec3d old_spin = law.friction > 0 || surface.measures_load ? job.particles.spin_at(ball.slot) : Vec3d{};
    const auto [change, spin, push] =
        bounce_off_collider(stage, ball, contacts, surface, law, hit.normal, incoming, old_spin);
    if (law.friction > 0) ParticlesView::put(job.particles.spin, ball.slot, spin);
    particle.position = position;
    particle.velocity = incoming + change;
    particle.chord_velocity =
        shared.drag > 0 ? shared.fall_from(time).chord_velocity(particle.velocity) : particle.chord_velocity + change;
    particle.time = time;
    particle.contacts = contacts;

    sink.add(collider_event(stage, EventKind::impact, ball, time, hit.tag, point, hit.normal, approach, push));
    if (surface.measures_load) {
        const Load load =
            impact_load(hit.tag, point, hit.normal, ball.mass, incoming, old_spin * ball.radius, incoming + change);
        sink.add(for_tally(stage, load, hit.normal, time));
    }
    return true;
}

/// Completes the sweep against the static colliders. `first` holds the traversal's hit, and then the earliest of all.
CAROM_HOST_DEVICE inline void finish_sweep(const BallisticJob& job, QueuedParticle& particle, TaggedHit& first,
                                           EventSink& sink) {
    const Cast cast = particle.chord(job);
    const auto wanted = in_layers(job.stage, job.particles.mask[particle.slot]);
    TaggedHit hit = first;
    job.static_body.visit_unbounded(
        [&](const auto& shape, const Tag& tag) { sweep_into(hit, cast, shape, tag, wanted); });
    if (!job.static_body.solids.empty()) hit = sweep_solids(job.static_body, cast, wanted, hit);

    const bool bounced = !particle.watched && hit.found() && try_simple_bounce(job, particle, cast, hit, sink);
    particle.swept = !bounced;
    particle.work = bounced || !(particle.watched || hit.found()) ? Work::integrate : Work::general;
    if (particle.work == Work::general) first = hit;
}

/// A queued particle's state, as the general code would have it by now.
[[nodiscard]] CAROM_HOST_DEVICE inline ParticleState resume(const BallisticJob& job, const QueuedParticle& particle,
                                                            const Ball& ball, EventSink& sink) {
    const Stage& stage = job.stages[particle.step];
    particle.store(job);
    if (particle.contacts == 0) return begin_stage(stage, job.particles, particle.slot, ball, sink);
    ParticleState state = stored_state(stage, job.particles, particle.slot);
    state.time = particle.time;
    start_free_flight(stage, state);
    state.chord_velocity = particle.chord_velocity;
    state.contacts = particle.contacts;
    return state;
}

/// The reverse of `resume`.
CAROM_HOST_DEVICE inline void suspend(const BallisticJob& job, QueuedParticle& particle, const ParticleState& state) {
    store(job.particles, particle.slot, state);
    particle.position = state.position;
    particle.chord_velocity = state.chord_velocity;
    particle.velocity = state.velocity;
    particle.time = state.time;
    particle.contacts = state.contacts;
    particle.swept = false;
    particle.work = Work::integrate;
    if (state.done(job.stage)) particle.end_step(job);

    const std::uint8_t status = job.particles.status[particle.slot];
    if (status != 0 && particle.work == Work::integrate)
        particle.work = status == status::gone ? Work::replace : Work::general;
}

/// Advances a particle by the general code, until its step ends or it is in free flight again.
CAROM_DEVICE_CALL inline void advance_scalar(const BallisticJob& job, QueuedParticle& particle, const TaggedHit& first,
                                             EventSink& sink) {
    const bool sleeps = job.particles.status[particle.slot] == status::asleep;
    while (sleeps && !particle.broad_phase(job, {}).watched) {
        particle.end_step(job);
        if (particle.work == Work::replace) return;
    }

    const Stage& stage = job.stages[particle.step];
    const Ball ball = job.particles.ball_at(particle.slot);
    ParticleLog<EventSink> log{sink, job.particles.supports[ball.slot]};
    ParticleState state = resume(job, particle, ball, sink);
    // The sweep that gave `first` ignored the periodic faces.
    for (bool swept = particle.swept && !stage.wraps(); !state.done(stage); swept = false) {
        if (state.contacts > limits::events_per_step) {
            if (add_atomically(job.counters->runaways, 1) == 0) job.counters->runaway = ball.id;
            particle.work = Work::nothing;
            return;
        }
        const Chord chord = chord_of(stage, ball, state);
        const TaggedHit hit = swept ? first : sweep(job.static_body, chord.cast, in_layers(stage, chord.mask));
        finish_chord(stage, ball, state, chord, first_stop(stage, chord, hit), log);
        if (is_free_flight(stage, state, log.supports)) break;
    }
    suspend(job, particle, state);
}

}  // namespace carom::engine::cuda
