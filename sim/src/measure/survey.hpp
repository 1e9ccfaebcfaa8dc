#pragma once

#include "sim/src/measure/sums.hpp"
#include "sim/src/model/environment.hpp"

namespace carom::engine {

/// See `World::survey`.
inline ExactSurvey survey(const ParticlesView& particles, const Bounds& box, const Environment& environment) {
    std::mutex lock;
    ExactSurvey total;
    // With one range for each thread, a thread reads the particles that it has just moved and still has in its cache.
    const std::size_t groups = particles.size / (std::size_t{environment.workers.count()} * group_size) + 1;
    const std::size_t grain = std::clamp<std::size_t>(groups * group_size, 1024, 16'384);
    environment.workers.for_ranges(particles.size, grain, [&](std::size_t first, std::size_t end) {
        const ExactSurvey part = with_simd(
            [&](auto simd) { return survey_slots<simd()>(particles, first, end, box, environment.settings.gravity); });
        const std::scoped_lock guard(lock);
        total += part;
    });
    return total;
}

}  // namespace carom::engine
