#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "carom/math/vec3.hpp"

namespace carom {

/// Triangles in file order. Counter-clockwise ones face outward.
struct Mesh {
    std::vector<Vec3d> vertices;
    std::vector<std::array<std::uint32_t, 3>> triangles;

    bool operator==(const Mesh&) const = default;
};

}  // namespace carom
