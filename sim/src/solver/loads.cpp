// Reports what the particles in islands do to gauged colliders.
#include "sim/src/contact/contact_law.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {

void add_to_impulse_sums(const SolverBodies& bodies, SolverTile& tile) {
    for (SolverTile::ImpulseSum& sum : tile.impulse_sums) {
        const auto [index, lane] = sum.place;
        const ContactGroup& group = tile.groups[index];
        const SolverBody &ball = bodies.moving[body_at(group.a[lane])], &wall = bodies.moving[body_at(group.b[lane])];
        const Vec3f normal = vector_at(group.normal, lane);
        Vec3f velocity = ball.velocity, rim = ball.rim;
        if (const ArmGroup* arms = tile.arms_of(index))
            velocity += cross(rim, vector_at(arms->arm_a, lane)), rim *= arms->radius_a[lane];
        const Vec3f slip = touching_velocity(velocity - wall.velocity, rim + wall.rim, normal);
        sum.normal_impulse += group.normal_impulse[lane];
        sum.sliding += group.normal_impulse[lane] * length(reject(slip, normal));
        sum.impulse += normal * group.normal_impulse[lane] + vector_at(group.tangent_impulse, lane);
        if (const RollingGroup* rolling = tile.rolling_of(index))
            sum.rolling_impulse += vector_at(rolling->rolling_impulse, lane);
    }
}

void report_loads(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile) {
    EventBuffer& events = context.events();
    for (const SolverTile::ImpulseSum& sum : tile.impulse_sums) {
        const ContactGroup& group = tile.groups[sum.place.group];
        const unsigned lane = sum.place.lane;
        const std::size_t body = body_at(group.a[lane]);
        // Any other particle is left to the time-of-impact solver, which reports for it.
        if (sum.normal_impulse == 0 || !bodies.moves(body)) continue;

        const Vec3f normal = vector_at(group.normal, lane);
        const BodyState& state = bodies.states[body];
        const auto [offset, radius] = bodies.sphere_of(tile, sum.place);
        const Vec3d centre = state.position + offset + cast<double>(bodies.histories[body].travel) / 2.0;
        const double mass = state.mass * group.mass_ratio_a[lane];
        const Load load = lasting_load(sum.tag, centre - cast<double>(normal) * radius, mass, radius,
                                       sum.normal_impulse, cast<double>(sum.impulse), cast<double>(sum.rolling_impulse),
                                       sum.sliding / sum.normal_impulse);
        events.add(for_tally(context.stage, load, cast<double>(normal), 0));
    }
}

}  // namespace carom::engine
