#pragma once

#include <optional>

#include "carom/math/determinant.hpp"
#include "sim/src/contact/contact_law.hpp"

// All the contacts of one particle with colliders, solved together. One at a time, a thin wedge would never converge.
// Impulses are given over the particle's mass.
namespace carom::engine {

struct ContactConstraint {
    Vec3d normal;
    double min_velocity = 0;   ///< The least velocity along the normal.
    Vec3d velocity{}, spin{};  ///< Of the surface.
    ContactLaw law{};

    double normal_impulse = 0;  ///< The normal impulse.
    Vec3d tangent_impulse{};    ///< The friction impulse.
    Vec3d rolling_impulse{};    ///< The impulse of rolling friction, over the radius.
};

/// The velocity nearest to `free` that meets every least velocity, and each constraint's normal impulse. None if there
/// is no such velocity. Seidel's method: a target that is missed must be met exactly, which leaves a problem of one
/// dimension less.
[[nodiscard]] CAROM_DEVICE_CALL inline std::optional<Vec3d> solve_exactly(std::span<ContactConstraint> constraints,
                                                                          const Vec3d& free) {
    Vec3d velocity = free;
    const auto misses = [&](const ContactConstraint& constraint, double roundings) {
        return constraint.min_velocity - dot(constraint.normal, velocity) >
               roundings * 0x1p-52 * (max_norm(free) + max_norm(velocity));
    };
    std::array<ContactConstraint*, 3> active{};
    const auto meet = [&](const Vec3d& third_normal, double third_target) {
        const auto& [a, b, c] = active;
        const auto met = solve(a->normal, b->normal, third_normal, {a->min_velocity, b->min_velocity, third_target});
        if (met) velocity = *met;
        return met.has_value();
    };
    for (std::size_t i = 0; i < constraints.size(); ++i) {
        constraints[i].normal_impulse = 0;
        if (!misses(constraints[i], 16)) continue;
        active = {&constraints[i]};
        velocity = free + constraints[i].normal * (constraints[i].min_velocity - dot(constraints[i].normal, free));
        for (std::size_t j = 0; j < i; ++j) {
            if (!misses(constraints[j], 16)) continue;
            active = {&constraints[i], &constraints[j]};
            const Vec3d crease = cross(constraints[i].normal, constraints[j].normal);
            if (!meet(crease, dot(crease, free))) return std::nullopt;
            for (std::size_t k = 0; k < j; ++k) {
                if (!misses(constraints[k], 16)) continue;
                active[2] = &constraints[k];
                if (!meet(constraints[k].normal, constraints[k].min_velocity)) return std::nullopt;
            }
        }
    }
    for (const ContactConstraint& constraint : constraints) {
        if (misses(constraint, 1e4)) return std::nullopt;
    }

    const auto& [a, b, c] = active;
    const Vec3d change = velocity - free;
    if (b != nullptr) {
        const Vec3d third = c != nullptr ? c->normal : cross(a->normal, b->normal);
        const double volume = triple(a->normal, b->normal, third);
        a->normal_impulse = max(triple(change, b->normal, third) / volume, 0.0);
        b->normal_impulse = max(triple(a->normal, change, third) / volume, 0.0);
        if (c != nullptr) c->normal_impulse = max(triple(a->normal, b->normal, change) / volume, 0.0);
    } else if (a != nullptr) {
        a->normal_impulse = max(dot(change, a->normal), 0.0);
    }
    return velocity;
}

/// For targets that cannot all be met: the velocity that misses them least, as if each were a stiff spring.
[[nodiscard]] CAROM_DEVICE_CALL inline Vec3d solve_least_squares(std::span<ContactConstraint> constraints,
                                                                 const Vec3d& free) {
    // Between two closing walls, this stiffness lets a particle out at `most_ejection` times their speed at most.
    constexpr double stiffness = 2 * square(tolerance::most_ejection);
    Vec3d velocity = free;
    for (std::size_t round = 0; round <= constraints.size(); ++round) {
        std::array<Vec3d, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        Vec3d pull = free;
        for (const ContactConstraint& constraint : constraints) {
            if (dot(constraint.normal, velocity) >= constraint.min_velocity) continue;
            for (int axis = 0; axis < 3; ++axis)
                rows[axis] += constraint.normal * (stiffness * constraint.normal[axis]);
            pull += constraint.normal * (stiffness * constraint.min_velocity);
        }
        velocity = solve(rows[0], rows[1], rows[2], pull).value_or(free);
    }
    for (ContactConstraint& constraint : constraints)
        constraint.normal_impulse = stiffness * max(constraint.min_velocity - dot(constraint.normal, velocity), 0.0);
    return velocity;
}

/// `solve_exactly`, unless that would shoot the particle out of a closing wedge.
[[nodiscard]] CAROM_HOST_DEVICE inline std::optional<Vec3d> solve_unless_wedged(
    std::span<ContactConstraint> constraints, const Vec3d& free) {
    const std::optional<Vec3d> met = solve_exactly(constraints, free);
    if (!met || constraints.size() == 1) return met;
    double fastest = 0;
    for (const ContactConstraint& constraint : constraints)
        fastest = max(fastest, max(constraint.min_velocity, length(constraint.velocity)));
    return length(*met) <= 2 * length(free) + tolerance::most_ejection * fastest ? met : std::nullopt;
}

[[nodiscard]] CAROM_HOST_DEVICE inline Vec3d solve_normal(std::span<ContactConstraint> constraints, const Vec3d& free) {
    const std::optional<Vec3d> met = solve_unless_wedged(constraints, free);
    return met ? *met : solve_least_squares(constraints, free);
}

/// Improves one constraint's friction and rolling friction, and returns what that adds to the velocity.
CAROM_HOST_DEVICE inline Vec3d solve_friction(ContactConstraint& constraint, const Ball& ball, Vec3d& velocity,
                                              Vec3d& rim) {
    const double response = spin_response_of(ball.radius);
    const Vec3d slip = touching_velocity(velocity, rim, constraint.normal) - constraint.velocity;
    const Vec3d tangent_impulse =
        friction_impulse(constraint.tangent_impulse, slip, constraint.normal, 1 / (1 + response),
                         constraint.law.friction * constraint.normal_impulse) -
        constraint.tangent_impulse;
    constraint.tangent_impulse += tangent_impulse;
    velocity += tangent_impulse;
    rim += cross(tangent_impulse, constraint.normal) * response;
    if (constraint.law.rolling_friction > 0 && response > 0) {
        const Vec3d turning = rim - constraint.spin * ball.radius;
        const Vec3d rolling_impulse =
            rolling_friction_impulse(constraint.rolling_impulse, turning, 1 / response,
                                     constraint.law.rolling_friction * constraint.normal_impulse);
        rim += (rolling_impulse - constraint.rolling_impulse) * response;
        constraint.rolling_impulse = rolling_impulse;
    }
    return tangent_impulse;
}

/// Makes a particle's velocity and spin meet its constraints, with friction.
CAROM_DEVICE_CALL inline void solve_constraints(std::span<ContactConstraint> constraints, const Ball& ball,
                                                Vec3d& velocity, Vec3d& spin) {
    Vec3d free = velocity;
    Vec3d rim = spin * ball.radius;
    for (ContactConstraint& constraint : constraints) constraint.tangent_impulse = constraint.rolling_impulse = {};
    velocity = solve_normal(constraints, free);

    // Friction and rolling friction together gain a factor of 5/7 a round, so 64 leave no creep.
    const double rounding = 1e-10 * (max_norm(free) + max_norm(rim));
    const double small_force = 1e-4 * max_norm(velocity - free);
    for (int round = 0; round < 64; ++round) {
        const Vec3d last_free = free, last_velocity = velocity, last_rim = rim;
        for (ContactConstraint& constraint : constraints) free += solve_friction(constraint, ball, velocity, rim);
        if (round == 0 && free == last_free && rim == last_rim) return;
        velocity = solve_normal(constraints, free);
        const double change = max_norm(velocity - last_velocity) + max_norm(rim - last_rim);
        if (change <= rounding + min(small_force, 0.01 * (max_norm(velocity) + max_norm(rim)))) break;
    }
    if (ball.radius > 0) spin = rim / ball.radius;
}

}  // namespace carom::engine
