#include "sim/src/measure/survey.hpp"

namespace carom::engine {

ExactSurvey survey(const ParticlesView& particles, const Bounds& box, const Environment& environment) {
    std::mutex lock;
    ExactSurvey total;
    // Even parts keep each thread to the particles that it has just moved.
    const std::size_t groups = particles.size / (std::size_t{environment.workers.count()} * group_size) + 1;
    const std::size_t part = std::clamp<std::size_t>(groups * group_size, 1024, 16'384);
    environment.workers.for_ranges(particles.size, part, [&](std::size_t first, std::size_t end) {
        const SurveySums sums = with_simd(
            [&](auto simd) { return survey_slots<simd()>(particles, first, end, box, environment.settings.gravity); });
        const std::scoped_lock guard(lock);
        total += {sums};
    });
    return total;
}

}  // namespace carom::engine
