#pragma once

#include "carom/parallel/simd.hpp"
#include "sim/src/colliders/broad_phase.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// Takes those of the particles from `first` to `end` that meet nothing through the stage, exactly as their flights
/// would. Writes the slots of the others that need a flight to `busy`, and returns how many they are.
/// `first` is a multiple of the group size.
template <Simd>
std::size_t integrate_clear(const Stage& stage, const WatchedVolumes& watch, const ParticlesView& particles,
                            std::size_t first, std::size_t end, std::uint32_t* busy);

}  // namespace carom::engine
