#pragma once

#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/iterations.hpp"

// How a contact of a bed's members becomes a lane of the solver. `Real` is a double or a register of them.
namespace carom::engine {

/// A member at the start of the stage, in one cache line.
template <typename Real>
struct MemberOf {
    Vec3<Real> position;
    Real radius;
    Vec3<Real> velocity;
    Real inertia;  ///< The mass with which the solver moves it.
};

using Member = MemberOf<double>;

/// The rest of what its contacts need.
struct Identity {
    std::uint32_t slot = 0, rank = 0;
    ParticleId id = 0;
    Mask mask = 0;
    BondRange bonds{};
    LawIndex material = 0;
};

/// A contact's numbers, whatever is on its other side.
template <typename Real>
struct Numbers {
    Vec3<Real> normal;
    Real gap, curvature, size;
    Real approach;
    Real share_a, share_b, mass;
    Real response_a, response_b, lever_a, lever_b;

    /// Whether it closes within some time, and by more than the slop.
    [[nodiscard]] auto closes(double time) const { return max(gap, size * tolerance::slop) < approach * time; }
    /// Whether a pair's centres are too near to give a direction, which leaves the normal short of unit length.
    [[nodiscard]] auto coincides() const { return length_squared(normal) < 1 - 1e-9; }
};

template <typename Real>
[[nodiscard]] inline Numbers<Real> pair_numbers(const Stage& stage, const MemberOf<Real>& a, const MemberOf<Real>& b) {
    Vec3<Real> offset = a.position - b.position;
    if (stage.wraps()) offset = stage.nearest_image(offset);
    const Real distance = length(offset), reach = a.radius + b.radius, per_reach = 1.0 / reach;
    const Real curvature = 1.0 / max(distance, reach * 1e-6), per_mass = 1.0 / (a.inertia + b.inertia);
    const Vec3<Real> normal = offset * curvature;
    return {.normal = normal,
            .gap = distance - reach,
            .curvature = min(curvature, per_reach * 4.0),
            .size = pair_size(a.radius, b.radius),
            .approach = dot(b.velocity - a.velocity, normal),
            .share_a = b.inertia * per_mass,
            .share_b = a.inertia * per_mass,
            .mass = a.inertia * b.inertia * per_mass,
            .response_a = spin_response_of(a.radius),
            .response_b = spin_response_of(b.radius),
            .lever_a = b.radius * per_reach,
            .lever_b = a.radius * per_reach};
}

/// Writes a contact's numbers, and turns the forces of its bond, which its lane holds, into impulses.
/// `lane.get(lanes)` and `lane.put(lanes, value)` convert from and to float.
template <typename Real, typename Lane>
inline void write_numbers(const Numbers<Real>& contact, double sub_step, ContactGroup& group, RollingGroup* rolling,
                          const Lane& lane) {
    const Real per_force = sub_step / contact.mass;
    const auto scale = [&](Lanes& force) { lane.put(force, lane.get(force) * per_force); };
    const Real turn_a = contact.share_a * contact.response_a, turn_b = contact.share_b * contact.response_b;
    for (int axis = 0; axis < 3; ++axis) lane.put(group.normal[axis], contact.normal[axis]);
    lane.put(group.gap, contact.gap);
    lane.put(group.curvature, contact.curvature);
    lane.put(group.share_a, contact.share_a);
    lane.put(group.share_b, contact.share_b);
    lane.put(group.grip_gain, 1.0 / (turn_a + turn_b + 1.0));
    lane.put(group.slop, contact.size * tolerance::slop);
    lane.put(group.peak, Real(0.0));
    scale(group.load);
    for (Lanes& grip : group.grip) scale(grip);
    if (rolling == nullptr) return;

    const Real mobility = turn_a * square(contact.lever_a) + turn_b * square(contact.lever_b);
    lane.put(rolling->lever_a, contact.lever_a);
    lane.put(rolling->lever_b, contact.lever_b);
    lane.put(rolling->gain, select(mobility > Real(0.0), 1.0 / mobility, Real(0.0)));
    for (Lanes& roll : rolling->roll) scale(roll);
}

}  // namespace carom::engine
