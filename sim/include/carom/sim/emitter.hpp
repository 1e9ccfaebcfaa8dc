#pragma once

#include <memory>
#include <string>
#include <variant>

#include "carom/collision/mesh.hpp"
#include "carom/math/bounds.hpp"
#include "carom/math/transform.hpp"
#include "carom/sim/particle.hpp"
#include "carom/sim/sizes.hpp"

// Where an emitter's particles appear, in its own frame.
namespace carom::source {

struct Point {
    bool operator==(const Point&) const = default;
};

/// At right angles to the emitter's direction.
struct Disc {
    double radius = 1;

    bool operator==(const Disc&) const = default;
};

struct Box {
    Vec3d size{1, 1, 1};

    bool operator==(const Box&) const = default;
};

/// Uniform by area, just off the outward side. Each triangle's normal replaces the emitter's direction.
struct Surface {
    std::shared_ptr<const Mesh> mesh;

    bool operator==(const Surface&) const = default;
};

}  // namespace carom::source

namespace carom {

using Source = std::variant<source::Point, source::Disc, source::Box, source::Surface>;

/// How directions are spread about the emitter's own.
enum class Spread : std::uint8_t { fixed, cone, cosine };

/// Adds particles. One that would overlap something waits for room, even past `stop`. If particles cannot collide, each
/// one of a stream starts to fly at its own time within the step. Otherwise it is added after that step, as far along
/// its flight as it would have come, but never beyond a collider, sensor or particle in its way.
struct Emitter {
    std::string name{};
    Source source{};
    Transformd transform{};
    std::optional<ColliderId> parent{};  ///< It moves with this collider, adds its velocity, and is off when it is.

    double rate = 0;          ///< Particles a second.
    double mass_rate = 0;     ///< kg/s, in place of `rate`.
    std::uint64_t burst = 0;  ///< Particles due at once, at `start`.
    double start = 0, stop = infinity;

    Vec3d direction{0, -1, 0};
    Spread spread = Spread::fixed;
    double cone = 0;  ///< The half angle in radians.
    double speed = 0;

    Particle particle{};  ///< Supplies the spin, mass, material and mask, and a velocity to add.
    Sizes sizes{};
    double lifetime = infinity;
    bool enabled = true;
    /// In kelvin. If given, a speed is drawn as for a gas at this temperature that leaves a wall, and added to `speed`.
    double temperature = 0;

    bool operator==(const Emitter&) const = default;
};

/// What an emitter remembers from step to step.
struct EmitterState {
    std::uint64_t emitted = 0;
    std::uint64_t waiting = 0;  ///< Due, but with no room so far.
    double owed = 0;            ///< The count or mass that has accrued and does not yet make a particle.
    bool burst_done = false;

    bool operator==(const EmitterState&) const = default;
};

/// The box around an emitter's source, in the emitter's frame.
[[nodiscard]] Bounds extent_of(const Emitter& emitter);

}  // namespace carom
