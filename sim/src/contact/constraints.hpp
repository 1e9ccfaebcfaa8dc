#pragma once

#include <optional>

#include "carom/math/determinant.hpp"
#include "sim/src/contact/contact_law.hpp"

// All the contacts of one particle with colliders, solved together. One at a time, a thin wedge would never converge.
// Impulses are given over the particle's mass.
namespace carom::engine {

struct Hold {
    Vec3d normal;
    double target = 0;         ///< The least velocity along the normal.
    Vec3d velocity{}, spin{};  ///< Of the surface.
    ContactLaw law{};

    double load = 0;  ///< The normal impulse.
    Vec3d grip{};     ///< The friction impulse.
    Vec3d roll{};     ///< The impulse of rolling friction, over the radius.
};

/// The velocity nearest to `free` that meets every target, and each hold's load. None if there is no such velocity.
/// Seidel's method: a target that is missed must be met exactly, which leaves a problem of one dimension less.
[[nodiscard]] CAROM_DEVICE_CALL inline std::optional<Vec3d> meet_targets(std::span<Hold> holds, const Vec3d& free) {
    Vec3d velocity = free;
    const auto misses = [&](const Hold& hold, double roundings) {
        return hold.target - dot(hold.normal, velocity) > roundings * 0x1p-52 * (max_norm(free) + max_norm(velocity));
    };
    std::array<Hold*, 3> active{};
    const auto meet = [&](const Vec3d& third_normal, double third_target) {
        const auto& [a, b, c] = active;
        const auto met = solve(a->normal, b->normal, third_normal, {a->target, b->target, third_target});
        if (met) velocity = *met;
        return met.has_value();
    };
    for (std::size_t i = 0; i < holds.size(); ++i) {
        holds[i].load = 0;
        if (!misses(holds[i], 16)) continue;
        active = {&holds[i]};
        velocity = free + holds[i].normal * (holds[i].target - dot(holds[i].normal, free));
        for (std::size_t j = 0; j < i; ++j) {
            if (!misses(holds[j], 16)) continue;
            active = {&holds[i], &holds[j]};
            const Vec3d crease = cross(holds[i].normal, holds[j].normal);
            if (!meet(crease, dot(crease, free))) return std::nullopt;
            for (std::size_t k = 0; k < j; ++k) {
                if (!misses(holds[k], 16)) continue;
                active[2] = &holds[k];
                if (!meet(holds[k].normal, holds[k].target)) return std::nullopt;
            }
        }
    }
    for (const Hold& hold : holds) {
        if (misses(hold, 1e4)) return std::nullopt;
    }

    const auto& [a, b, c] = active;
    const Vec3d change = velocity - free;
    if (b != nullptr) {
        const Vec3d third = c != nullptr ? c->normal : cross(a->normal, b->normal);
        const double volume = triple(a->normal, b->normal, third);
        a->load = max(triple(change, b->normal, third) / volume, 0.0);
        b->load = max(triple(a->normal, change, third) / volume, 0.0);
        if (c != nullptr) c->load = max(triple(a->normal, b->normal, change) / volume, 0.0);
    } else if (a != nullptr) {
        a->load = max(dot(change, a->normal), 0.0);
    }
    return velocity;
}

/// For targets that cannot all be met: the velocity that misses them least, as if each were a stiff spring.
[[nodiscard]] CAROM_DEVICE_CALL inline Vec3d share_targets(std::span<Hold> holds, const Vec3d& free) {
    // Between two closing walls, this stiffness lets a particle out at `squirt` times their speed at most.
    constexpr double stiffness = 2 * square(tolerance::squirt);
    Vec3d velocity = free;
    for (std::size_t round = 0; round <= holds.size(); ++round) {
        std::array<Vec3d, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        Vec3d pull = free;
        for (const Hold& hold : holds) {
            if (dot(hold.normal, velocity) >= hold.target) continue;
            for (int axis = 0; axis < 3; ++axis) rows[axis] += hold.normal * (stiffness * hold.normal[axis]);
            pull += hold.normal * (stiffness * hold.target);
        }
        velocity = solve(rows[0], rows[1], rows[2], pull).value_or(free);
    }
    for (Hold& hold : holds) hold.load = stiffness * max(hold.target - dot(hold.normal, velocity), 0.0);
    return velocity;
}

/// `meet_targets`, unless that would shoot the particle out of a closing wedge.
[[nodiscard]] CAROM_HOST_DEVICE inline std::optional<Vec3d> meet_targets_gently(std::span<Hold> holds,
                                                                                const Vec3d& free) {
    const std::optional<Vec3d> met = meet_targets(holds, free);
    if (!met || holds.size() == 1) return met;
    double fastest = 0;
    for (const Hold& hold : holds) fastest = max(fastest, max(hold.target, length(hold.velocity)));
    return length(*met) <= 2 * length(free) + tolerance::squirt * fastest ? met : std::nullopt;
}

[[nodiscard]] CAROM_HOST_DEVICE inline Vec3d press(std::span<Hold> holds, const Vec3d& free) {
    const std::optional<Vec3d> met = meet_targets_gently(holds, free);
    return met ? *met : share_targets(holds, free);
}

/// Improves one hold's friction and rolling friction, and returns what that adds to the velocity.
CAROM_HOST_DEVICE inline Vec3d rub(Hold& hold, const Ball& ball, Vec3d& velocity, Vec3d& rim) {
    const double response = spin_response_of(ball.radius);
    const Vec3d slip = reject(touching_velocity(velocity, rim, hold.normal) - hold.velocity, hold.normal);
    const Vec3d grip = limited(hold.grip - slip * (1 / (1 + response)), hold.law.friction * hold.load) - hold.grip;
    hold.grip += grip;
    velocity += grip;
    rim += cross(grip, hold.normal) * response;
    if (hold.law.rolling_friction > 0 && response > 0) {
        const Vec3d turning = rim - hold.spin * ball.radius;
        const Vec3d roll = limited(hold.roll - turning * (1 / response), hold.law.rolling_friction * hold.load);
        rim += (roll - hold.roll) * response;
        hold.roll = roll;
    }
    return grip;
}

/// Makes a particle's velocity and spin meet its holds, with friction.
CAROM_DEVICE_CALL inline void resolve(std::span<Hold> holds, const Ball& ball, Vec3d& velocity, Vec3d& spin) {
    Vec3d free = velocity;
    Vec3d rim = spin * ball.radius;
    for (Hold& hold : holds) hold.grip = hold.roll = {};
    velocity = press(holds, free);

    // Friction and rolling friction together gain a factor of 5/7 a round, so 64 leave no creep.
    const double rounding = 1e-10 * (max_norm(free) + max_norm(rim));
    const double small_force = 1e-4 * max_norm(velocity - free);
    for (int round = 0; round < 64; ++round) {
        const Vec3d last_free = free, last_velocity = velocity, last_rim = rim;
        for (Hold& hold : holds) free += rub(hold, ball, velocity, rim);
        if (round == 0 && free == last_free && rim == last_rim) return;
        velocity = press(holds, free);
        const double change = max_norm(velocity - last_velocity) + max_norm(rim - last_rim);
        if (change <= rounding + min(small_force, 0.01 * (max_norm(velocity) + max_norm(rim)))) break;
    }
    if (ball.radius > 0) spin = rim / ball.radius;
}

}  // namespace carom::engine
