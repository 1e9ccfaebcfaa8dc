#pragma once

#include "sim/src/solver/contact_geometry.hpp"

// The SIMD code that takes pairs into the solver and out again.
namespace carom::engine {

inline void put_law(const ContactLaw& law, ContactGroup& group, RollingGroup* rolling, unsigned lane) {
    group.friction[lane] = float(law.friction);
    group.rest_speed[lane] = float(law.restitution);  // See `write_constraint`.
    if (rolling != nullptr) rolling->friction[lane] = float(law.rolling_friction);
}

/// `sign` is -1 if the contact's second body owns the cached contact.
inline void put_forces(const CachedContact& cached, float sign, ContactGroup& group, RollingGroup* rolling,
                       unsigned lane) {
    group.normal_impulse[lane] = cached.normal_force;
    for (int axis = 0; axis < 3; ++axis) group.tangent_impulse[axis][lane] = cached.tangent_force[axis] * sign;
    for (int axis = 0; axis < 3 && rolling != nullptr; ++axis)
        rolling->rolling_impulse[axis][lane] = cached.rolling_force[axis] * sign;
}

/// What the pairs' constraints are made from.
struct PairSources {
    const Stage& stage;
    const BodyState* states;  ///< Of the spheres if there are clumps, and otherwise of the bodies.
    const std::uint32_t* first_sphere;
    const BodyInfo* infos;
    const CachedContact* cache;
    const ParticleId* partners;  ///< See `SolverContext`.
    double sub_step;
};

/// Moves to `near` those of the `watched` pairs whose spheres overlap where they are `ahead`, or would within some
/// more `time`. Both need room.
template <Simd>
void take_near_pairs(const SolverBody* bodies, const Vec3f& period, float time, BodyPairs& watched, BodyPairs& near);

/// Fills the lanes of a group's `pairs` from their bodies, and leaves the others meaningless. Returns those that may
/// strike in the first sub-step.
template <Simd>
LaneSet fill_pairs(const PairSources& sources, ContactGroup& group, RollingGroup* rolling, const ArmGroup* arms,
                   GroupFlags& flags);

/// Sets the flags that tell what came of a group's contacts. One is strained by this impulse times its slop.
template <Simd>
void classify_contacts(const ContactGroup& group, float strained_impulse, GroupFlags& flags);

/// Writes the slots from `first` to `end` that are awake and whose cached contacts have any `partners` left, and
/// returns how many they are.
template <Simd>
unsigned find_owners(const ParticlesView& particles, const ParticleId* partners, std::uint32_t first, std::uint32_t end,
                     std::uint32_t* slots);

}  // namespace carom::engine
