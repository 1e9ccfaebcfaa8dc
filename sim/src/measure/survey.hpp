#pragma once

#include "carom/math/geometry.hpp"
#include "sim/src/measure/sums.hpp"
#include "sim/src/model/environment.hpp"

namespace carom::engine {

/// `survey_slots` for particles among which are clumps. A ball's terms have the same bits in both.
inline ExactSurvey survey_with_clumps(const ParticlesView& particles, std::size_t first, std::size_t end,
                                      const Bounds& box, const Vec3d& gravity) {
    ExactSurvey survey;
    for (std::size_t slot = first; slot < end; ++slot) {
        const Vec3d position = particles.position_at(slot), velocity = particles.velocity_at(slot);
        if (!box.contains(position)) continue;

        const bool is_clump = particles.is_clump(slot);
        const double mass = particles.mass[slot];
        const double radius = is_clump ? particles.clumps[slot].scale : particles.radius[slot];
        Vec3d turning = particles.spin_at(slot) * radius;
        if (is_clump) turning = rotate(conjugate(particles.clumps[slot].orientation), turning);
        const double spin_term =
            is_clump ? dot(turning, particles.shape_at(slot).inertia * turning) : length_squared(turning) * 0.4;
        const std::array values{1.0,
                                mass,
                                radius * radius * radius * ball_volume(1.0),
                                mass * velocity.x,
                                mass * velocity.y,
                                mass * velocity.z,
                                mass * (length_squared(velocity) + spin_term) * 0.5,
                                mass * dot(-gravity, position)};
        for (std::size_t place = 0; place < values.size(); ++place) survey.sums[place] += values[place];
    }
    return survey;
}

/// See `World::survey`.
inline ExactSurvey survey(const ParticlesView& particles, const Bounds& box, const Environment& environment) {
    std::mutex lock;
    ExactSurvey total;
    // With one range for each thread, a thread reads the particles that it has just moved and still has in its cache.
    const std::size_t groups = particles.size / (std::size_t{environment.workers.count()} * group_size) + 1;
    const std::size_t grain = std::clamp<std::size_t>(groups * group_size, 1024, 16'384);
    environment.workers.for_ranges(particles.size, grain, [&](std::size_t first, std::size_t end) {
        const Vec3d& gravity = environment.settings.gravity;
        const auto survey_balls = [&](auto simd) { return survey_slots<simd()>(particles, first, end, box, gravity); };
        const ExactSurvey part = particles.clumps == nullptr ? with_simd(survey_balls)
                                                             : survey_with_clumps(particles, first, end, box, gravity);
        const std::scoped_lock guard(lock);
        total += part;
    });
    return total;
}

}  // namespace carom::engine
