#pragma once

#include "sim/src/solver/iterations.hpp"
#include "sim/src/toi/first_chords.hpp"

// The phases of the contact solver, in their order. Each group has a file of its own.
namespace carom::engine {

// islands.cpp

/// Broad phase: finds the pairs, joins them into islands, and divides those into batches and tiles.
void find_islands(const SolverContext& context, SolverBodies& bodies, SolverTiles& tiles);

// clumps.cpp

/// Once the bodies are in their tiles: loads how each turns, and its spheres.
void load_clumps(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles);
/// Replaces a tile's pairs of bodies, all of which are still only watched, by the pairs of their spheres.
void find_sphere_pairs(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile);
/// Once an impact has changed a body's velocities, this does what `look_ahead` does for its spheres.
void redirect_spheres(SolverBodies& bodies, std::uint32_t body, const Vec3f& change, const Vec3f& rim_change,
                      float time);
/// After the solve: whether one of a body's spheres has left the space in which its pairs were searched.
[[nodiscard]] bool has_stray_sphere(const SolverBodies& bodies, std::uint32_t body);
/// Once all tiles are solved: whether such a sphere has run into one that it was not watching.
[[nodiscard]] bool has_missed_sphere(const SolverContext& context, const SolverBodies& bodies, std::uint32_t body);

// joints.cpp

/// A body that may come to touch a joint's colliders, and what the joint amounts to at its place.
struct NearJoint {
    std::uint32_t joint, body;
    double mass, speed;
};

[[nodiscard]] std::vector<NearJoint> find_near_joints(const SolverContext& context, const SolverBodies& bodies,
                                                      const SolverTile& tile);
/// Once the bodies are in their tiles: gives each joint that is in an island to the last tile of that island's batch.
void attach_joints(SolverBodies& bodies, std::span<SolverTile> tiles);
/// For the joints that a tile owns. See `integrate_bodies`.
void integrate_joints(Integration what, const Stage& stage, SolverBodies& bodies, const SolverTile& tile);
/// Before a contact is solved: brings its point up to date with its joint.
void move_joint_point(SolverBodies& bodies, const SolverTile& tile, const SolverTile::JointContact& contact);
/// Afterward: passes the change of its impulses on to the joint.
void push_joint(const Stage& stage, SolverBodies& bodies, const SolverTile& tile, SolverTile::JointContact& contact);
/// Changes a joint's speed by an impact, some `delay` into the sub-step.
void strike_joint(const Stage& stage, SolverBodies& bodies, std::uint32_t index, double change, double delay);
/// Once all tiles are solved: whether a joint has gone so far from its expected path that contacts may have been
/// missed.
[[nodiscard]] bool has_stray_joint(const Stage& stage, const SolverBodies& bodies, const SolverTile& tile);

// collider_contacts.cpp

/// Narrow phase: lists a tile's contacts with colliders in this thread's scratch memory, those with joints first. Sets
/// the radii with which its particles will be swept against colliders.
void find_collider_contacts(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile,
                            double* sweep_radii);

// colouring.cpp

/// Gives each of a tile's near pairs, and of the contacts with colliders in this thread's scratch memory, a lane in a
/// group in which neither of its particles has another.
void colour_contacts(const SolverContext& context, const SolverBodies& bodies, SolverTile& tile);
/// The same for one more pair. It starts a new group if none of the last few has room.
[[nodiscard]] ContactLane colour_pair(const SolverContext& context, SolverTile& tile, std::uint32_t a, std::uint32_t b);

// constraint_builder.cpp

/// Finds a tile's contacts, colours them, and gives each a warm-started constraint.
void build_constraints(const SolverContext& context, SolverBodies& bodies, SolverTile& tile,
                       const SolvedMotion& motion);

/// Adds constraints for those of a tile's watched pairs that may touch in the next sub-steps.
void add_near_pairs(const SolverContext& context, SolverBodies& bodies, SolverTile& tile);

// iterations.cpp

/// Takes the bodies through their sub-steps. No bit depends on the number of threads.
void iterate(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles);

// impacts.cpp

/// Resolves the impacts that fall in one of a tile's sub-steps, one at a time. Returns whether any was so hard that it
/// should be passed on at once.
bool resolve_impacts(const SolverContext& context, SolverBodies& bodies, SolverTile& tile, unsigned sub_step, bool all);

// error_control.cpp

/// Finds how many sub-steps a tile's contacts needed, how deep they overlap, and which grains they crush.
void measure_errors(const SolverContext& context, SolverBodies& bodies, SolverTile& tile);
/// Once all tiles are solved: whether one of a tile's strays has run into a body that it was not watching.
[[nodiscard]] bool has_missed_contact(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);
/// Remembers the needs for sub-steps. If the stage is to be solved again, they only rise.
void store_rates(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile, bool again);

// sleep.cpp

/// Marks the islands in which any of a tile's particles is not still.
void find_moving_islands(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile);
/// Once all tiles have: counts the time for which each particle's island has been still.
void time_stillness(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile);
/// Once all particles have moved: puts the islands to sleep that are still, and that nothing has hit.
void put_to_sleep(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles);

// loads.cpp

/// Call at the end of each sub-step.
void add_to_impulse_sums(const SolverBodies& bodies, SolverTile& tile);
/// Reports those sums to the gauges of the colliders.
void report_loads(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);

// results.cpp

/// Finds which of a tile's particles were loaded, and which of its contacts last.
void classify_tile(const SolverContext& context, SolverBodies& bodies, SolverTile& tile);
/// Logs the end of each lasting contact that has not gone on, and empties the cache.
void end_contacts(const SolverContext& context, std::span<SolverTile> tiles);
/// Caches a tile's contacts, and logs those that have begun to last.
void cache_contacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);
/// Logs the impacts of a tile's particles.
void log_impacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile);
/// Stores the final velocities of a tile's particles that the solver moves, and their chords.
void store_motion(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile,
                  const SolvedMotion& motion);

}  // namespace carom::engine
