#pragma once

#include "sim/src/colliders/stage.hpp"

namespace carom::engine {

/// A joint on its way through a stage. Impacts change its speed in time order, so momentum and energy hold for any
/// masses. Its colliders keep to the path on which every particle's chord relies, so the stage must end before the
/// joint has strayed far from that.
struct JointFlight {
    double time = 0;
    JointMotion motion{};
    unsigned impacts = 0;
    double allowance = infinity;   ///< How far it may stray.
    double strays_at = infinity;   ///< When it will be further off than that, unless it is struck before.
    double better_end = infinity;  ///< Of the stage, in that case.

    /// If the contact solver gave it its path, its speed is that at the end of the stage, plus what impacts add.
    [[nodiscard]] static JointFlight at_start(const StageJoint& joint) {
        return {0, {joint.start.travel, joint.solved ? joint.end.speed : joint.start.speed}};
    }

    [[nodiscard]] JointMotion motion_at(const StageJoint& joint, double when) const {
        if (impacts == 0 && when == joint.path.to) return joint.end;
        if (!joint.solved) return joint.fly(motion, when - time);
        const double along_path = joint.path.travel_at(when) - joint.path.travel_at(time);
        return joint.stopped_at_limits(
            {motion.travel + along_path + (motion.speed - joint.end.speed) * (when - time), motion.speed});
    }

    /// Takes its new motion after an impact. `reach` is the travel that moves the point of contact by the particle's
    /// radius.
    void strike(const StageJoint& joint, double when, const JointMotion& after, double reach) {
        time = when, motion = joint.stopped_at_limits(after), ++impacts;
        allowance = min(allowance, tolerance::joint_lag * reach);
        const double end = joint.path.to, now = motion.travel - joint.path.travel_at(when);
        const double last = motion_at(joint, end).travel - joint.end.travel;
        if (strays_at <= when) return;
        strays_at = infinity;
        if (abs(last) <= allowance) return;
        const double room = clamp((std::copysign(allowance, last) - now) / (last - now), 0.0, 1.0) * (end - when);
        strays_at = when + room;
        better_end = when + room / 32;  // Soon after the impact, so that a lone one leaves next to no lag.
    }
};

}  // namespace carom::engine
