// Impacts of particles in islands. Unlike `bounce_off_collider` and `collide`, this gives only the normal rebound.
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {

void apply_restitution(SolverTile& tile, SolverBody* bodies) {
    for (const SolverTile::Impact& impact : tile.impacts) {
        ContactGroup& group = tile.groups[impact.place.group];
        const unsigned lane = impact.place.lane;
        SolverBody &a = bodies[body_at(group.a[lane])], &b = bodies[body_at(group.b[lane])];
        const Vec3f normal = vector_at(group.normal, lane);
        const float approach = min(impact.approach, tuning::impact_sub_steps * group.max_impulse[lane]);
        const float change = impact.restitution * approach - dot(a.velocity - b.velocity, normal);
        if (group.max_impulse[lane] == 0 || impact.restitution == 0 || change <= 0) continue;

        a.velocity += normal * (change * group.mass_ratio_a[lane]);
        b.velocity -= normal * (change * group.mass_ratio_b[lane]);
        group.normal_impulse[lane] = 0;
        for (SolverTile::ImpulseSum& sum : tile.impulse_sums) {
            if (sum.place == impact.place) sum.normal_impulse += change, sum.impulse += normal * change;
        }
    }
}

void log_impacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile) {
    for (const SolverTile::Impact& impact : tile.impacts) {
        const ContactGroup& group = tile.groups[impact.place.group];
        const unsigned lane = impact.place.lane;
        const std::uint32_t body = body_at(group.a[lane]);
        // A particle with no load is left to the time-of-impact solver, which logs for it.
        if (group.max_impulse[lane] == 0 || !bodies.outcomes[body].loaded) continue;

        const Ball ball = context.particles.ball_at(bodies.infos[body].slot);
        const BodyState& start = bodies.states[body];
        const Vec3d normal = normalized(cast<double>(vector_at(group.normal, lane)));
        const Vec3d point = start.position + start.velocity * double(impact.time) - normal * ball.radius;
        const double impulse = ball.mass * group.mass_ratio_a[lane] * (1 + impact.restitution) * impact.approach;
        context.events().add(impact.tag.collider != no_index
                                 ? collider_event(context.stage, EventKind::impact, ball, impact.time, impact.tag,
                                                  point, normal, impact.approach, impulse)
                                 : pair_event(context.stage, EventKind::impact, impact.time, ball.id,
                                              bodies.infos[body_at(group.b[lane])].id, point, normal, impact.approach,
                                              impulse));
    }
}

}  // namespace carom::engine
