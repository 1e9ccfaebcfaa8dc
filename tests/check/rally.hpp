#pragma once

#include <string>

namespace carom {

/// A 2 kg ball in the middle of a 2 m lane, at 2 m/s with no gravity. It meets 'right' at 0.5 s, 'left' at 2.5 s at
/// 1 m/s, and 'right' again at 6.5 s at 0.5 m/s. Particle 1 lies still. Text that is added starts at line 30.
inline const std::string rally_scene = R"([world]
duration = 7
dt = 0.03
gravity = [0, 0, 0]
[materials.default]
restitution = 0.5
[[colliders]]
name = "frame"
shape = "group"
[[colliders]]
name = "left"
shape = "plane"
position = [-1.25, 0, 0]
normal = [1, 0, 0]
[[colliders]]
name = "right"
shape = "plane"
position = [1.25, 0, 0]
normal = [-1, 0, 0]
[[particles]]
name = "ball"
position = [0, 0, 0]
velocity = [2, 0, 0]
radius = 0.25
mass = 2
[[particles]]
position = [0, 5, 0]
radius = 0.25
mass = 6
)";

}  // namespace carom
