#pragma once

#include <array>
#include <optional>
#include <vector>

#include "carom/sim/hierarchy.hpp"
#include "sim/src/colliders/shapes.hpp"

// How colliders repeat across periodic faces. A particle's centre stays in the box, so only the images that come near
// the box are needed. A static collider's images are copies in the static body, and a moving one's are kinematic
// bodies.
//
// A collider that overhangs both faces of an axis does not repeat along that axis, since it fills the period by itself.
namespace carom::engine {

/// The images of solids are kept this far beyond the box, in periods. A ball's radius is at most a quarter.
inline constexpr double image_margin = 0.3;

/// For each axis along which a collider overhangs both faces, by how many periods it must be shifted to do so.
using Overhang = std::array<std::optional<double>, 3>;

/// A collider, prepared for a periodic world.
struct PeriodicPart {
    /// Its copies if it is static, and otherwise the one part that each stage repeats.
    std::vector<CompoundPart> parts;
    std::vector<Vec3d> shifts;  ///< From the collider to each copy.
    Overhang overhang{};        ///< Of a part that each stage repeats, at time 0.
    /// Whether it is hollow and may have to repeat. The solid around one image's cavity would fill all the others, so
    /// each image is a body that acts only on the particles that are nearer to it than to the others.
    bool encloses = false;
};

/// By collider. A group has no parts.
[[nodiscard]] std::vector<PeriodicPart> periodic_parts(std::span<const Collider> colliders, const Hierarchy& hierarchy,
                                                       const Vec3d& periodic);

/// The shifts to those images of a body that matter while it follows a trajectory. There is at least one. `bounds` are
/// in its own frame, and `overhang` is that of its parts. `margin` is in periods, and is 0 for a sensor.
[[nodiscard]] std::vector<Vec3d> image_shifts(const Bounds& bounds, std::span<const Trajectories::Point> trajectory,
                                              const Overhang& overhang, double margin, const Vec3d& periodic);

}  // namespace carom::engine
