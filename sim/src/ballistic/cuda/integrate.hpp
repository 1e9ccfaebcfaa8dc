#pragma once

#include "sim/src/ballistic/cuda/warp_queue.hpp"

// The steps, and the ends of steps, in which a particle meets nothing.
namespace carom::engine::cuda {

/// What a move may meet.
struct BroadPhaseResult {
    bool bounded, endless, watched;

    [[nodiscard]] constexpr bool clear() const { return !bounded && !endless && !watched; }
};

[[nodiscard]] CAROM_HOST_DEVICE inline BroadPhaseResult run_broad_phase(const BallisticJob& job,
                                                                        const QueuedParticle& particle,
                                                                        const Vec3d& by) {
    const auto& broad_phase = job.broad_phase;
    const auto move = broad_phase.move(cast<float>(particle.position - broad_phase.centre()), cast<float>(by),
                                       float(particle.radius));
    const auto [cell, needed] = broad_phase.query(move);
    const std::span cells = job.static_body.distance_field.cells;
    const std::uint8_t distance_field = cells.empty() ? 0 : cells[std::uint32_t(cell)];

    // These two come between the load and its use, to fill the wait.
    const bool endless = !broad_phase.clears_unbounded(job.static_body, move);
    const bool watched =
        !job.watches.empty() && !broad_phase.clears(job.watches[job.watches.size() > 1 ? particle.step : 0], move);
    return {broad_phase.bounded() && !broad_phase.clears_bounded(distance_field, needed), endless, watched};
}

/// Takes a particle to the end of its step exactly as its flight would, or else says what it needs first.
CAROM_HOST_DEVICE inline void integrate_clear(const BallisticJob& job, QueuedParticle& particle) {
    const Vec3d move = particle.move(job);
    if (const BroadPhaseResult outlook = particle.swept ? BroadPhaseResult{} : run_broad_phase(job, particle, move);
        !outlook.clear()) {
        particle.watched = outlook.watched;
        particle.near = outlook.endless || outlook.watched;
        particle.work = outlook.bounded && !job.static_body.triangles.empty() ? Work::traverse : Work::resolve;
        return;
    }
    particle.position += move;
    particle.velocity += particle.acceleration(job) * (job.stage.duration - particle.time);
    particle.end_step(job);
}

/// Each thread takes one of the `count` that have been called from step to step in its registers, while most go on.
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
    queue.searches[entry].hit.fraction = infinity;  // For a landing that no walk comes before.
}

}  // namespace carom::engine::cuda
