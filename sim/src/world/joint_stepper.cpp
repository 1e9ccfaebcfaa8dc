#include "sim/src/world/joint_stepper.hpp"

#include "sim/src/solver/tuning.hpp"

namespace carom::engine {
namespace {

/// Sets a joint on the path that it takes if no particle touches it. Returns how far that parabola is from the truth,
/// over how far the joint would go in a step.
double plan_flight(StageJoint& joint, double duration, double dt) {
    std::array<JointMotion, 5> at{joint.start};
    for (std::size_t k = 1; k < at.size(); ++k) at[k] = joint.fly(at[k - 1], duration / 4);
    joint.end = at[4];
    joint.path = {0, duration, at[0].travel, at[4].travel, 4 * (at[2].travel - (at[0].travel + at[4].travel) / 2)};

    double error = 0, fastest = 0;
    for (std::size_t k = 0; k < at.size(); ++k) {
        const double rounding = 0x1p-48 * abs(at[k].travel);
        error = max(error, abs(at[k].travel - joint.path.travel_at(duration * double(k) / 4)) - rounding);
        fastest = max(fastest, max(abs(at[k].speed), abs(at[k].travel - at[0].travel) / duration));
    }
    return error > 0 ? error / (fastest * dt) : 0;
}

void plan_line(StageJoint& joint, const JointMotion& end, double duration) {
    joint.end = end;
    joint.path = {0, duration, joint.start.travel, end.travel};
}

/// Under a crowd of impacts, each stage would have to be taken twice if its length were not foreseen. How far the joint
/// has `strayed` grows about with the square of that length.
double next_longest_stage(double longest, const JointFlight& flight, double strayed, double duration) {
    if (flight.impacts < 2) return longest * 1.25;
    const double aim = duration * sqrt(flight.allowance / (2 * abs(strayed)));
    return longest < infinity ? clamp(aim, 0.8 * longest, 1.05 * longest) : aim;
}

/// The mean accelerations of a point that is fixed in a moving frame, and of that frame's turning. They come from the
/// velocities at both ends of the time, so a sudden start or a keyframe counts in full.
template <typename PoseAt>
std::pair<Vec3d, Vec3d> mean_accelerations(const PoseAt& pose_at, const Vec3d& point, double start, double end,
                                           double instant) {
    const auto velocities = [&](double time) {
        const Transformd now = pose_at(time), next = pose_at(time + instant);
        return std::pair((apply(next, point) - apply(now, point)) / instant,
                         rotation_vector(next.rotation * conjugate(now.rotation)) / instant);
    };
    const auto [early, late] = std::pair(velocities(start), velocities(end));
    return {(late.first - early.first) / (end - start), (late.second - early.second) / (end - start)};
}

}  // namespace

StageJoint JointStepper::stage_joint_of(const JointState& state) const {
    const WorldSettings& settings = world_.environment.settings;
    const Hierarchy& hierarchy = world_.colliders.built(world_.environment).hierarchy();
    const Collider& collider = world_.colliders.all()[state.collider];
    const Joint joint = collider.joint.value_or(Joint{});
    const bool turns = joint.kind == Joint::Kind::hinge;
    const auto parent_at = [&](double time) {
        return collider.parent ? hierarchy.pose(*collider.parent, time) : Transformd{};
    };
    const Vec3d position = collider.transform.position, about = joint.about.value_or(position);
    const auto axis_of = [&](const Transformd& parent) {
        return JointAxis{apply(parent, about), rotate(parent.rotation, normalized(joint.axis)), turns};
    };
    StageJoint result{.joint = joint,
                      .inverse_mass = 1 / (turns ? joint.inertia : joint.mass),
                      .axes = {axis_of(parent_at(start_)), axis_of(parent_at(end_))},
                      .driven = hierarchy.is_driven(state.collider),
                      .start = {state.travel, state.speed},
                      .expects_load = state.loaded};

    const Transformd parent = parent_at((start_ + end_) / 2);
    Vec3d gravity = settings.gravity, angular_acceleration{};
    if (collider.parent && hierarchy.moving_frame_of(*collider.parent) && end_ > start_) {
        const double halfway = clamp(state.travel + state.speed * (end_ - start_) / 2, joint.low, joint.high);
        const Vec3d centre = after_travel(collider.transform, joint, halfway, parent.scale).position;
        const auto [linear, angular] = mean_accelerations(parent_at, centre, start_, end_, settings.dt / 1024);
        gravity -= linear, angular_acceleration = angular;
    }
    const JointAxis axis = axis_of(parent);
    const Vec3d direction = axis.velocity_at(apply(parent, position));
    if (turns) {
        result.weight =
            (joint.mass * length_squared(direction) - joint.inertia) * dot(angular_acceleration, axis.direction);
        result.weight_cos = joint.mass * dot(gravity, direction);
        result.weight_sin = joint.mass * dot(gravity, cross(axis.direction, direction));
    } else {
        result.weight = joint.mass * dot(gravity, direction);
    }
    return result;
}

double JointStepper::plan_longest(double start, double most) {
    const double dt = world_.environment.settings.dt, shortest = min(most, 4 * dt / tuning::most_stages);
    start_ = start, end_ = start + most;
    double duration = most;
    for (const JointState& state : world_.colliders.joints()) {
        StageJoint joint = stage_joint_of(state);
        duration = min(duration, max(min(tolerance::joint_phase / joint.frequency(), state.longest_stage), shortest));
        while (!state.loaded && duration > 2 * shortest &&
               plan_flight(joint, duration, dt) > tolerance::joint_path_error)
            duration /= 2;
    }
    plan(start, start + duration, duration);
    return duration;
}

void JointStepper::plan(double start, double end, double duration) {
    start_ = start, end_ = end, duration_ = duration;
    joints_.clear();
    for (const JointState& state : world_.colliders.joints()) {
        StageJoint& joint = joints_.emplace_back(stage_joint_of(state));
        if (state.loaded) {
            plan_line(joint, joint.stopped_at_limits({state.travel + state.speed * duration, state.speed}), duration);
        } else {
            plan_flight(joint, duration, world_.environment.settings.dt);
        }
        set_pose(joints_.size() - 1);
    }
}

bool JointStepper::follow(std::span<const std::optional<JointMotion>> solved) {
    bool changed = false;
    for (std::size_t index = 0; index < joints_.size(); ++index) {
        StageJoint& joint = joints_[index];
        if (const std::optional<JointMotion> end = index < solved.size() ? solved[index] : std::nullopt) {
            joint.solved = true;
            plan_line(joint, *end, duration_);
        } else if (joint.expects_load) {
            plan_flight(joint, duration_, world_.environment.settings.dt);
        } else {
            continue;
        }
        set_pose(index);
        changed = true;
    }
    return changed;
}

void JointStepper::set_pose(std::size_t index) {
    const JointState& state = world_.colliders.joints()[index];
    JointPath& pose = joints_[index].pose = joints_[index].path;
    pose.start -= state.lag;
    pose.end -= state.lag - clamp(state.lag, -state.catch_up * duration_, state.catch_up * duration_);
    world_.colliders.set_joint_path(state.collider, {start_, end_, pose.start, pose.end, pose.bulge});
}

void JointStepper::finish(std::span<const JointFlight> flights) {
    if (empty()) return;
    std::vector<JointState> states(world_.colliders.joints().begin(), world_.colliders.joints().end());
    for (std::size_t index = 0; index < states.size(); ++index) {
        const StageJoint& joint = joints_[index];
        const JointMotion end = flights[index].motion_at(joint, duration_);
        JointState& state = states[index];
        state.travel = end.travel, state.speed = end.speed, state.loaded = joint.solved;
        state.lag = end.travel - joint.pose.end;
        state.longest_stage =
            next_longest_stage(state.longest_stage, flights[index], end.travel - joint.end.travel, duration_);
        if (state.longest_stage > world_.environment.settings.dt) state.longest_stage = infinity;
        // A lag is made up about as fast as it came about.
        const double strayed = max(abs(end.speed - joint.end.speed), abs(end.travel - joint.end.travel) / duration_);
        state.catch_up = state.lag != 0 ? max(strayed, joint.pose.end != joint.path.end ? state.catch_up : 0) : 0;
    }
    world_.colliders.set_joints(states);
}

}  // namespace carom::engine
