#pragma once

#include <cstddef>

// Past these, carom refuses at once and does not run out of memory or precision later.
namespace carom::limits {

inline constexpr std::size_t particles = 100'000'000;
inline constexpr std::size_t triangles = 50'000'000;
inline constexpr std::size_t colliders = 1'000'000;
inline constexpr std::size_t materials = 1'000;
inline constexpr std::size_t convex_planes = 256;

/// Events kept by one call of `World::step`, and contacts that one particle may make in one step.
inline constexpr std::size_t events_per_step = 50'000'000;

/// The largest magnitude of a length, speed, acceleration or time, so that its square still fits a float.
inline constexpr double magnitude = 1e15;

}  // namespace carom::limits
