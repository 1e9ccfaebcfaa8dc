#pragma once

// The thresholds that several parts of the step share, each with its unit and its reason. Nearly all scale with a
// radius, the step or the size of the coordinates.
namespace carom::tolerance {

// Lengths, over the size of the coordinates.

/// A point is swept as a ball of this radius. That is 16,000 rounding errors, so it cannot slip between two triangles.
inline constexpr double skin = 0x1p-39;

// Lengths, over the size of the largest collider.

/// The colliders' coordinates count toward the skin only up to this. A particle that is near a collider further out has
/// coordinates as large itself.
inline constexpr double extent = 64;

// Lengths, over the size of the coordinates at a chord's start.

/// The skin covers the rounding errors of a chord this long. Where colliders lie further out, a longer one is cut.
inline constexpr double longest_chord = 16;

// Lengths, over how far a joint goes in a step.

/// A stage is so short that a parabola follows the joint this closely.
inline constexpr double joint_path_error = 1e-3;

// Lengths, over the skin.

/// A smaller length is taken to be a rounding error.
inline constexpr double rounding = 1.0 / 16;

// Lengths, over a particle's radius.

/// A supported particle is swept this much smaller, so that it does not catch on the seams of what it rests on.
inline constexpr double slack = 1e-6;
/// A surface this near can carry load.
inline constexpr double touch = 1e-5;
/// An impact after a smaller gap than this may be a sign of a jam.
inline constexpr double jam_gap = 1e-3;
/// A lasting contact ends when its gap grows past this, and not when its load flickers to zero.
inline constexpr double breaking_gap = 0.01;
/// No centre comes nearer to a collider than this. If colliders leave a particle less room, it is crushed.
inline constexpr double core = 0.5;
/// Two particles this near, and slow, have a lasting contact.
inline constexpr double pair_breaking_gap = 0.02;
/// The solver leaves shallower overlaps alone. Without this dead band, tall stacks and unequal masses ring for ever.
/// By default, an inelastic impact after which a particle would rise less does not bounce.
inline constexpr double slop = 0.005;
/// Gravity may move a grain of an island this far in one stage. More would make new contacts start deep.
inline constexpr double sag = 0.02;
/// Grains of an island may move this far past each other in one stage. More, and a struck one would leave the
/// neighbours that the solver watches.
inline constexpr double shear = 2;
/// For that limit, the speed of a clump's spheres about its centre counts this many times, since they move on arcs.
inline constexpr double arm_shear = 2;
/// A clump flies in pieces of time so short that the chord of each sphere is no further from its true path.
inline constexpr double piece_error = 1e-3;
/// Impacts may take a joint this far from the path of its colliders before the stage is cut.
inline constexpr double joint_lag = 0.1;
/// A grain that was handed to the contact solver within a stage may run this deep into another before that stage is
/// cut.
inline constexpr double drift = 0.1;
/// No approach that gravity gives in a shorter fall bounces, however elastic. That bounds the rate of hops.
inline constexpr double least_hop = 1e-4;
/// For that default, a restitution counts as at least this, so that a dead impact is still logged as one.
inline constexpr double least_restitution = 0.25;

// The numbers with a dimension.

/// By default, any approach bounces that gravity takes more than this many seconds to give, however large the ball.
inline constexpr double longest_rest_fall = 1.0 / 120;
/// A point comes to rest like a ball with this radius in metres.
inline constexpr double point_radius = 0.01;
/// The speed of sound in a grain, in m/s. It gives the force in a jam a value: see `jam_frequency`. With the least, a
/// grain is crushed by a stress of 1.3 times its density times that speed squared, which is about the strength of
/// stone. An island whose own weight or speed calls for more has more, up to that of steel.
inline constexpr double least_sound_speed = 50, most_sound_speed = 6400;
/// An overlap is worked off at this many radii a second, or faster under gravity: see `Stage::push_out_speed`.
inline constexpr double push_out_rate = 12;

// Times, over the step.

/// Impacts closer together than this count as simultaneous.
inline constexpr double instant = 0x1p-23;
/// A supported particle whose chord is stopped sooner than this has made no progress. See `Stage::progress_time`.
inline constexpr double least_progress = 0x1p-12;

// Speeds, over the speed of a particle or a surface.

/// A slower approach is a rounding error, and not an impact.
inline constexpr double least_approach = 1e-9;
/// On a curved or moving surface, a slower approach is a lasting contact. Bouncing would take endless impacts.
inline constexpr double least_curved_approach = 1e-3;
/// If closing surfaces would push a particle out sideways faster than this, they squeeze it instead.
inline constexpr double most_ejection = 5;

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
/// A clump turns no further in one piece of its flight.
inline constexpr double piece_turn = 0.1;
/// A joint goes through no more of a swing in one stage.
inline constexpr double joint_phase = 0.5;

// Counts, for one particle in one step.

/// A particle is jammed after this many elastic impacts without progress. A wedge of 0.001 rad needs fewer to turn it.
inline constexpr unsigned stalled_impacts = 4096;
/// An inelastic impact counts as this many, since the speed dies away anyway.
inline constexpr unsigned inelastic_stall = 64;
/// After this many inelastic impacts across tiny gaps, the contact solver takes it. That prevents inelastic collapse.
inline constexpr unsigned collapse_impacts = 32;

}  // namespace carom::tolerance
