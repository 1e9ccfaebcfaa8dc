// A joint is a body with one degree of freedom. The iterations see only the points at which it is touched, as they do
// of any moving collider. Before each group of contacts is solved, those points get their velocities from the joint,
// and afterward the joint takes the change of their impulses.
#include "sim/src/solver/collider_search.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// Sets a joint's speed by all the impulses of this sub-step. It ends the sub-step within its limits.
void update_speed(const StageJoint& model, SolverJoint& joint) {
    const double duration = joint.damped.duration;
    const double speed = model.speed_after(joint.damped, joint.last_speed, joint.force + joint.impulse / duration);
    joint.speed =
        clamp(speed, (model.joint.low - joint.travel) / duration, (model.joint.high - joint.travel) / duration);
}

}  // namespace

std::vector<NearJoint> find_near_joints(const SolverContext& context, const SolverBodies& bodies,
                                        const SolverTile& tile) {
    const Stage& stage = context.stage;
    std::vector<NearJoint> found;
    for (std::uint32_t body = tile.first; body < tile.end; ++body) {
        const BodyState& state = bodies.states[body];
        const Cast ball = ball_around(stage, state.position, ColliderSearch::of(stage, state).range);
        visit_kinematic_bodies(stage, ball, 0, [&](const KinematicBody& collider) {
            if (collider.joint == no_index || collider.senses) return;
            TaggedNearest nearest{{ball.radius}, {no_index}};
            find_nearest(*collider.compound, stage.place(collider, 0).to_body(state.position),
                         in_layers(stage, bodies.infos[body].mask), nearest);
            if (nearest.tag.collider == no_index) return;
            const StageJoint& joint = stage.joints[collider.joint];
            // Near a hinge's axis, a grain's own size bounds its lever.
            const double lever = max(length(joint.axes[0].velocity_at(state.position - collider.shift)),
                                     joint.axes[0].turns ? max(state.radius, tolerance::point_radius / 100) : 0);
            found.push_back(
                {collider.joint, body, 1 / (joint.inverse_mass * square(lever)), lever * joint.start.speed});
        });
    }
    return found;
}

void attach_joints(SolverBodies& bodies, std::span<SolverTile> tiles) {
    for (std::size_t tile = tiles.size(), last = 0; tile-- > 0;) {
        if (tile + 1 == tiles.size() || tiles[tile + 1].index == 0) last = tiles[tile].index;
        tiles[tile].last_of_batch = std::uint32_t(last);
    }
    for (std::uint32_t index = 0; index < bodies.joints.size(); ++index) {
        if (bodies.joints[index].rank == no_index) continue;
        const std::uint32_t body = bodies.body_at_rank[bodies.joints[index].rank];
        const auto tile = std::ranges::upper_bound(tiles, body, {}, &SolverTile::end);
        tile[tile->last_of_batch - tile->index].joints.push_back(index);
        bodies.joints[index].island = bodies.island_of[body];
    }
}

void integrate_joints(Integration what, const Stage& stage, SolverBodies& bodies, const SolverTile& tile) {
    for (const std::uint32_t index : tile.joints) {
        const StageJoint& model = stage.joints[index];
        SolverJoint& joint = bodies.joints[index];
        if (what == Integration::first_velocities) {
            joint.damped = model.damped(stage.duration / tile.sub_steps);
            joint.travel = model.start.travel, joint.speed = model.start.speed;
        }
        if (what == Integration::positions) {
            const double travel = joint.travel + joint.shift + joint.speed * joint.damped.duration;
            const double stopped = clamp(travel, model.joint.low, model.joint.high);
            joint.shift = stopped - std::exchange(joint.travel, stopped);
        } else if (what != Integration::last_travel) {
            joint.last_speed = joint.speed, joint.shift = 0, joint.force = model.force_at(joint.travel);
        }
        if (what != Integration::last_travel) update_speed(model, joint);
    }
}

void move_joint_point(SolverBodies& bodies, const SolverTile& tile, const SolverTile::JointContact& contact) {
    const SolverJoint& joint = bodies.joints[contact.joint];
    const ContactGroup& group = tile.groups[contact.place.group];
    const Vec3f normal = vector_at(group.normal, contact.place.lane);
    const auto set = [&](auto& point, double speed) {
        point.rim = contact.carried_rim + cast<float>(contact.rim * speed);
        // The solver adds a rim's velocity to its body's, so that is taken off here.
        point.velocity = contact.carried + cast<float>(contact.direction * speed) + cross(normal, point.rim);
    };
    const std::uint32_t point = body_at(group.b[contact.place.lane]);
    set(bodies.moving[point], joint.speed);
    set(bodies.histories[point], joint.last_speed);
    bodies.moving[point].shift = contact.carried_shift + cast<float>(contact.direction * joint.shift);
}

void push_joint(const Stage& stage, SolverBodies& bodies, const SolverTile& tile, SolverTile::JointContact& contact) {
    const auto [index, lane] = contact.place;
    const ContactGroup& group = tile.groups[index];
    const Vec3f push =
        vector_at(group.normal, lane) * group.normal_impulse[lane] + vector_at(group.tangent_impulse, lane);
    double impulse = dot(cast<double>(push), contact.direction);
    if (const RollingGroup* rolling = tile.rolling_of(index))
        impulse += dot(cast<double>(vector_at(rolling->rolling_impulse, lane)), contact.rim);
    impulse *= -contact.mass;
    SolverJoint& joint = bodies.joints[contact.joint];
    joint.impulse += impulse - std::exchange(contact.impulse, impulse);
    update_speed(stage.joints[contact.joint], joint);
}

void strike_joint(const Stage& stage, SolverBodies& bodies, std::uint32_t index, double change, double delay) {
    SolverJoint& joint = bodies.joints[index];
    joint.last_speed += change;
    joint.shift -= change * delay;
    joint.struck = true;
    update_speed(stage.joints[index], joint);
}

bool has_stray_joint(const Stage& stage, const SolverBodies& bodies, const SolverTile& tile) {
    return std::ranges::any_of(tile.joint_contacts, [&](const SolverTile::JointContact& contact) {
        const double off = bodies.joints[contact.joint].travel - stage.joints[contact.joint].end.travel;
        const double size = tile.groups[contact.place.group].slop[contact.place.lane] / tolerance::slop;
        const bool is_point =
            bodies.states[body_at(tile.groups[contact.place.group].a[contact.place.lane])].radius == 0;
        return bodies.moves_joint(contact.joint) &&
               abs(off) * length(contact.direction) >
                   tuning::collider_margin * (is_point ? tolerance::point_radius : size);
    });
}

}  // namespace carom::engine
