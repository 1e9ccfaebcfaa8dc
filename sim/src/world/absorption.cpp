#include "sim/src/world/absorption.hpp"

#include <atomic>

#include "sim/src/contact/stage_ends.hpp"

namespace carom::engine {
namespace {

/// Returns whether it has gone.
bool absorb_if_touching(const Stage& stage, const ParticlesView& particles, std::size_t slot, EventBuffer& buffer) {
    const Ball ball = particles.ball_at(slot);
    ParticleState state = stored_state(stage, particles, slot);
    const auto takes_it = [&](ColliderId id) {
        return stage.surfaces[id].response == Response::absorb && in_layers(stage, ball.mask)(id);
    };
    std::optional<TaggedNearest> found;
    Vec3d point;
    for (std::size_t sphere = 0; sphere < particles.sphere_count(slot) && !found; ++sphere) {
        const auto [centre, radius] = particles.sphere_at(slot, sphere);
        const Margins margins(stage, {.radius = radius}, centre);
        found = nearest_surface(stage, centre, 0, margins.radius + margins.touch, takes_it);
        if (found) point = found->surface_point(centre);
    }
    if (!found) return false;

    const Vec3d surface = stage.surface_velocity(stage.surfaces[found->tag.collider], point, found->normal, 0);
    ParticleLog<EventBuffer> log{buffer, particles.supports[slot]};
    absorb(stage, ball, state, found->tag, point, found->normal, state.velocity - surface, log);
    particles.status[slot] = status::gone;
    return true;
}

}  // namespace

bool absorb_pending(const Stage& stage, const ParticlesView& particles, EventBuffers& event_buffers,
                    const Workers& workers) {
    std::atomic<bool> any = false;
    workers.for_ranges(particles.size, 4096, [&](std::size_t first, std::size_t end) {
        for (std::size_t slot = first; slot < end; ++slot) {
            if ((particles.status[slot] & status::pending) == 0 || particles.born[slot] > stage.start) continue;
            particles.status[slot] ^= status::pending;
            if (absorb_if_touching(stage, particles, slot, event_buffers.mine(workers))) any = true;
        }
    });
    return any;
}

}  // namespace carom::engine
