#pragma once

#include "carom/io/scene.hpp"
#include "support/scratch.hpp"

namespace carom {

/// A scene that uses every shape, source, trigger and action, and leaves few values at their defaults.
inline Scene scene_with_every_key(const Scratch& folder) {
    folder.write("ramp.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n");
    folder.write("seeds.csv", "x,y,z,type\n0,3,0,1\n0,4,0,2\n");
    return read_scene(folder.write("every.toml", R"(
title = "Every \"key\""
description = "Süd"
world = { dt = 0.005, duration = 0.5, up = "z", gravity = [0, -9, 0], drag = 0.1, rest_speed = 0.2, seed = 7, sample_interval = 0.05, bounds = { min = [-50, -50, -50], max = [50, 50, 50] } }
view = { camera = { position = [1, 2, 3], target = [0, 1, 0], fov_degrees = 50, orthographic = true }, colour_by = "load", background = "#102030", trails = 2, map = "hits" }
materials."wet sand" = { friction = 0.9, rolling_friction = 0.1, diffuse = 0.25, temperature = 0.001, sticking = 0.001, molar_mass = 0.5, hardness = 1e8, finnie = 0.5, archard = 0.25, colour = "#ff8000" }
materials.default = { restitution = 0.75, density = 2000 }
clumps."two balls" = { spheres = [[1, 0, 0, 0.05], [1.08, 0, 0, 0.06]] }
pairs = [{ materials = ["wet sand", "default"], restitution = 0.125 }]
colliders = [
    { name = "floor", shape = "plane", normal = [0, 1, 0], surface_velocity = [1, 0, 0], material = "wet sand", opacity = 0.5 },
    { name = "ball", shape = "sphere", radius = 0.5, parent = "arm", position = [9, 1, 0], scale = 2, layers = [1, 31], joint = { kind = "hinge", axis = [0, 2, 0], mass = 1, inertia = 3, about = [8, 1, 0], force = 4, stiffness = 0.5, damping = 0.25, limits_degrees = [-30, 90], speed = 0.125, motor_speed = 2 } },
    { name = "arm", shape = "group", spin = { axis = [0, 2, 0], rpm = 30, about = [1, 0, 0] }, start = 0.25, ramp = 0.5 },
    { name = "room", shape = "box", size = [90, 90, 90], hollow = true, response = "absorb" },
    { name = "cage", shape = "convex", planes = [[1, 0, 0, 40], [-1, 0, 0, 40]], hollow = true, enabled = false, joint = { kind = "slider", axis = [1, 0, 0], mass = 2, limits = [-1, 2] } },
    { name = "rod", shape = "capsule", from = [5, 0, 0], to = [5, 1, 0], radius = 0.1, velocity = [1, 0, 0] },
    { name = "sail", shape = "triangle", vertices = [[6, 0, 0], [7, 0, 0], [6, 1, 0]], response = "sense" },
    { name = "fence", shape = "wall", from = [-8, 0], to = [-8, 1], oscillation = { amplitude = [0.5, 0, 0], axis = [0, 1, 0], degrees = 5, frequency = 2, phase_degrees = 90 } },
    { name = "can", shape = "tube", radius = 1, top_radius = 2, height = 3, segments = 12, caps = true, position = [0, 5, -6], rotation = { axis = [1, 0, 0], degrees = 90 } },
    { name = "ramp", shape = "mesh", file = "ramp.obj", scale = [1, 2, 3], position = [0, 1, 5], loop = true, keyframes = [{ time = 0 }, { time = 1, position = [0, 2, 5] }, { time = 2, position = [0, 1, 5] }] },
]
particles = [
    { name = "cue", position = [0, 0.2, 0], velocity = [0, -1, 0], spin = [0, 0, 2], radius = 0.1, mass = 3, material = "wet sand", colour = "#00ff00" },
    { file = "seeds.csv", types = { 1 = "wet sand", 2 = "default" }, radius = [0.1, 0.2], speed = 1, lifetime = 0.4, layers = 0 },
    { name = "heap", fill = { inside = "can" }, count = 5, sieve = [[0.1, 0.5], [0.2, 1]] },
    { position = [-3, 0.5, 0], clump = "two balls", quaternion = [0.5, 0.5, -0.5, 0.5], spin = [0, 3, 0] },
]
emitters = [
    { name = "tap", position = [2, 2, 0], disc_radius = 0.5, rate = 20, burst = 1, start = 0.125, stop = 3, cone_degrees = 30, speed = 1, radius = 0.05, lifetime = 2 },
    { name = "dust", parent = "rod", position = [0, 4, 0], box_size = [1, 0, 1], mass_rate = 1, radius = 0.05, enabled = false },
    { name = "gas", mesh_file = "ramp.obj", position = [0, 9, 0], scale = 2, burst = 2, spread = "cosine", mass = 0.5, velocity = [0, 1, 0] },
    { name = "leak", position = [3, 3, 3], temperature = 0.5, outgassing = 3, rate = 10, enabled = false },
]
script = [
    { time = 0.125, action = "add_particles", name = "late", file = "seeds.csv", types = { 1 = "default", 2 = "wet sand" }, radius = 0.05 },
    { on = { kind = ["impact", "rest"], particle = "cue", other = "floor", min_speed = 0.5 }, delay = 0.1, action = "kick", of_event = true, impulse = [0, 3, 0] },
    { on = { particle = 1, after = 0.1, before = 0.2, every = true }, action = "set_velocity", particle = "late", spin = [1, 0, 0], quaternion = [0, 1, 0, 0] },
    { on = { other = "heap", nth = 3 }, action = "remove_particles", inside = { min = [0, 0, 0], max = [1, 1, 1] } },
    { time = 0.25, action = "switch_on", emitter = "dust" },
    { time = 0.25, action = "switch_off", collider = "rod" },
    { time = 0.3, action = "set_motion", collider = "sail", velocity = [0, 1, 0] },
    { time = 0.3, action = "set_joint", collider = "ball", force = 5, stiffness = 1, damping = 0.5, motor_speed = -1 },
    { time = 0.3, action = "set_material", material = "wet sand", friction = 0.25 },
    { when = "all_rest", slower_than = 0.01, hold = 1, after = 2, action = "set_gravity", gravity = [0, -1, 0] },
    { when = "none_left", action = "stop" },
]
measurements = [
    { kind = "flow", collider = "sail", among = ["sail", "room"] },
    { kind = "force", collider = "floor", name = "ground", about = [1, 0, 0], area = 2 },
    { kind = "region", box = { min = [-1, 0, -1], max = [1, 1, 1] } },
    { kind = "map", collider = "can" },
    { kind = "joint", collider = "ball" },
]
expect = [
    { order = [{ particle = "cue", other = "floor" }, { kind = "impact" }] },
    { at = "end", particle = "heap", count = [1, 5] },
    { measurement = "ground.force_y", after = 0.1, before = 0.4, value = [-1e3, 0] },
]
)"));
}

}  // namespace carom
