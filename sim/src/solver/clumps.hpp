#pragma once

#include "sim/src/solver/iterations.hpp"

// The SIMD kernels that only a world with clumps needs.
namespace carom::engine {

/// See `SolverSpheres`.
struct SphereSources {
    const Stage& stage;
    const BodyState* states;
    const std::uint32_t* first;
    const float* body_reach;
    SphereColumns swept;
};

struct PairList {
    std::uint32_t *a, *b;
    std::uint32_t size;
};

/// For the pairs of `bodies` from `next` on, appends those of their spheres whose swept spheres overlap to the `count`
/// that `spheres` holds. Stops at a pair for which there may be no room, and returns its index.
template <Simd>
std::uint32_t pair_spheres(const SphereSources& sources, const PairList& bodies, std::uint32_t next,
                           const PairList& spheres, std::uint32_t& count);

/// After `integrate_bodies`, the same for the turning of the clumps among the bodies from `first` to `end`.
template <Simd>
void rotate_bodies(Integration what, const SubStep& step, const BodyArrays& bodies, std::uint32_t first,
                   std::uint32_t end);

/// After that, sets the spheres from `first` to `end` as far `ahead` as their bodies are.
template <Simd>
void look_ahead(const SubStep& step, const BodyArrays& bodies, const std::uint32_t* owners, SolverBody* spheres,
                std::uint32_t first, std::uint32_t end);

}  // namespace carom::engine
