#pragma once

#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/bodies.hpp"

// How a contact becomes a constraint. `Real` is a double or a register of them.
namespace carom::engine {

/// A contact at the start of the stage, whatever is on its other side. The fields are as in `ContactGroup`.
template <typename Real>
struct ContactGeometry {
    Vec3<Real> normal;
    Real gap, curvature, size;
    Real mass_ratio_a, mass_ratio_b, mass;
    Real response_a, response_b, lever_a, lever_b;
};

template <typename Real>
[[nodiscard]] inline ContactGeometry<Real> pair_geometry(const Stage& stage, const BodyStateOf<Real>& a,
                                                         const BodyStateOf<Real>& b) {
    Vec3<Real> offset = a.position - b.position;
    if (stage.wraps()) offset = stage.nearest_image(offset);
    const Real distance = length(offset), reach = a.radius + b.radius, per_reach = 1.0 / reach;
    const Real curvature = 1.0 / max(distance, reach * tuning::coincident), per_mass = 1.0 / (a.mass + b.mass);
    const Vec3<Real> normal = offset * curvature;
    return {.normal = normal,
            .gap = distance - reach,
            .curvature = min(curvature, per_reach * tuning::most_pair_curvature),
            .size = pair_size(a.radius, b.radius),
            .mass_ratio_a = b.mass * per_mass,
            .mass_ratio_b = a.mass * per_mass,
            .mass = a.mass * b.mass * per_mass,
            .response_a = spin_response_of(a.radius),
            .response_b = spin_response_of(b.radius),
            .lever_a = b.radius * per_reach,
            .lever_b = a.radius * per_reach};
}

/// `carried` is the velocity of the collider's point.
[[nodiscard]] inline ContactGeometry<double> collider_geometry(const Stage& stage, const BodyState& state,
                                                               const Nearest& wall, const Vec3d& carried) {
    // An edge curves only across itself, so what counts is the way that the particle is going.
    const Vec3d sideways = reject(state.velocity - carried, wall.normal);
    const double along = square(dot(sideways, wall.axis)) / (length_squared(sideways) + 1e-300);
    const double radius = max(state.radius, stage.skin(state.position, state.radius));
    const double most = tuning::most_collider_curvature / radius;
    return {.normal = wall.normal,
            .gap = wall.distance - radius,
            .curvature = state.radius > 0 ? clamp(wall.curvature * (1 - along), -most, most) : 0,
            .size = radius,
            .mass_ratio_a = 1,
            .mass_ratio_b = 0,
            .mass = state.mass,
            .response_a = spin_response_of(state.radius),
            .response_b = 0,
            .lever_a = 1,
            .lever_b = 1};
}

/// Writes a contact's constraint. Its lane holds its cached forces, which become impulses, and its restitution, which
/// becomes its resting threshold.
/// `lane.get(lanes)` and `lane.put(lanes, value)` convert from and to float.
template <typename Real, typename Lane>
inline void write_constraint(const Stage& stage, const ContactGeometry<Real>& contact, double sub_step,
                             ContactGroup& group, RollingGroup* rolling, const Lane& lane) {
    const Real per_force = sub_step / contact.mass;
    const auto scale = [&](Lanes& force) { lane.put(force, lane.get(force) * per_force); };
    const Real turn_a = contact.mass_ratio_a * contact.response_a, turn_b = contact.mass_ratio_b * contact.response_b;
    for (int axis = 0; axis < 3; ++axis) lane.put(group.normal[axis], contact.normal[axis]);
    lane.put(group.gap, contact.gap);
    lane.put(group.curvature, contact.curvature);
    lane.put(group.mass_ratio_a, contact.mass_ratio_a);
    lane.put(group.mass_ratio_b, contact.mass_ratio_b);
    lane.put(group.tangent_mass, 1.0 / (turn_a + turn_b + 1.0));
    lane.put(group.slop, contact.size * tolerance::slop);
    lane.put(group.rest_speed, resting_speed(stage, contact.size, lane.get(group.rest_speed)));
    lane.put(group.push_rate, stage.push_out_speed(contact.size) / contact.size);
    lane.put(group.max_impulse, Real(0.0));
    scale(group.normal_impulse);
    for (Lanes& tangent_impulse : group.tangent_impulse) scale(tangent_impulse);
    if (rolling == nullptr) return;

    const Real mobility = turn_a * square(contact.lever_a) + turn_b * square(contact.lever_b);
    lane.put(rolling->lever_a, contact.lever_a);
    lane.put(rolling->lever_b, contact.lever_b);
    lane.put(rolling->rolling_mass, select(mobility > Real(0.0), 1.0 / mobility, Real(0.0)));
    for (Lanes& rolling_impulse : rolling->rolling_impulse) scale(rolling_impulse);
}

}  // namespace carom::engine
