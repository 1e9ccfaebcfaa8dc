#pragma once

#include "sim/src/toi/joint_flight.hpp"
#include "sim/src/world/state.hpp"

namespace carom::engine {

/// Takes a world's joints through its stages. It holds only the stage that is under way.
class JointStepper {
public:
    explicit JointStepper(WorldState& world) : world_(world) {}

    [[nodiscard]] bool empty() const { return world_.colliders.joints().empty(); }
    [[nodiscard]] std::span<const StageJoint> joints() const { return joints_; }

    /// Plans the longest stage, up to `most`, through which a parabola follows each joint. Returns its duration.
    [[nodiscard]] double plan_longest(double start, double most);
    /// Sets the joints, and their colliders, on the paths that they are expected to take between two world times.
    void plan(double start, double end, double duration);
    /// Sets those that the contact solver has moved on its paths instead, and the others in free flight. Returns
    /// whether any path has changed.
    [[nodiscard]] bool follow(std::span<const std::optional<JointMotion>> solved);
    /// Stores what has become of them at the end of the stage.
    void finish(std::span<const JointFlight> flights);

private:
    [[nodiscard]] StageJoint stage_joint_of(const JointState& state) const;
    void set_pose(std::size_t index);

    WorldState& world_;
    std::vector<StageJoint> joints_;
    double start_ = 0, end_ = 0, duration_ = 0;
};

}  // namespace carom::engine
