#pragma once

#include "carom/parallel/simd.hpp"
#include "carom/sim/flight/particles.hpp"

namespace carom::engine {

/// A volume is summed as the mass of as much water, which keeps it near the unit of mass.
inline constexpr double surveyed_density = 1024;
inline constexpr std::size_t longest_survey = 1024;

/// The fields of a `Survey` in their order, over up to `longest_survey` slots. All but the count are in the unit of
/// mass.
template <Simd>
[[nodiscard]] std::array<Fixed, 8> survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                                const Bounds& box, const Vec3d& gravity, double per_mass);

}  // namespace carom::engine
