#pragma once

#include "sim/src/particles/particles.hpp"
#include "sim/src/solver/tuning.hpp"

namespace carom::engine {

/// How far beyond its surface a solver body looks for others.
struct SearchMargins {
    double largest_size;  ///< See `tuning::largest_size_ratio`.
    double speculative;   ///< See `tuning::speculative_margin`.

    [[nodiscard]] double far(double radius) const { return tuning::watch_margin * min(radius, largest_size); }
    [[nodiscard]] double near(double radius) const { return speculative * min(radius, largest_size); }
};

/// What a stage needs to know of all the particles. It does not depend on their order.
struct StepStatistics {
    double largest_radius = 0;

    // Of the particles that are in contact with others.
    std::size_t in_contact = 0;
    double smallest_in_contact = infinity;  ///< A radius above 0.
    double lightest = infinity, heaviest = 0;
    Bounds island_velocities;

    [[nodiscard]] static StepStatistics of(const ParticlesView& particles, const Workers& workers);

    /// The longest time for which one solve of the lasting contacts holds.
    [[nodiscard]] double longest_stage(const Vec3d& gravity) const;

    /// A box around all that the particles in contact may come to touch within some time.
    [[nodiscard]] Bounds surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                                      const Workers& workers) const;

    [[nodiscard]] SearchMargins search_margins(const Vec3d& gravity, double duration, double dt) const;

    /// See `Stage::stride`.
    [[nodiscard]] Vec3d stride(const Vec3d& periodic) const;
};

}  // namespace carom::engine
