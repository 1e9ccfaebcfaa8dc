#include "sim/src/measure/survey.hpp"

namespace carom::engine {

Survey survey(const ParticlesView& particles, const Bounds& box, const Environment& environment) {
    std::mutex lock;
    SurveySums total{};
    // Even parts keep each thread to the particles that it has just moved.
    const std::size_t groups = particles.size / (std::size_t{environment.workers.count()} * group_size) + 1;
    const std::size_t part = std::clamp<std::size_t>(groups * group_size, 1024, 16'384);
    environment.workers.for_ranges(particles.size, part, [&](std::size_t first, std::size_t end) {
        const SurveySums sums = with_simd(
            [&](auto simd) { return survey_slots<simd()>(particles, first, end, box, environment.settings.gravity); });
        const std::scoped_lock guard(lock);
        for (std::size_t place = 0; place < total.size(); ++place) total[place] += sums[place];
    });
    const auto at = [&](std::size_t place) { return total[place].value(); };
    return {at(0), at(1), at(2), {at(3), at(4), at(5)}, at(6), at(7)};
}

}  // namespace carom::engine
