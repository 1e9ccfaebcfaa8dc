#pragma once

#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// How far beyond its surface a bed's member looks for others.
struct Lookout {
    double largest_size;  ///< A ball among much smaller ones counts as no larger than this: their stages are so short.
    double nearness;      ///< See `tolerance::nearness`.

    [[nodiscard]] double far(double radius) const { return tolerance::lookout * min(radius, largest_size); }
    [[nodiscard]] double near(double radius) const { return nearness * min(radius, largest_size); }
};

/// What a stage needs to know of all the particles. Their order does not matter.
struct Census {
    double largest_radius = 0;
    std::size_t leaning = 0;                   ///< How many are bedded or joining.
    double smallest_leaning = infinity;        ///< The radius of the smallest such ball.
    double lightest = infinity, heaviest = 0;  ///< Likewise.
    Bounds bed_velocities;

    [[nodiscard]] static Census of(const ParticlesView& particles, const Workers& workers);

    /// The longest time for which one solve of the lasting contacts holds.
    [[nodiscard]] double longest_stage(const Vec3d& gravity) const;
    /// Holds all that the particles which lean on each other may come to touch within some time.
    [[nodiscard]] Bounds surroundings(const ParticlesView& particles, double time, const Vec3d& periodic,
                                      const Workers& workers) const;
    [[nodiscard]] Lookout lookout(const Vec3d& gravity, double duration, double dt) const;
    /// See `Stage::stride`.
    [[nodiscard]] Vec3d stride(const Vec3d& periodic) const;
};

}  // namespace carom::engine
