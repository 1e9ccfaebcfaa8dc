// Where a particle can go when an island's particles close in on it.
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {

Vec3d ContactSolver::free_place(const Stage& stage, const Ball& ball, const ParticleState& state, const Ball& pusher,
                                const ParticleState& pusher_state) const {
    const auto image_of = [&](const Vec3d& point) {
        return state.position + stage.nearest_image(point - state.position);
    };
    const double left = stage.duration - state.time,
                 range = tuning::depenetration_range * ball.radius + length(pusher_state.chord_velocity) * left;
    Vec3d place = state.position + pusher_state.chord_velocity * left;
    std::vector<BoundingSphere> others;
    const auto add_body = [&](std::uint32_t /*query*/, std::uint32_t rank) {
        const std::uint32_t body = bodies_.body_at_rank[rank];
        if ((bodies_.infos[body].mask & ball.mask) == 0 || bodies_.infos[body].slot == pusher.slot) return;
        // A clump does not fill its bounding sphere. If the particle runs into it, the stage is cut.
        if (context_->particles.is_clump(bodies_.infos[body].slot)) return;
        const Vec3d end = image_of(bodies_.states[body].position + cast<double>(bodies_.histories[body].travel));
        // The solver has kept a body's own place free.
        if (bodies_.infos[body].slot == ball.slot) {
            place = end;
        } else {
            others.push_back({end, bodies_.states[body].radius + ball.radius});
        }
    };
    if (context_ && bodies_.none > 0) {
        const GridQuery query{bodies_.grid.convert({state.position, range}), ball.radius == 0};
        bodies_.grid.scan({&query, 1}, bodies_.grid.limits(), add_body);
    }
    others.push_back({image_of(position_at(pusher_state, stage.duration)), pusher.radius + ball.radius});

    const Margins margins(stage, ball, state.position);
    const Manifold walls = find_manifold(stage, state.position, state.time, range, margins.slack, ball.mask);
    Vec3d best = place;
    double least_depth = infinity;
    for (unsigned round = 0; round < tuning::depenetration_iterations; ++round) {
        for (const TaggedNearest& wall : walls) {
            const Vec3d surface_point = wall.surface_point(state.position);
            const Vec3d velocity =
                stage.surface_velocity(stage.surfaces[wall.tag.collider], surface_point, wall.normal, state.time);
            place += wall.normal * max(ball.radius - dot(place - surface_point - velocity * left, wall.normal), 0.0);
        }
        if (round > 0 && length(place - state.position) > range - ball.radius)
            break;  // It knows nothing of what is there.
        double depth = 0;
        for (const BoundingSphere& other : others) depth = max(depth, other.radius - length(place - other.centre));
        if (depth < least_depth) best = place, least_depth = depth;
        if (depth <= tolerance::slop * pair_size(ball.radius, pusher.radius)) break;
        for (const BoundingSphere& other : others) {
            const double distance = length(place - other.centre);
            if (distance < other.radius && distance > 0)
                place += (place - other.centre) * ((other.radius / distance - 1) * tuning::depenetration_relaxation);
        }
    }
    return best;
}

}  // namespace carom::engine
