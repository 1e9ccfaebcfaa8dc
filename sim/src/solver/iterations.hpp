#pragma once

#include "sim/src/solver/bodies.hpp"

// The SIMD kernels of the sub-steps.
namespace carom::engine {

enum class Pass : std::uint8_t {
    warm_start,  ///< Applies the impulses of the last stage.
    biased,      ///< Solves, with a bias that pushes deep overlaps apart.
    relax,       ///< Follows the bodies' shifts, and solves without the bias, so that it leaves no velocity behind.
    again,       ///< Solves once more.
};

struct SubStep {
    float duration = 0;
    Vec3f gravity;                            ///< What that adds to a velocity.
    float drag = 0;                           ///< The fraction of a velocity that drag takes away.
    float least_push = 0, push_per_slop = 0;  ///< A contact's greatest push-out speed is the larger of these.
    float converged = 0;  ///< A contact has converged if its impulse changes by no more than this times its slop.
    float release = 0;    ///< See `tuning::last_release`.
};

/// One iteration over some groups. Returns how many contacts have not converged.
template <Simd>
unsigned solve_contacts(Pass pass, const SubStep& step, std::span<ContactGroup> groups, std::span<RollingGroup> rolling,
                        SolverBody* bodies);

enum class Integration : std::uint8_t {
    first_velocities,  ///< Adds gravity and drag.
    positions,
    next_velocities,  ///< Extrapolates the last sub-step's change, which adds gravity and the warm start at once.
};

template <Simd>
void integrate_bodies(Integration what, const SubStep& step, SolverBody* bodies, std::span<BodyHistory> histories);

}  // namespace carom::engine
