#include "sim/src/colliders/stage_joint.hpp"

namespace carom::engine {
namespace {

/// Radians of a swing in one step of a flight. The period is then off by a 60,000th.
constexpr double step_phase = 0.02, most_steps = 1 << 20;

}  // namespace

/// Each step is one of position Verlet, which is exact for an even force and keeps a spring's energy.
JointMotion StageJoint::fly(JointMotion motion, double time) const {
    if (time <= 0) return motion;
    const double turning = weight_cos != 0 || weight_sin != 0 ? abs(motion.speed) : 0;
    const auto steps = unsigned(clamp(std::ceil((frequency() + turning) * time / step_phase), 1.0, most_steps));
    const FreeFall over = damped(time / steps);
    for (unsigned step = 0; step < steps; ++step) {
        const double middle = motion.travel + motion.speed * (over.mean_ratio * over.duration / 2);
        const double force = force_at(clamp(middle, joint.low, joint.high));
        const double speed = speed_after(over, motion.speed, force), change = speed - motion.speed;
        double travel = motion.speed * over.duration + change * (over.chord_time / over.mean_ratio);
        if (speed == joint.motor_speed && change != 0) {
            // The motor has used all its force until it reached its speed.
            const double whole =
                std::copysign(joint.force, change) + force - joint.damping * (motion.speed + speed) / 2;
            travel = speed * over.duration - change * clamp(change / (whole * inverse_mass), 0.0, over.duration) / 2;
        }
        motion = stopped_at_limits({motion.travel + travel, speed});
    }
    return motion;
}

}  // namespace carom::engine
