#pragma once

#include "sim/src/ballistic/integrate.hpp"
#include "sim/src/toi/swept_sphere.hpp"

// Most of the particles that could hit each other keep one chord for a whole stage. Vector code starts and ends those.
namespace carom::engine {

/// What a bed has decided, by slot. Each column can be read up to a whole group past the end.
struct BedColumns {
    std::uint8_t* status = nullptr;  ///< After a stage in which it meets nothing. None if there is no bed.
    std::array<double*, 3> chord{};  ///< These two are good if that says `bedded`.
    double* guard = nullptr;
};

/// Writes the tracks and the casts of the first chords from slot `first` to `end`, as if no collider held any.
/// Those that come near something watched, or that one may hold, are `irregular`, by one bit each. `first` is a
/// multiple of the group size, and the last two arrays start there.
template <Simd>
void start_cruise(const Stage& stage, const Watch& watch, const ParticlesView& particles, const BedColumns& bed,
                  std::uint32_t first, std::uint32_t end, Track* tracks, Cast* casts, std::uint16_t* irregular);

/// Takes particles along those chords to the end of the stage.
template <Simd>
void end_cruise(const Stage& stage, const ParticlesView& particles, const BedColumns& bed, std::uint32_t first,
                std::uint32_t end);

}  // namespace carom::engine
