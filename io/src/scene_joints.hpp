#pragma once

#include <span>

#include "carom/io/scene.hpp"
#include "io/src/toml.hpp"

// The checks of joints that need more of a scene than the joint's own table.
namespace carom {

/// Warns of each hinge whose mass has no effect, or does not fit its inertia. `tables` are those of the colliders,
/// which must have no cycle.
void warn_of_hinge_masses(Scene& scene, std::span<TomlTable> tables);

/// Refuses a script that can give a motor a negative force, in any order in which its entries may happen, or that makes
/// a motor and never gives it a force. `tables` are those of the entries.
void check_scripted_motors(const Scene& scene, std::span<TomlTable> tables);

}  // namespace carom
