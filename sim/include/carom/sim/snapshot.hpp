#pragma once

#include <vector>

#include "carom/sim/collider.hpp"
#include "carom/sim/emitter.hpp"
#include "carom/sim/event.hpp"
#include "carom/sim/particle.hpp"
#include "carom/sim/settings.hpp"

namespace carom {

/// Rises whenever a release computes other bits for the same input.
inline constexpr std::uint32_t physics_version = 4;

/// What the solver remembers of a lasting contact from step to step.
struct SavedContact {
    ParticleId particle = 0;
    std::uint32_t other = 0;  ///< A particle or a collider.
    std::uint32_t flags = 0;
    std::array<float, 10> memory{};  ///< Has meaning only for one `physics_version`.

    bool operator==(const SavedContact&) const = default;
};

/// Everything that determines a world's future, as plain data.
struct Snapshot {
    WorldSettings settings;
    std::vector<Collider> colliders;
    std::vector<Emitter> emitters;
    std::vector<EmitterState> emitter_states;
    std::uint64_t steps = 0;
    ParticleId next_id = 0;
    Totals totals;
    std::vector<Particle> particles;    ///< In id order.
    std::vector<std::uint32_t> status;  ///< One word a particle; has meaning only for one `physics_version`.
    std::vector<SavedContact> contacts;
    SavedTallies tallies{};
    std::vector<JointState> joints{};  ///< In the order of their colliders.

    bool operator==(const Snapshot&) const = default;
};

}  // namespace carom
