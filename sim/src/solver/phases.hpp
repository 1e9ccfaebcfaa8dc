#pragma once

#include "sim/src/solver/bodies.hpp"
#include "sim/src/toi/first_chords.hpp"

// The phases of the contact solver that follow the broad phase, in their order. Each group has a file of its own.
namespace carom::engine {

// mass_scaling.cpp

/// Gives more inertia to the light grains that are heavily loaded or deeply squeezed.
void scale_masses(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles);

// colouring.cpp

/// Gives each of a tile's near pairs, and of the contacts with colliders in this thread's scratch memory, a lane in a
/// group in which neither of its particles has another.
void colour_contacts(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile);
/// The same for one more pair. It starts a new group if none of the last few has room.
[[nodiscard]] ContactLane colour_pair(const SolverContext& context, SolverTile& tile, std::uint32_t a, std::uint32_t b);

// constraint_builder.cpp

/// Narrow phase: finds a tile's contacts with colliders, and gives each of those and of its near pairs a warm-started
/// constraint. Sets the radii with which its particles will be swept against colliders.
void build_constraints(const SolverContext& context, SolverBodies& bodies, SolverTile& tile,
                       const SolvedMotion& motion);

/// Adds constraints for those of a tile's watched pairs that may touch in the next sub-steps.
void add_near_pairs(const SolverContext& context, SolverBodies& bodies, SolverTile& tile);

// iterations.cpp

/// Takes the bodies through the sub-steps and the restitution pass. No bit depends on the number of threads.
void iterate(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles);

// restitution.cpp

/// The sub-steps only stop an approach. This adds the rebound, once they are over.
void apply_restitution(SolverTile& tile, SolverBody* bodies);
void log_impacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);

// loads.cpp

/// Call at the end of each sub-step.
void add_to_impulse_sums(SolverTile& tile);
/// Reports those sums to the gauges of the colliders.
void report_loads(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);

// results.cpp

/// Finds which of a tile's particles were loaded, and which of its contacts last.
void classify_tile(const SolverContext& context, SolverBodies& bodies, SolverTile& tile);
/// Logs the end of each lasting contact that has not gone on, and empties the cache.
void end_contacts(const SolverContext& context, std::span<SolverTile> tiles);
/// Caches a tile's contacts, and logs those that have begun to last.
void cache_contacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);
/// Stores the final velocities of a tile's loaded particles, and their chords.
void store_motion(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile,
                  const SolvedMotion& motion);

}  // namespace carom::engine
