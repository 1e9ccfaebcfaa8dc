#pragma once

#include "collision/src/grid.hpp"
#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/tuning.hpp"

namespace carom::engine {

/// Joins `part_of(first, end)` over runs of indices, by `Whole::include`.
template <typename Whole, typename PartOf>
[[nodiscard]] Whole reduce_ranges(std::size_t size, const Workers& workers, const PartOf& part_of) {
    constexpr std::size_t chunk = 4096;
    std::vector<Whole> parts(size / chunk + 1);
    workers.for_ranges(size, chunk,
                       [&](std::size_t first, std::size_t end) { parts[first / chunk] = part_of(first, end); });
    Whole whole;
    for (const Whole& part : parts) whole.include(part);
    return whole;
}

/// What limits the length of a stage, of some particles.
struct Extremes {
    double smallest = infinity;  ///< A radius above 0.
    Bounds velocities;
    double arm_speed = 0;  ///< The greatest of any clump.

    void include(double radius, const Vec3d& velocity) {
        if (radius > 0) smallest = min(smallest, radius);
        velocities.include(velocity);
    }
    void include_clump(const ParticlesView& particles, std::size_t slot) {
        smallest = min(smallest, particles.size_at(slot));
        arm_speed = max(arm_speed, particles.arm_speed_at(slot));
    }
    void include(const Extremes& other) {
        smallest = min(smallest, other.smallest);
        velocities.include(other.velocities);
        arm_speed = max(arm_speed, other.arm_speed);
    }
    [[nodiscard]] double spread() const {
        return velocities.empty() ? 0 : max(max_norm(velocities.size()), tolerance::arm_shear * arm_speed);
    }
    [[nodiscard]] double longest_stage(double gravity) const {
        return engine::longest_stage(gravity, smallest, spread());
    }
};

/// How far beyond its surface a solver body looks for others.
struct SearchMargins {
    double largest_size;  ///< See `tuning::largest_size_ratio`.

    [[nodiscard]] double far(double radius) const { return tuning::watch_margin * min(radius, largest_size); }
    [[nodiscard]] double near(double radius) const { return tuning::speculative_margin * min(radius, largest_size); }

    /// It holds a particle through the stage, whether that goes on or is stopped.
    [[nodiscard]] BoundingSphere sphere(const Stage& stage, const Vec3d& position, const Vec3d& velocity,
                                        double radius) const {
        const Vec3d half = velocity * (stage.duration / 2);
        return {position + half, radius + far(radius) + length(half), radius == 0};
    }
};

/// What a stage needs to know of all the particles. It does not depend on their order.
struct StepStatistics {
    double largest_radius = 0;
    std::size_t in_contact = 0, asleep = 0;
    double smallest_in_contact = infinity;  ///< A radius above 0.
    Extremes all, in_islands;

    [[nodiscard]] static StepStatistics of(const ParticlesView& particles, const Workers& workers);
    void include(const StepStatistics& other);

    /// A box around all that the particles in contact may come to touch within some time.
    [[nodiscard]] Bounds surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                                      const Workers& workers) const;

    [[nodiscard]] SearchMargins search_margins(const Stage& stage) const;

    /// See `Stage::stride`.
    [[nodiscard]] Vec3d stride(const Vec3d& periodic) const;
};

}  // namespace carom::engine
