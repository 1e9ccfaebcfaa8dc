#pragma once

// Every number that steers the contact solver, with its unit and its reason. A change to any of them changes results.
// The thresholds that the solver shares with the rest of the step are in carom/sim/tolerances.hpp.
namespace carom::engine::tuning {

// Error control. A stage is as long as `longest_stage` allows, and each island divides it into sub-steps of its own.

/// The caps on work: stages in a step, and sub-steps in a stage. A run counts each time that it reaches one.
inline constexpr double most_stages = 1 << 16;
inline constexpr unsigned most_sub_steps = 1 << 14;
/// Small steps converge better than many iterations (Macklin et al., "Small Steps in Physics Simulation", 2019).
/// An island takes at least this many, unless it is large and the step is shorter than `usual_step` seconds.
inline constexpr unsigned usual_sub_steps = 6;
inline constexpr double usual_step = 1.0 / 240;
/// Radii that a contact's greatest force alone may move its grains in one sub-step.
inline constexpr double peak_travel = 0.3;
/// Radii by which a load may press two grains together, beyond the slop: in passing, and for good.
inline constexpr double passing_depth = 0.035, lasting_depth = 0.02;
/// A shallow island recovers from a blow quickly, so it may give twice as far. See `shallow_period`.
inline constexpr double shallow_passing_depth = 0.07;
/// Radii that two grains may close in one sub-step before an impact.
inline constexpr double impact_travel = 0.25;
/// An island is solved again if it turns out to have needed this many times the sub-steps that it took.
inline constexpr double retake_ratio = 1.5;
/// An island keeps its sub-steps while it needs over this fraction of them, since each change of stiffness rings it.
inline constexpr float keep_ratio = 0.75F;
/// Unless more are urgent, their number changes by a factor of e in so many of the island's periods. A stiffness that
/// rose and fell with the load would drive that vibration. A small island is cheap, so it holds on for longer.
inline constexpr float rise_periods = 2, release_periods = 0.5F, small_release_periods = 8;

/// The square of an island's speed of sound is at least these multiples of v^2 and of g h, each times its mass ratio.
/// Only an unstoppable collider can then press its grains harder than their stiffness bears.
inline constexpr double sound_per_speed = 50, sound_per_height = 100;

// Sleep. Speeds are over sqrt(g r), and times over sqrt(r / g).

/// An island sleeps when all its grains have been slower than the first for as long as the second. Only an acceleration
/// under a ten-thousandth of gravity can pass that.
inline constexpr double sleep_speed = 1e-3, sleep_time = 10;

// Which pairs get a constraint. Lengths are over the radius.

/// Neighbours this much further off than a stage's travel are watched, in case a push closes the gap.
inline constexpr double watch_margin = 0.15;
/// The spheres of a clump watch this many times as far.
inline constexpr double clump_watch_ratio = 2;
/// A watched pair gets a speculative constraint once each is this near to touching.
inline constexpr double speculative_margin = 0.01;
/// Both margins count a ball as at most this many times the smallest, whose short stages leave it little travel.
inline constexpr double largest_size_ratio = 8;
/// Colliders this much further off than a stage's travel get a constraint.
inline constexpr double collider_margin = 0.5;
/// The margin toward a moving collider grows with that collider's travel, up to this.
inline constexpr double largest_collider_margin = 8;
/// A particle may sink this much further into a collider in one stage before continuous collision detection stops it.
inline constexpr double collider_sink = 0.05;

// Contact geometry.

/// The curvatures of a pair, over 1 / (r1 + r2), and of a collider, over 1 / r, are capped. Otherwise the normal of a
/// deep overlap would swing round within one sub-step.
inline constexpr double most_pair_curvature = 4, most_collider_curvature = 2;
/// An edge that rises less steeply than this from a face gets no constraint until a ball touches it.
inline constexpr double low_edge_slope = 0.2;
/// Centres closer than this fraction of r1 + r2 give no direction, and get a random one.
inline constexpr double coincident = 1e-6;
/// A cached contact with a collider is reused if the cosine between the old and the new normal is above this.
inline constexpr double same_normal = 0.99;

// The iterations.

/// Over-relaxation carries a load through a stack in half as many iterations. With a warm start it is stable up to
/// about 1.5. The iteration that moves the bodies does not use it, or it would open gaps at its neighbours' expense.
inline constexpr float over_relaxation = 1.3F;
/// A contact has converged if an iteration changes its velocity by less than this many slops in a sub-step.
inline constexpr double converged = 0.0125;
/// An island of up to this many grains is iterated until it has converged, since that is cheap. Several share a tile.
inline constexpr unsigned small_island = 32, small_tile = 64;
/// A larger one repeats a relaxation while more than this fraction of a tile's contacts, times the iterations so far,
/// have not converged. The error control sees to the rest.
inline constexpr double unconverged_fraction = 0.6;
inline constexpr unsigned most_iterations = 32;
/// Contacts with one joint are solved side by side as long as their grains together have at most this part of its mass.
inline constexpr double joint_coupling = 0.25;
/// An approach is an impact only if it also exceeds what the contact's load stops in this many sub-steps.
inline constexpr float loaded_sub_steps = 2;
/// A contact is searched for an impact if one would be due at this many times its last speed.
inline constexpr float strike_margin = 1.5F;
/// An impact is passed on from grain to grain within its sub-step, up to this many times in a tile, if it would
/// otherwise make an overlap of more than this many slops.
inline constexpr unsigned most_impact_rounds = 64;
inline constexpr double passed_on_depth = 4;
/// After the last sub-step, a clear gap may close this many times as fast. It is then for the next stage to handle.
inline constexpr float last_release = 1e3F;

// Pushing overlaps apart. Depths are over `tolerance::slop`.

/// An overlap is a spring, stepped implicitly: its cycles in one sub-step, and its damping ratio. It damps slow
/// vibrations only if it is softer than the spring that the unconverged iterations make, which has 0.24 to 0.35 cycles.
inline constexpr float spring_frequency = 0.25F;
inline constexpr float spring_damping_ratio = 60;
/// In an island whose period is at most this, the implicit step damps enough, and a stiffer spring saves sub-steps.
inline constexpr float shallow_period = 100, shallow_spring_frequency = 0.35F;
/// There the spring also stiffens in proportion to its depth, up to this many times, so that its few most loaded
/// contacts do not set the sub-steps for all.
inline constexpr float shallow_hardening = 4;
/// An overlap from birth opens at a fraction of `Stage::push_out_speed`, since a heap of them would fling its grains
/// away at more, and by at most a fraction of its depth in a sub-step.
inline constexpr float initial_push = 0.25F, initial_rate = 0.2F, initial_damping_ratio = 3;
/// A grain is crushed at this fraction of `tolerance::core`, so before the sweeps against colliders hold it, if the
/// overlap no longer shrinks although the force alone would move it by `crush_travel` radii in a sub-step.
inline constexpr double crush_depth = 0.96, crush_travel = 1;

// Depenetration of a flying particle that the solver's bodies close in on.

/// Radii around it that are searched for a free place.
inline constexpr double depenetration_range = 3;
/// Pushing further than is needed gets it out of a narrow wedge sooner.
inline constexpr double depenetration_relaxation = 1.8;
inline constexpr unsigned depenetration_iterations = 256;

}  // namespace carom::engine::tuning
