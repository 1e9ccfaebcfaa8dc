#pragma once

#include "carom/parallel/simd.hpp"
#include "carom/sim/exact_tally.hpp"
#include "sim/src/model/environment.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

using SurveySums = decltype(ExactSurvey::sums);

/// `first` is a multiple of the group size, so that no load passes the end of a column.
template <Simd>
[[nodiscard]] SurveySums survey_slots(const ParticlesView& particles, std::size_t first, std::size_t end,
                                      const Bounds& box, const Vec3d& gravity);

/// See `World::survey`.
[[nodiscard]] ExactSurvey survey(const ParticlesView& particles, const Bounds& box, const Environment& environment);

}  // namespace carom::engine
