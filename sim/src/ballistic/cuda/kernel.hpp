#pragma once

#include "sim/src/ballistic/cuda/resolve.hpp"
#include "sim/src/ballistic/cuda/traversal.hpp"

// The kernel. Each warp takes one particle after another through all the steps of a launch.
//
// A warp's threads run one instruction together, so they are only busy while they do the same kind of work. Its
// particles therefore keep neither to one step nor to one thread. They wait in a squad, and the warp serves the need
// that is most pressing.
namespace carom::engine::cuda {

/// Puts a particle back, and gives its seat to the next that no warp has taken.
CAROM_HOST_DEVICE inline void replace_particle(const BallisticJob& job, QueuedParticle& particle, EventSink& sink) {
    const ParticlesView& particles = job.particles;
    if (particle.step > 0) {
        particle.store(job);
        if (!job.removal.empty())
            job.removal.apply(particles, particle.slot, job.stages[particle.step - 1].end, sink.totals);
        if (job.device_tallies.sums != nullptr && (particles.status[particle.slot] & status::asleep) != 0)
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
    // A new particle must look for colliders that it touches, and nearly all have none.
    std::uint8_t& flags = particles.status[slot];
    if (flags == status::fresh && particles.supports[slot].empty() && run_broad_phase(job, particle, {}).clear())
        flags = 0;
    particle.work = flags == 0 ? Work::integrate : Work::state;
}

template <Warp Threads>
[[nodiscard]] CAROM_HOST_DEVICE inline Work next_work(const Threads& warp, const WarpQueue<Threads>& queue) {
    warp.gather();
    Work chosen = Work::nothing;
    unsigned most = 0;
    const auto weigh = [&](Work work, unsigned weight) {
        const unsigned pressure = queue.count(warp, work) * weight;
        if (pressure > most) most = pressure, chosen = work;
    };
    // A walk can take all the seats at once, so it pays to wait for. The last two are rare, and would block seats.
    weigh(Work::integrate, 4);
    weigh(Work::traverse, 3);
    weigh(Work::resolve, 4);
    weigh(Work::state, 8);
    weigh(Work::replace, 8);
    return chosen;
}

/// `candidates` is the warp's own, and `thread` tells this thread from the launch's others.
template <Warp Threads>
CAROM_HOST_DEVICE inline void run_warp(const BallisticJob& job, const Threads& warp, WarpQueue<Threads>& queue,
                                       CandidateTriangle* candidates, std::uint32_t thread) {
    EventSink sink{job, thread};
    for (unsigned entry = warp.lane; entry < queue.capacity; entry += Threads::size) {
        queue.particles[entry] = {};
        queue.particles[entry].work = Work::replace;
    }
    for (Work work = Work::replace; work != Work::nothing;) {
        // Flights are left to the outer loop, or the registers that they need would be lost to the inner one too.
        while (work = next_work(warp, queue), work != Work::state && work != Work::nothing) {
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
        if (warp.lane >= queue.select(warp, Work::state)) continue;
        const unsigned entry = queue.selected[warp.lane];
        advance_scalar(job, queue.particles[entry], queue.searches[entry].hit, sink);
    }
    sink.close();
}

}  // namespace carom::engine::cuda
