#pragma once

#include <cstddef>

// Input beyond these limits is refused at once, so that a run does not run out of memory or precision later.
namespace carom::limits {

inline constexpr std::size_t particles = 100'000'000;
inline constexpr std::size_t triangles = 50'000'000;
inline constexpr std::size_t colliders = 1'000'000;
inline constexpr std::size_t materials = 1'000;
inline constexpr std::size_t clumps = 10'000, clump_spheres = 1'000;
inline constexpr std::size_t convex_planes = 256;
inline constexpr std::size_t tube_segments = 1'000'000;

/// Events kept by one call of `World::step`, and contacts that one particle may make in one step.
inline constexpr std::size_t events_per_step = 50'000'000;

/// The fraction of the free space that a fill may take. Random packings of equal balls jam at 0.64, less near walls.
inline constexpr double fill_packing = 0.6;

/// Radians that a collider may turn or oscillate through in one step, and looping keyframes that it may pass.
inline constexpr double turn_per_step = 10'000;

/// The largest magnitude of a length, speed, acceleration or time, so that its square still fits a float.
inline constexpr double magnitude = 1e15;
/// The largest mass in kg, and 1 over the smallest. The range holds both a molecule and a planet.
inline constexpr double mass = 1e30;

}  // namespace carom::limits
