#pragma once

#include <optional>
#include <span>
#include <vector>

#include "carom/sim/clump.hpp"
#include "carom/sim/particle.hpp"

namespace carom {

/// Scales and turns the definitions of clumps to fit particles. It takes a ball for a clump of one sphere.
/// A definition's mass properties are computed at its first use, so threads must not share one of these.
class ClumpGeometry {
public:
    /// The definitions must outlive it.
    explicit ClumpGeometry(std::span<const Clump> clumps) : clumps_(clumps), properties_(clumps.size()) {}

    /// In the world, and in the order of the definition. They are valid until the next call.
    [[nodiscard]] std::span<const ClumpSphere> spheres_of(const Particle& particle);
    /// The kinetic energy of its spin.
    [[nodiscard]] double spin_energy(const Particle& particle);
    /// From its centre of mass to its furthest point.
    [[nodiscard]] double bounding_radius(const Particle& particle);

private:
    [[nodiscard]] const MassProperties& properties_of(ClumpId id);

    std::span<const Clump> clumps_;
    std::vector<std::optional<MassProperties>> properties_;
    std::vector<ClumpSphere> placed_;
};

}  // namespace carom
