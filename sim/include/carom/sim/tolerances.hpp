#pragma once

// The thresholds that several parts of the step share, each with its unit and its reason. None is in metres: each
// scales with a radius, the step or the size of the coordinates.
namespace carom::tolerance {

// Lengths, over the size of the coordinates.

/// A point is swept as a ball this wide. That is 16,000 roundings, so edges and corners seal every seam.
inline constexpr double skin = 0x1p-39;

// Lengths, over the skin.

/// Smaller lengths are taken for rounding.
inline constexpr double rounding = 1.0 / 16;

// Lengths, over a particle's radius.

/// A supported particle is swept this much smaller, so that it does not catch on the seams of what it rests on.
inline constexpr double slack = 1e-6;
/// A surface this near can carry load.
inline constexpr double touch = 1e-5;
/// Impacts across smaller gaps may be a jam.
inline constexpr double rattle = 1e-3;
/// A lasting contact ends when its gap grows past this, and not when its load flickers to zero.
inline constexpr double linger = 0.01;
/// No centre comes nearer to a collider than this. A particle that colliders leave less room is crushed.
inline constexpr double core = 0.5;
/// An overlap with a collider or a particle is worked off by at most this a step, unless gravity is faster.
inline constexpr double push_out = 0.05;

/// Two particles this near, and slow, have a lasting contact.
inline constexpr double pair_linger = 0.02;
/// The solver leaves shallower overlaps alone. Without this dead band, tall stacks and unequal masses ring for ever.
inline constexpr double slop = 0.005;

// Times, over the step.

/// Impacts closer together than this are as good as simultaneous.
inline constexpr double instant = 0x1p-23;
/// A lasting contact's chord that is stopped sooner than this has made no headway.
inline constexpr double headway = 0x1p-12;

// Speeds, over the speed of a particle or a surface.

/// A slower approach is rounding, and no impact.
inline constexpr double graze = 1e-9;
/// On a curved or moving surface, a slower approach is a lasting contact. Bouncing would take endless impacts.
inline constexpr double skim = 1e-3;
/// Closing surfaces that would shoot a particle out faster than this squeeze it instead.
inline constexpr double squirt = 5;

// Speeds, over what gravity adds in a step.

/// A particle that is slower and lies on fixed colliders stops being stepped.
inline constexpr double sleep = 1e-6;

// Angles, in radians.

/// A moving collider is swept in pieces that turn no further, in which a particle's path is nearly straight.
inline constexpr double segment_turn = 0.02;
/// A particle follows a curved wall in chords that turn no further.
inline constexpr double bend = 0.1;
/// A collider turns no further in the time between two solves, for which its contacts keep their normals.
inline constexpr double stage_turn = 0.1;

// Counts, for one particle in one step.

/// After this many elastic impacts without headway, it is jammed: a wedge of 0.001 rad still turns a ball around.
inline constexpr unsigned stalls = 4096;
/// An inelastic one counts as this many, since its speed dies away anyway.
inline constexpr unsigned inelastic_stall = 64;
/// After this many inelastic impacts across tiny gaps, it is bedded. That ends inelastic collapse.
inline constexpr unsigned crowding = 32;

}  // namespace carom::tolerance
