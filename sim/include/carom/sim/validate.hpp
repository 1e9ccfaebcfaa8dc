#pragma once

#include "carom/sim/collider.hpp"
#include "carom/sim/emitter.hpp"
#include "carom/sim/fill.hpp"
#include "carom/sim/particle.hpp"
#include "carom/sim/settings.hpp"

// Each throws `Error`, naming the value at fault, for anything that is not finite, out of range, degenerate or past
// the limits. Whether a parent exists is for the world to check. Rotations and directions have any length but zero.
namespace carom {

void validate(const WorldSettings& settings);
void validate(const Particle& particle, const WorldSettings& settings);
void validate(const Motion& motion, const WorldSettings& settings);
/// Reads all of a mesh.
void validate(const Collider& collider, const WorldSettings& settings);
void validate(const Emitter& emitter, const WorldSettings& settings);
void validate(const Fill& fill, const WorldSettings& settings);

}  // namespace carom
