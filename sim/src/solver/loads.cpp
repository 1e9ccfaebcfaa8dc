// Reports what a bed does to the colliders that are gauged.
#include "sim/src/contact/contact_law.hpp"
#include "sim/src/solver/contact_solver.hpp"

namespace carom::engine {

void SolverTile::read_scales() {
    for (Scale& scale : scales) {
        const ContactGroup& group = groups[scale.place.group];
        const unsigned lane = scale.place.lane;
        scale.load += group.load[lane];
        for (int axis = 0; axis < 3 && rolling.size() > 0; ++axis) {
            scale.roll[axis] += rolling[scale.place.group].roll[axis][lane];
        }
        for (int axis = 0; axis < 3; ++axis)
            scale.impulse[axis] += group.normal[axis][lane] * group.load[lane] + group.grip[axis][lane];
    }
}

void Bed::set_scales(const Context& context) {
    for (SolverTile& tile : tiles_) tile.scales.clear();
    if (!context.stage.weighs) return;
    context.workers.for_each(tiles_.size(), [&](std::size_t tile) {
        for (const WallLink& link : ledgers_[tile].walls) {
            if (context.stage.surfaces[link.tag.collider].weighs) tiles_[tile].scales.push_back({link.place, link.tag});
        }
    });
}

void Bed::report_loads(const Context& context, std::size_t tile) const {
    Journal& journal = context.journals.mine(context.workers);
    for (const SolverTile::Scale& scale : tiles_[tile].scales) {
        const ContactGroup& group = tiles_[tile].groups[scale.place.group];
        const unsigned lane = scale.place.lane;
        const std::size_t member = body_at(group.a[lane]);
        // One that the bed does not carry flies as usual, and its flight reports for it.
        if (scale.load == 0 || !outcomes_[member].carried) continue;

        const SolverBody &ball = bodies_[member], &wall = bodies_[body_at(group.b[lane])];
        const Vec3f normal = vector_at(group.normal, lane);
        const Vec3f slip =
            reject(touching_velocity(ball.velocity - wall.velocity, ball.rim + wall.rim, normal), normal);
        const std::uint32_t slot = identities_[member].slot;
        const double mass = members_[member].inertia;
        const Vec3d centre = context.particles.position_at(slot) + cast<double>(histories_[member].travel) / 2.0;
        journal.add(Load{.kind = Load::Kind::lasting,
                         .tag = scale.tag,
                         .point = centre - cast<double>(normal) * context.particles.radius[slot],
                         .impulse = cast<double>(scale.impulse) * -mass,
                         .push = scale.load * mass,
                         .wear = scale.load * mass * length(slip),
                         .couple = cast<double>(scale.roll) * (-mass * context.particles.radius[slot])});
    }
}

}  // namespace carom::engine
