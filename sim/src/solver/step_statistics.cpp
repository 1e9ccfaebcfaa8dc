#include "sim/src/solver/step_statistics.hpp"

namespace carom::engine {

Census Census::of(const ParticlesView& particles, const Workers& workers) {
    constexpr std::size_t chunk = 4096;
    std::vector<Census> parts(particles.size / chunk + 1);
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Census part;
        for (std::size_t slot = first; slot < end; ++slot) {
            const double radius = particles.radius[slot];
            part.largest_radius = max(part.largest_radius, radius);
            if ((particles.status[slot] & (status::bedded | status::joining)) == 0) continue;
            ++part.leaning;
            part.lightest = min(part.lightest, particles.mass[slot]);
            part.heaviest = max(part.heaviest, particles.mass[slot]);
            if (radius > 0) part.smallest_leaning = min(part.smallest_leaning, radius);
            if ((particles.status[slot] & status::bedded) != 0)
                part.bed_velocities.include(particles.velocity_at(slot));
        }
        parts[first / chunk] = part;
    });

    Census whole;
    for (const Census& part : parts) {
        whole.largest_radius = max(whole.largest_radius, part.largest_radius);
        whole.leaning += part.leaning;
        whole.lightest = min(whole.lightest, part.lightest);
        whole.heaviest = max(whole.heaviest, part.heaviest);
        whole.smallest_leaning = min(whole.smallest_leaning, part.smallest_leaning);
        whole.bed_velocities.include(part.bed_velocities);
    }
    return whole;
}

double Census::longest_stage(const Vec3d& gravity) const {
    if (bed_velocities.empty()) return infinity;
    return min(sqrt(tolerance::sag * smallest_leaning / length(gravity)),
               tolerance::shear * smallest_leaning / max_norm(bed_velocities.size()));
}

Bounds Census::surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                            const Workers& workers) const {
    constexpr std::size_t chunk = 4096;
    std::vector<Bounds> parts(particles.size / chunk + 1);
    workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        Bounds part;
        for (std::size_t slot = first; slot < end; ++slot) {
            if ((particles.status[slot] & (status::bedded | status::joining)) == 0) continue;
            part.include(particles.position_at(slot));
            part.include(particles.position_at(slot) + particles.velocity_at(slot) * time);
        }
        parts[first / chunk] = part;
    });
    Bounds whole;
    for (const Bounds& part : parts) whole.include(part);
    // A ball's own radius, and the width of one that may join it.
    whole = whole.grown((3 + tolerance::lookout) * largest_radius);
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 || (whole.low[axis] > 0 && whole.high[axis] < periodic[axis])) continue;
        whole.low[axis] = -infinity;
        whole.high[axis] = infinity;
    }
    return whole;
}

Lookout Census::lookout(const Vec3d& gravity, double duration, double dt) const {
    const double shear = bed_velocities.empty() ? 0 : max_norm(bed_velocities.size()) / tolerance::shear;
    const double sag = length(gravity) * square(duration) / tolerance::sag;
    // A bullet's shock crosses the gaps between grains before any watch could see it coming.
    const bool shocked = shear * dt > 2 * smallest_leaning;
    return {8 * max(smallest_leaning, max(shear * duration, sag)), shocked ? tolerance::lookout : tolerance::nearness};
}

Vec3d Census::stride(const Vec3d& periodic) const {
    // Two particles start with every image but the nearest half a period away or more, and share that distance.
    return max(periodic / 4.0 - splat(largest_radius), periodic / 64.0);
}

}  // namespace carom::engine
