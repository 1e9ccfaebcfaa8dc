#pragma once

#include "carom/parallel/simd.hpp"
#include "carom/sim/flight/particles.hpp"

// Most particles meet nothing in most steps. A few vector instructions show that, and move them.
namespace carom::engine {

/// What a particle must stay clear of in one stage to coast, beside the fixed body. Plain arrays, for the kernel.
struct Watch {
    static constexpr unsigned capacity = 12;

    Bounds region{splat(-infinity), splat(infinity)};  ///< Its centre must end inside.
    bool has_region = false;
    Bounds boxes[capacity];  ///< It must stay outside.
    Plane gates[capacity];   ///< Its centre must stay on one side.
    unsigned box_count = 0, gate_count = 0;

    /// Without `solids`, only sensors and periodic faces are watched.
    explicit Watch(const Stage& stage, bool solids = true);

    [[nodiscard]] bool empty() const { return !has_region && box_count == 0 && gate_count == 0; }
};

/// Takes those of the particles from `first` to `end` that meet nothing through the stage, exactly as their flights
/// would. Writes the slots of the others that need a flight to `busy`, and returns how many they are.
/// `first` is a multiple of the group size.
template <Simd>
std::size_t coast(const Stage& stage, const Watch& watch, const ParticlesView& particles, std::size_t first,
                  std::size_t end, std::uint32_t* busy);

}  // namespace carom::engine
