// Impacts of bedded particles. The solver only stops an approach, so their rebound is added after its last sub-step.
#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {

void SolverTile::rebound(SolverBody* bodies) {
    for (const Blow& blow : blows) {
        ContactGroup& group = groups[blow.place.group];
        const unsigned lane = blow.place.lane;
        SolverBody &a = bodies[body_at(group.a[lane])], &b = bodies[body_at(group.b[lane])];
        const Vec3f normal = vector_at(group.normal, lane);
        // A real blow is stopped within two sub-steps. Less load means that something else slowed it first.
        const float approach = min(blow.approach, 2 * group.peak[lane]);
        const float change = blow.restitution * approach - dot(a.velocity - b.velocity, normal);
        if (group.peak[lane] == 0 || blow.restitution == 0 || change <= 0) continue;

        a.velocity += normal * (change * group.share_a[lane]);
        b.velocity -= normal * (change * group.share_b[lane]);
        group.load[lane] = 0;
        for (Scale& scale : scales) {
            if (scale.place == blow.place) scale.load += change, scale.impulse += normal * change;
        }
    }
}

void Bed::log_blows(const Context& context, std::size_t tile) const {
    const auto& [stage, particles, bonds, journals, workers] = context;
    for (const SolverTile::Blow& blow : tiles_[tile].blows) {
        const ContactGroup& group = tiles_[tile].groups[blow.place.group];
        const unsigned lane = blow.place.lane;
        const std::uint32_t body = body_at(group.a[lane]), slot = identities_[body].slot;
        // One that the bed does not carry flies as usual, and its flight logs for it.
        if (group.peak[lane] == 0 || !outcomes_[body].carried) continue;

        const bool pair = blow.tag.collider == no_index;
        const ParticleId id = particles.id[slot],
                         other = pair ? identities_[body_at(group.b[lane])].id : blow.tag.collider;
        const Vec3d normal = normalized(cast<double>(vector_at(group.normal, lane)));
        const Vec3d point = particles.position_at(slot) + particles.velocity_at(slot) * double(blow.time) -
                            normal * particles.radius[slot];
        const double impulse = particles.mass[slot] * group.share_a[lane] * (1 + blow.restitution) * blow.approach;
        const bool swapped = pair && other < id;
        journals.mine(workers).add(Event{stage.clock(blow.time), EventKind::impact, pair, swapped ? other : id,
                                         swapped ? id : other, blow.tag.feature, point, swapped ? -normal : normal,
                                         blow.approach, impulse});
    }
}

}  // namespace carom::engine
