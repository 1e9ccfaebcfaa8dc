#pragma once

#include "carom/carom.hpp"
#include "carom/math/trig.hpp"

namespace carom {

/// A closed, bumpy ball about 1 m across, of `4 rings^2` triangles.
inline Collider boulder(std::uint32_t rings) {
    Mesh mesh;
    const std::uint32_t around = 2 * rings;
    for (std::uint32_t ring = 0; ring <= rings; ++ring) {
        for (std::uint32_t step = 0; step < around; ++step) {
            const double down = pi * ring / rings, turn = pi * step / rings;
            const double width = ring % rings == 0 ? 0 : portable::sin(down);
            const double radius = 0.45 + 0.08 * width * portable::sin(5 * down) * portable::sin(4 * turn);
            mesh.vertices.push_back(
                Vec3d{width * portable::cos(turn), portable::cos(down), width * portable::sin(turn)} * radius);
            if (ring == rings) continue;
            const std::uint32_t here = ring * around + step, next = ring * around + (step + 1) % around;
            mesh.triangles.push_back({here, next, here + around});
            mesh.triangles.push_back({next, next + around, here + around});
        }
    }
    return {.shape = shape::Surface{std::make_shared<const Mesh>(std::move(mesh))}};
}

}  // namespace carom
