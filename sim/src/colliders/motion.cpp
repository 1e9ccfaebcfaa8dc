#include "carom/sim/motion.hpp"

#include <algorithm>

namespace carom {
namespace {

/// What the motion's own clock reads at a world time: the integral of `pace`.
double clock_at(const Motion& motion, double time) {
    const double elapsed = max(time - motion.start, 0.0);
    if (elapsed >= motion.ramp) return elapsed - motion.ramp / 2;
    const double fraction = elapsed / motion.ramp;
    return elapsed * square(fraction) * (1 - fraction / 2);
}

/// The world time at which the clock reaches a positive reading.
double time_of_reading(const Motion& motion, double reading) {
    if (reading >= motion.ramp / 2) return motion.start + motion.ramp / 2 + reading;
    double early = motion.start, late = motion.start + motion.ramp;
    for (int halving = 0; halving < std::numeric_limits<double>::digits; ++halving) {
        const double middle = (early + late) / 2;
        (clock_at(motion, middle) < reading ? early : late) = middle;
    }
    return late;
}

/// Seconds that one round of the keyframes takes, or 0 if they do not repeat.
double loop_period(const Motion& motion) {
    return motion.loop && !motion.keyframes.empty() ? motion.keyframes.back().time - motion.keyframes.front().time : 0;
}

/// Where a reading of the clock falls among the keyframes.
struct KeyframeCursor {
    std::size_t next = 0;  ///< The first keyframe still to come. Either end of the list means that one holds.
    double time = 0;       ///< The reading, less the whole rounds of a loop.
};

KeyframeCursor locate_keyframe(const Motion& motion, double reading) {
    const auto& frames = motion.keyframes;
    const double period = loop_period(motion);
    if (period > 0 && reading >= frames.back().time) {
        reading = frames.front().time + std::fmod(reading - frames.front().time, period);
    }
    return {std::size_t(std::ranges::upper_bound(frames, reading, {}, &Keyframe::time) - frames.begin()), reading};
}

Keyframe blend_keyframes(const Motion& motion, double reading) {
    const auto& frames = motion.keyframes;
    const auto [next, time] = locate_keyframe(motion, reading);
    if (next == 0) return frames.front();
    if (next == frames.size()) return frames.back();

    const Keyframe &from = frames[next - 1], &to = frames[next];
    const double fraction = (time - from.time) / (to.time - from.time);
    return {time, lerp(from.position, to.position, fraction), slerp(from.rotation, to.rotation, fraction)};
}

bool oscillates(const Oscillation& wave) { return wave.amplitude != Vec3d{} || wave.swing != Vec3d{}; }

double wave_height(const Oscillation& wave, double reading) {
    return oscillates(wave) ? portable::sin(2 * pi * wave.frequency * reading + wave.phase) : 0;
}

}  // namespace

bool moves(const Motion& motion) {
    return motion.velocity != Vec3d{} || motion.spin != Vec3d{} || oscillates(motion.oscillation) ||
           !motion.keyframes.empty();
}

bool is_one_step_move(const Motion& motion, double dt) {
    const auto& frames = motion.keyframes;
    return frames.size() == 2 && !motion.loop && abs(frames[1].time - frames[0].time - dt) <= 1e-6 * dt;
}

Transformd moved(const Transformd& rest, const Motion& motion, double time) {
    const double reading = clock_at(motion, time);
    const double height = wave_height(motion.oscillation, reading);

    Transformd pose = rest;
    if (!motion.keyframes.empty()) {
        const Keyframe frame = blend_keyframes(motion, reading);
        pose = {frame.position, frame.rotation, rest.scale};
    }

    const Quatd turn =
        from_rotation_vector(motion.spin * reading) * from_rotation_vector(motion.oscillation.swing * height);
    pose.rotation = turn * pose.rotation;
    if (motion.about && turn != Quatd{}) pose.position = *motion.about + rotate(turn, pose.position - *motion.about);

    pose.position += motion.velocity * reading + motion.oscillation.amplitude * height;
    return pose;
}

double pace(const Motion& motion, double time) {
    const double elapsed = time - motion.start;
    if (elapsed < 0) return 0;
    if (elapsed >= motion.ramp) return 1;
    const double fraction = elapsed / motion.ramp;
    return square(fraction) * (3 - 2 * fraction);
}

void append_breaks(const Motion& motion, double from, double to, std::vector<double>& times) {
    const auto append = [&](double time) {
        if (from < time && time < to) times.push_back(time);
    };
    append(motion.start);
    if (motion.ramp > 0) append(motion.start + motion.ramp);

    // Readings count from `first`, because far from 0 a short loop's period would be lost in their rounding.
    const auto& frames = motion.keyframes;
    const double first = clock_at(motion, from), span = clock_at(motion, to) - first;
    auto [next, origin] = locate_keyframe(motion, first);
    for (;; ++next) {
        if (next == frames.size() && loop_period(motion) > 0) {
            next = 1;
            origin -= loop_period(motion);
        }
        if (next == frames.size() || frames[next].time - origin >= span) return;
        append(time_of_reading(motion, first + (frames[next].time - origin)));
    }
}

double turn_rate(const Motion& motion, double time) {
    if (time < motion.start) return 0;
    double rate = length(motion.spin);
    if (time < motion.start + motion.ramp) rate += pi / motion.ramp;

    const Oscillation& wave = motion.oscillation;
    if (oscillates(wave)) rate += 2 * pi * wave.frequency * max(length(wave.swing), 1.0);

    const std::size_t next = locate_keyframe(motion, clock_at(motion, time)).next;
    if (next > 0 && next < motion.keyframes.size()) {
        const Keyframe &from = motion.keyframes[next - 1], &to = motion.keyframes[next];
        rate += length(rotation_vector(conjugate(from.rotation) * to.rotation)) / (to.time - from.time);
    }
    return rate;
}

}  // namespace carom
