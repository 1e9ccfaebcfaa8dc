#pragma once

#include <optional>
#include <span>
#include <string>

#include "carom/sim/ids.hpp"
#include "carom/sim/joint.hpp"
#include "carom/sim/motion.hpp"
#include "carom/sim/shape.hpp"
#include "carom/sim/tally.hpp"

namespace carom {

enum class Response : std::uint8_t {
    bounce,
    absorb,  ///< Removes a particle at first touch.
    sense,   ///< Logs each time that a centre crosses it, and has no solid side.
};

struct Collider {
    std::string name{};
    Shape shape{};
    Transformd transform{};              ///< In the parent's frame, before any motion.
    std::optional<ColliderId> parent{};  ///< May name a collider that comes later in the same `World::add` call.
    std::optional<MaterialId> material{};
    Response response = Response::bounce;
    Mask mask = all_layers;
    Motion motion{};
    bool enabled = true;           ///< Switching a collider off switches its children off too.
    Gauges gauges{};               ///< Children do not inherit them.
    std::optional<Joint> joint{};  ///< It may then have no motion but a surface velocity, and no ancestor a joint.

    bool operator==(const Collider&) const = default;
};

/// The outward unit normals of a solid box or convex collider, in its own frame. With `Gauges::load`, each of these
/// faces has a tally of its own. Any other collider has none.
[[nodiscard]] std::vector<Vec3d> face_normals(const Collider& collider);

/// The index of the first face whose normal is nearest to a direction.
[[nodiscard]] constexpr std::size_t face_toward(std::span<const Vec3d> normals, const Vec3d& direction) {
    std::size_t best = 0;
    for (std::size_t face = 1; face < normals.size(); ++face) {
        if (dot(normals[face], direction) > dot(normals[best], direction)) best = face;
    }
    return best;
}

}  // namespace carom
