#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "carom/io/checkpoint.hpp"
#include "carom/io/scene.hpp"
#include "carom/sim/world.hpp"

// What `Run` does to its world.
namespace carom {

/// Builds a scene's world as it stands before its script starts, and notes the ids of its named sets in `state`.
/// Adds to `warnings` those about its particle files.
[[nodiscard]] World build_world(const Scene& scene, RunState& state, Execution execution,
                                std::vector<std::string>& warnings);

/// `cause` is the particle of the event that set off the action, if one did.
void apply_action(const Action& action, World& world, RunState& state, std::optional<ParticleId> cause = {});

/// Where the particles of a list came from, if they are the rows of a file.
struct RowOrigins {
    std::string file{};
    std::span<const std::uint64_t> lines{};
};

/// Adds the particles, but does not note them in their named set. Refuses any whose centre is inside a solid.
void add_particles(const action::AddParticles& add, World& world, const Workers& workers,
                   const RowOrigins& origins = {});

}  // namespace carom
