#include "sim/src/solver/step_statistics.hpp"

namespace carom::engine {

StepStatistics StepStatistics::of(const ParticlesView& particles, const Workers& workers) {
    constexpr std::size_t chunk = 4096;
    std::vector<StepStatistics> parts(particles.size / chunk + 1);
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        StepStatistics part;
        for (std::size_t slot = first; slot < end; ++slot) {
            const double radius = particles.radius[slot];
            part.largest_radius = max(part.largest_radius, radius);
            if ((particles.status[slot] & status::in_contact) == 0) continue;
            ++part.in_contact;
            part.lightest = min(part.lightest, particles.mass[slot]);
            part.heaviest = max(part.heaviest, particles.mass[slot]);
            if (radius > 0) part.smallest_in_contact = min(part.smallest_in_contact, radius);
            if ((particles.status[slot] & status::in_island) != 0)
                part.island_velocities.include(particles.velocity_at(slot));
        }
        parts[first / chunk] = part;
    });

    StepStatistics whole;
    for (const StepStatistics& part : parts) {
        whole.largest_radius = max(whole.largest_radius, part.largest_radius);
        whole.in_contact += part.in_contact;
        whole.lightest = min(whole.lightest, part.lightest);
        whole.heaviest = max(whole.heaviest, part.heaviest);
        whole.smallest_in_contact = min(whole.smallest_in_contact, part.smallest_in_contact);
        whole.island_velocities.include(part.island_velocities);
    }
    return whole;
}

double StepStatistics::longest_stage(const Vec3d& gravity) const {
    if (island_velocities.empty()) return infinity;
    return min(sqrt(tuning::sag * smallest_in_contact / length(gravity)),
               tuning::shear * smallest_in_contact / max_norm(island_velocities.size()));
}

Bounds StepStatistics::surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                                    const Workers& workers) const {
    constexpr std::size_t chunk = 4096;
    std::vector<Bounds> parts(particles.size / chunk + 1);
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Bounds part;
        for (std::size_t slot = first; slot < end; ++slot) {
            if ((particles.status[slot] & status::in_contact) == 0) continue;
            part.include(particles.position_at(slot));
            part.include(particles.position_at(slot) + particles.velocity_at(slot) * time);
        }
        parts[first / chunk] = part;
    });
    Bounds whole;
    for (const Bounds& part : parts) whole.include(part);
    // A ball's own radius, and the width of one that may join it.
    whole = whole.grown((3 + tuning::watch_margin) * largest_radius);
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 || (whole.low[axis] > 0 && whole.high[axis] < periodic[axis])) continue;
        whole.low[axis] = -infinity;
        whole.high[axis] = infinity;
    }
    return whole;
}

SearchMargins StepStatistics::search_margins(const Vec3d& gravity, double duration, double dt) const {
    const double shear = island_velocities.empty() ? 0 : max_norm(island_velocities.size()) / tuning::shear;
    const double sag = length(gravity) * square(duration) / tuning::sag;
    const bool shocked = shear * dt > tuning::shock * smallest_in_contact;
    return {tuning::largest_size_ratio * max(smallest_in_contact, max(shear * duration, sag)),
            shocked ? tuning::watch_margin : tuning::speculative_margin};
}

Vec3d StepStatistics::stride(const Vec3d& periodic) const {
    // Two particles start with every image but the nearest half a period away or more, and share that distance.
    return max(periodic / 4.0 - splat(largest_radius), periodic / 64.0);
}

}  // namespace carom::engine
