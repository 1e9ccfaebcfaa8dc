#include "sim/src/solver/step_statistics.hpp"

namespace carom::engine {

StepStatistics StepStatistics::of(const ParticlesView& particles, const Workers& workers) {
    return reduce_ranges<StepStatistics>(particles.size, workers, [&](std::size_t first, std::size_t end) {
        StepStatistics part;
        for (std::size_t slot = first; slot < end; ++slot) {
            const double radius = particles.radius[slot];
            const std::uint8_t flags = particles.status[slot];
            const Vec3d velocity = particles.velocity_at(slot);
            part.largest_radius = max(part.largest_radius, radius);
            part.asleep += unsigned(flags == status::asleep);
            Extremes& extremes = (flags & status::in_island) != 0 ? part.in_islands : part.all;
            extremes.include(radius, velocity);
            if (particles.is_clump(slot)) extremes.include_clump(particles, slot);
            if ((flags & status::in_contact) == 0 && !particles.needs_solver(slot)) continue;
            ++part.in_contact;
            if (radius > 0) part.smallest_in_contact = min(part.smallest_in_contact, particles.size_at(slot));
        }
        part.all.include(part.in_islands);
        return part;
    });
}

void StepStatistics::include(const StepStatistics& other) {
    largest_radius = max(largest_radius, other.largest_radius);
    in_contact += other.in_contact;
    asleep += other.asleep;
    smallest_in_contact = min(smallest_in_contact, other.smallest_in_contact);
    all.include(other.all);
    in_islands.include(other.in_islands);
}

Bounds StepStatistics::surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                                    const Workers& workers) const {
    auto whole = reduce_ranges<Bounds>(particles.size, workers, [&](std::size_t first, std::size_t end) {
        Bounds part;
        for (std::size_t slot = first; slot < end; ++slot) {
            if ((particles.status[slot] & status::in_contact) == 0) continue;
            part.include(particles.position_at(slot));
            part.include(particles.position_at(slot) + particles.velocity_at(slot) * time);
        }
        return part;
    });
    // A ball's own radius, and the width of one that may join it.
    whole = whole.grown((3 + tuning::watch_margin) * largest_radius);
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 || (whole.low[axis] > 0 && whole.high[axis] < periodic[axis])) continue;
        whole.low[axis] = -infinity;
        whole.high[axis] = infinity;
    }
    return whole;
}

SearchMargins StepStatistics::search_margins(const Stage& stage) const {
    // The smallest grain for which this stage is short enough.
    const double shear = in_islands.spread() * stage.duration / tolerance::shear;
    const double sag = stage.gravity_size * square(stage.duration) / tolerance::sag;
    return {tuning::largest_size_ratio * max(smallest_in_contact, max(shear, sag))};
}

Vec3d StepStatistics::stride(const Vec3d& periodic) const {
    // Two particles start with every image but the nearest half a period away or more, and share that distance.
    return max(periodic / 4.0 - splat(largest_radius), periodic / 64.0);
}

}  // namespace carom::engine
