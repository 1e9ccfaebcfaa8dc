#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "carom/collision/mesh.hpp"
#include "carom/math/matrix.hpp"

namespace carom {

struct ClumpSphere {
    Vec3d centre{};
    double radius = 0;

    bool operator==(const ClumpSphere&) const = default;
};

/// The shape of a rigid grain: a union of spheres of even density. They may overlap, and need not touch. A particle of
/// this shape is scaled to its own radius, and has its centre of mass at its position.
struct Clump {
    std::string name{};
    std::vector<ClumpSphere> spheres{};
    std::shared_ptr<const Mesh> mesh{};  ///< What the spheres stand for, in their frame. It is only drawn.

    bool operator==(const Clump&) const = default;
};

/// Of a union of spheres, in their frame. Overlaps count once.
struct MassProperties {
    double volume = 0;
    double radius = 0;  ///< Of the ball of equal volume.
    Vec3d centre{};     ///< Of mass.
    Mat3d inertia{};    ///< About that centre, over the mass.
};

[[nodiscard]] MassProperties mass_properties(std::span<const ClumpSphere> spheres);

}  // namespace carom
