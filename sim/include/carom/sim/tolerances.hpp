#pragma once

// The thresholds that several parts of the step share, each with its unit and its reason. None is in metres: each
// scales with a radius, the step or the size of the coordinates.
namespace carom::tolerance {

// Lengths, over the size of the coordinates.

/// A point is swept as a ball of this radius. That is 16,000 rounding errors, so it cannot slip between two triangles.
inline constexpr double skin = 0x1p-39;

// Lengths, over the size of the largest collider.

/// The colliders' coordinates count toward the skin only up to this. A particle that is near a collider further out has
/// coordinates as large itself.
inline constexpr double reach = 64;

// Lengths, over the size of the coordinates at a chord's start.

/// The skin covers the rounding errors of a chord this long. Where colliders lie further out, a longer one is cut.
inline constexpr double longest_chord = 16;

// Lengths, over the skin.

/// A smaller length is taken to be a rounding error.
inline constexpr double rounding = 1.0 / 16;

// Lengths, over a particle's radius.

/// A supported particle is swept this much smaller, so that it does not catch on the seams of what it rests on.
inline constexpr double slack = 1e-6;
/// A surface this near can carry load.
inline constexpr double touch = 1e-5;
/// An impact after a smaller gap than this may be a sign of a jam.
inline constexpr double rattle = 1e-3;
/// A lasting contact ends when its gap grows past this, and not when its load flickers to zero.
inline constexpr double linger = 0.01;
/// No centre comes nearer to a collider than this. If colliders leave a particle less room, it is crushed.
inline constexpr double core = 0.5;
/// An overlap is pushed out by at most this much in a step, or by twice the fall under gravity if that is more.
inline constexpr double push_out = 0.05;

/// Two particles this near, and slow, have a lasting contact.
inline constexpr double pair_linger = 0.02;
/// The solver leaves shallower overlaps alone. Without this slop, tall stacks and unequal masses never stop ringing.
inline constexpr double slop = 0.005;

// Times, over the step.

/// Impacts closer together than this count as simultaneous.
inline constexpr double instant = 0x1p-23;
/// A supported particle whose chord is stopped sooner than this has made no progress.
inline constexpr double headway = 0x1p-12;

// Speeds, over the speed of a particle or a surface.

/// A slower approach is a rounding error, and not an impact.
inline constexpr double graze = 1e-9;
/// On a curved or moving surface, a slower approach is a lasting contact. Bouncing would take endless impacts.
inline constexpr double skim = 1e-3;
/// If closing surfaces would push a particle out sideways faster than this, they squeeze it instead.
inline constexpr double squirt = 5;

// Speeds, over what gravity adds in a step.

/// A particle that is slower than this, and lies on static colliders, falls asleep.
inline constexpr double sleep = 1e-6;

// Angles, in radians.

/// A kinematic collider is swept in segments that turn no further, so a chord stays nearly straight in its frame.
inline constexpr double segment_turn = 0.02;
/// A particle follows a curved wall in chords that turn no further.
inline constexpr double bend = 0.1;
/// A collider near an island turns no further in one stage, during which its contacts keep their normals.
inline constexpr double stage_turn = 0.1;

// Counts, for one particle in one step.

/// A particle is jammed after this many elastic impacts without progress. A wedge of 0.001 rad needs fewer to turn it.
inline constexpr unsigned stalls = 4096;
/// An inelastic impact counts as this many, since the speed dies away anyway.
inline constexpr unsigned inelastic_stall = 64;
/// After this many inelastic impacts across tiny gaps, the contact solver takes it. That prevents inelastic collapse.
inline constexpr unsigned crowding = 32;

}  // namespace carom::tolerance
