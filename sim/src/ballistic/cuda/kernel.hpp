#pragma once

#include "sim/src/ballistic/cuda/resolve.hpp"
#include "sim/src/ballistic/cuda/traversal.hpp"

// The kernel. Each warp takes one particle after another through all the steps of a launch.
//
// A warp's threads run in lockstep, so they are all busy only while they do the same kind of work. Particles are
// therefore tied neither to one step nor to one thread. They wait in a queue, and the warp does the kind of work that
// most of them wait for.
namespace carom::engine::cuda {

/// Takes a particle to the end of its step if it can touch nothing, and otherwise sets the work that it needs.
CAROM_HOST_DEVICE inline void integrate_clear(const BallisticJob& job, QueuedParticle& particle) {
    const Vec3d move = particle.move(job);
    if (const Nearby nearby = particle.swept ? Nearby{} : particle.broad_phase(job, move); !nearby.none()) {
        particle.watched = nearby.watched;
        particle.near = nearby.unbounded || nearby.watched;
        particle.work = nearby.bounded && !job.static_body.triangles.empty() ? Work::traverse : Work::resolve;
        return;
    }
    particle.position += move;
    particle.velocity += particle.acceleration(job) * (job.stage.duration - particle.time);
    particle.end_step(job);
}

/// Each thread integrates one of the `count` selected particles in its registers, for as long as most threads can.
template <Warp Threads>
CAROM_HOST_DEVICE inline void integrate_together(const BallisticJob& job, const Threads& warp,
                                                 WarpQueue<Threads>& queue, unsigned count) {
    const bool has_particle = warp.lane < count;
    const unsigned entry = queue.selected[has_particle ? warp.lane : 0], enough = count_in(warp, has_particle) * 3 / 4;
    QueuedParticle particle;
    if (has_particle) particle = queue.particles[entry];
    do {
        if (particle.work == Work::integrate) integrate_clear(job, particle);
    } while (count_in(warp, particle.work == Work::integrate) > enough);
    if (!has_particle) return;
    queue.particles[entry] = particle;
    queue.searches[entry].hit.fraction = infinity;  // In case it goes to `Work::resolve` without a traversal.
}

/// Stores a particle that has finished, and gives its entry to the next particle that no warp has taken.
CAROM_HOST_DEVICE inline void replace_particle(const BallisticJob& job, QueuedParticle& particle, EventSink& sink) {
    const ParticlesView& particles = job.particles;
    if (particle.step > 0) {
        particle.store(job);
        if (!job.removal.empty())
            job.removal.apply(particles, particle.slot, job.stages[particle.step - 1].end, sink.totals);
        if (job.tallies.sums != nullptr && (particles.status[particle.slot] & status::asleep) != 0)
            add_atomically(job.counters->sleepers, 1);
    }
    particle.work = Work::nothing;
    const std::uint64_t slot = add_atomically(job.counters->taken, 1);
    if (slot >= particles.size) return;

    particle = {.position = particles.position_at(slot),
                .chord_velocity = {},
                .velocity = particles.velocity_at(slot),
                .radius = particles.radius[slot],
                .slot = std::uint32_t(slot)};
    particle.start_step(job);
    // A new particle must look for colliders that it touches, but nearly always the broad phase finds none.
    std::uint8_t& flags = particles.status[slot];
    if (flags == status::fresh && particles.supports[slot].empty() && particle.broad_phase(job, {}).none()) flags = 0;
    particle.work = flags == 0 ? Work::integrate : Work::general;
}

template <Warp Threads>
[[nodiscard]] CAROM_HOST_DEVICE inline Work next_work(const Threads& warp, const WarpQueue<Threads>& queue) {
    warp.sync();
    Work chosen = Work::nothing;
    unsigned most = 0;
    const auto consider = [&](Work work, unsigned weight) {
        const unsigned score = queue.count(warp, work) * weight;
        if (score > most) most = score, chosen = work;
    };
    // A traversal can take the whole queue at once, so it is worth waiting for. The last two kinds are rare, and would
    // block their entries for long.
    consider(Work::integrate, 4);
    consider(Work::traverse, 3);
    consider(Work::resolve, 4);
    consider(Work::general, 8);
    consider(Work::replace, 8);
    return chosen;
}

/// `candidates` is the warp's own memory, and `thread` is this thread's index in the launch.
template <Warp Threads>
CAROM_HOST_DEVICE inline void run_warp(const BallisticJob& job, const Threads& warp, WarpQueue<Threads>& queue,
                                       CandidateTriangle* candidates, std::uint32_t thread) {
    EventSink sink{job, thread};
    for (unsigned entry = warp.lane; entry < queue.capacity; entry += Threads::size) {
        queue.particles[entry] = {};
        queue.particles[entry].work = Work::replace;
    }
    for (Work work = Work::replace; work != Work::nothing;) {
        // The general code is called from the outer loop, so that the inner one does not lose the registers it needs.
        while (work = next_work(warp, queue), work != Work::general && work != Work::nothing) {
            const unsigned count = queue.select(warp, work);
            if (work == Work::integrate) {
                integrate_together(job, warp, queue, count);
            } else if (work == Work::traverse) {
                Traversal(job, warp, queue, candidates).run(count);
            } else if (warp.lane < count) {
                const unsigned entry = queue.selected[warp.lane];
                if (work == Work::resolve) finish_sweep(job, queue.particles[entry], queue.searches[entry].hit, sink);
                if (work == Work::replace) replace_particle(job, queue.particles[entry], sink);
            }
        }
        if (warp.lane >= queue.select(warp, Work::general)) continue;
        const unsigned entry = queue.selected[warp.lane];
        advance_scalar(job, queue.particles[entry], queue.searches[entry].hit, sink);
    }
    sink.close();
}

}  // namespace carom::engine::cuda
