#pragma once

#include "carom/sim/tolerances.hpp"
#include "sim/src/model/clump_shape.hpp"

namespace carom::engine {

struct Rotation {
    Quatd orientation;
    Vec3d spin;  ///< In the world's axes.
};

/// Turns a clump by Euler's equations for some time, with no torque. The implicit midpoint rule and Cayley's transform
/// keep both its energy and its angular momentum to rounding (Simo and Wong, 1991).
[[nodiscard]] inline Rotation rotate_freely(const ClumpShape& shape, const Rotation& start, double time) {
    const auto steps = std::uint64_t(std::ceil(length(start.spin) * time / (2 * tolerance::piece_turn)));
    if (steps == 0) return start;
    const double half_step = time / double(2 * steps);
    Quatd orientation = start.orientation;
    Vec3d momentum = shape.inertia * rotate(conjugate(orientation), start.spin);
    for (std::uint64_t step = 0; step < steps; ++step) {
        Vec3d middle = momentum, turn;
        for (int round = 0; round < 32; ++round) {
            turn = shape.inverse_inertia * middle * half_step;
            // The tangent's series, without which a steady spin would fall behind.
            const double x = length_squared(turn);
            turn *= 1 + x * (1.0 / 3 + x * (2.0 / 15 + x * (17.0 / 315)));
            const Vec3d last = middle;
            middle = (momentum + cross(momentum, turn) + turn * dot(turn, momentum)) / (1 + length_squared(turn));
            if (max_norm(middle - last) <= 1e-12 * max_norm(middle)) break;
        }
        momentum = middle * 2.0 - momentum;
        orientation = normalized(orientation * Quatd{turn.x, turn.y, turn.z, 1});
    }
    return {orientation, rotate(orientation, shape.inverse_inertia * momentum)};
}

}  // namespace carom::engine
