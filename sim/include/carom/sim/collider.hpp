#pragma once

#include <optional>
#include <string>

#include "carom/sim/ids.hpp"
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
    bool enabled = true;  ///< Switching a collider off switches its children off too.
    Gauges gauges{};      ///< Children do not inherit them.

    bool operator==(const Collider&) const = default;
};

}  // namespace carom
