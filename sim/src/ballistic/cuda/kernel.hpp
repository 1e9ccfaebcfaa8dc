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
CAROM_HOST_DEVICE inline void relieve(const FlightJob& job, Traveller& traveller, Sink& sink) {
    const ParticlesView& particles = job.particles;
    if (traveller.step > 0) {
        traveller.store(job);
        if (!job.cull.empty())
            job.cull.apply(particles, traveller.slot, job.stages[traveller.step - 1].end, sink.totals);
        if (job.ledger.sums != nullptr && (particles.status[traveller.slot] & status::asleep) != 0)
            add_atomically(job.counters->sleepers, 1);
    }
    traveller.need = Need::nothing;
    const std::uint64_t slot = add_atomically(job.counters->taken, 1);
    if (slot >= particles.size) return;

    traveller = {.position = particles.position_at(slot),
                 .chord = {},
                 .velocity = particles.velocity_at(slot),
                 .radius = particles.radius[slot],
                 .slot = std::uint32_t(slot)};
    traveller.start_step(job);
    // A new particle must look for colliders that it touches, and nearly all have none.
    std::uint8_t& flags = particles.status[slot];
    if (flags == status::fresh && particles.supports[slot].empty() && look_ahead(job, traveller, {}).clear()) flags = 0;
    traveller.need = flags == 0 ? Need::coasting : Need::flight;
}

template <Warp Threads>
[[nodiscard]] CAROM_HOST_DEVICE inline Need most_pressing(const Threads& warp, const Squad<Threads>& squad) {
    warp.gather();
    Need chosen = Need::nothing;
    unsigned most = 0;
    const auto weigh = [&](Need need, unsigned weight) {
        const unsigned pressure = squad.count(warp, need) * weight;
        if (pressure > most) most = pressure, chosen = need;
    };
    // A walk can take all the seats at once, so it pays to wait for. The last two are rare, and would block seats.
    weigh(Need::coasting, 4);
    weigh(Need::walk, 3);
    weigh(Need::landing, 4);
    weigh(Need::flight, 8);
    weigh(Need::relief, 8);
    return chosen;
}

/// `finds` is the warp's own, and `thread` tells this thread from the launch's others.
template <Warp Threads>
CAROM_HOST_DEVICE inline void fly(const FlightJob& job, const Threads& warp, Squad<Threads>& squad, Find* finds,
                                  std::uint32_t thread) {
    Sink sink{job, thread};
    for (unsigned seat = warp.lane; seat < squad.seats; seat += Threads::size) {
        squad.travellers[seat] = {};
        squad.travellers[seat].need = Need::relief;
    }
    for (Need need = Need::relief; need != Need::nothing;) {
        // Flights are left to the outer loop, or the registers that they need would be lost to the inner one too.
        while (need = most_pressing(warp, squad), need != Need::flight && need != Need::nothing) {
            const unsigned count = squad.call(warp, need);
            if (need == Need::coasting) {
                coast_together(job, warp, squad, count);
            } else if (need == Need::walk) {
                Walk(job, warp, squad, finds).run(count);
            } else if (warp.lane < count) {
                const unsigned seat = squad.called[warp.lane];
                if (need == Need::landing) finish_sweep(job, squad.travellers[seat], squad.searches[seat].hit, sink);
                if (need == Need::relief) relieve(job, squad.travellers[seat], sink);
            }
        }
        if (warp.lane >= squad.call(warp, Need::flight)) continue;
        const unsigned seat = squad.called[warp.lane];
        fly_alone(job, squad.travellers[seat], squad.searches[seat].hit, sink);
    }
    sink.close();
}

}  // namespace carom::engine::cuda
