#pragma once

#include "sim/src/solver/bodies.hpp"

// The SIMD kernels of the sub-steps.
namespace carom::engine {

enum class Pass : std::uint8_t {
    warm_start,  ///< Applies the impulses of the last stage.
    biased,      ///< Solves, with a bias that pushes deep overlaps apart.
    normals,     ///< The same, but leaves friction as it is, which takes half the time.
    relax,       ///< Follows the bodies' shifts, and solves without the bias, so that it leaves no velocity behind.
    again,       ///< Solves once more.
};

struct SubStep {
    float duration = 0;
    Vec3f gravity;            ///< What that adds to a velocity.
    float fall_speed = 0;     ///< The size of that.
    float drag = 0;           ///< The fraction of a velocity that drag takes away.
    float spring_phase = 0;   ///< See `SolverTile::spring_phase`.
    float hardening = 1;      ///< See `tuning::shallow_hardening`.
    float stiff_slop = 0;     ///< A contact with a greater slop is made softer than this sub-step allows.
    float elastic_limit = 0;  ///< The greatest impulse of a contact that is within its slop, times that slop.
    bool softens = false;     ///< Whether any may have.
    float converged = 0;      ///< A contact has converged if its impulse changes by no more than this times its slop.
    float release = 0;        ///< See `tuning::last_release`.
};

/// The columns of `SolverBodies` that the iterations change. Without clumps, they use only the first.
struct BodyArrays {
    SolverBody* moving;
    BodyHistory* histories;
    BodyRotation* rotations;
};

/// The approach speed above which a contact with this impulse in each sub-step has an impact.
template <typename Real>
[[nodiscard]] constexpr Real impact_speed(Real rest_speed, Real normal_impulse) {
    return rest_speed + normal_impulse * tuning::loaded_sub_steps;
}

/// One iteration over some groups. Returns how many contacts have not converged. A relaxation sets `may_strike`.
template <Simd>
unsigned solve_contacts(Pass pass, const SubStep& step, const GroupRange& range, const BodyArrays& bodies);

/// Finds the first group, from `group` on, with contacts that close within `duration` too fast to last, and returns
/// those. It goes by the velocities in the histories, which the iterations of this sub-step have not touched.
template <Simd>
LaneSet find_impacts(const GroupRange& range, const BodyHistory* histories, float duration, std::uint32_t& group);

enum class Integration : std::uint8_t {
    first_velocities,  ///< Adds gravity and drag.
    positions,  ///< Sets the shifts. The next integration adds them to the histories, which spares this one reading
                ///< those.
    next_velocities,  ///< Extrapolates the last sub-step's change, which adds gravity and the warm start at once.
    last_travel,
};

template <Simd>
void integrate_bodies(Integration what, const SubStep& step, SolverBody* bodies, std::span<BodyHistory> histories);

}  // namespace carom::engine
