#pragma once

// Every number that steers the contact solver, with its unit and its reason. A change to any of them changes results.
// The thresholds that the solver shares with the rest of the step are in carom/sim/tolerances.hpp.
namespace carom::engine::tuning {

// The length of a stage.

/// A step is divided into no more stages than this, however small or fast its grains are.
inline constexpr double most_stages = 64;
/// Radii that gravity may move the smallest grain in one stage. More would make new contacts start deep.
inline constexpr double sag = 0.02;
/// Radii that grains may move past each other in one stage. Beyond this, too many pairs would have to be watched.
inline constexpr double shear = 4;

// Which pairs get a constraint. Lengths are over the radius.

/// Neighbours this much further off than a stage's travel are watched, in case a push closes the gap.
inline constexpr double watch_margin = 0.25;
/// A watched pair gets a speculative constraint once each is this near to touching.
inline constexpr double speculative_margin = 0.015;
/// Both margins count a ball as at most this many times the smallest, whose short stages leave it little travel.
inline constexpr double largest_size_ratio = 8;
/// If grains shear by this many stages' worth in a step, a shock may cross gaps before the watch sees it coming. All
/// watched pairs then get a constraint.
inline constexpr double shock = 2;
/// The margin toward a moving collider grows with that collider's travel, up to this.
inline constexpr double largest_collider_margin = 8;
/// A particle may sink this much further into a collider in one stage before continuous collision detection stops it.
inline constexpr double give = 0.05;

// Contact geometry.

/// The curvatures of a pair, over 1 / (r1 + r2), and of a collider, over 1 / r, are capped. Otherwise the normal of a
/// deep overlap would swing round within one sub-step.
inline constexpr double most_pair_curvature = 4, most_collider_curvature = 2;
/// Centres closer than this fraction of r1 + r2 give no direction, and get a random one.
inline constexpr double coincident = 1e-6;
/// A cached contact with a collider is reused if the cosine between the old and the new normal is above this.
inline constexpr double same_normal = 0.99;

// The iterations.

/// Small steps converge better than many iterations (Macklin et al., "Small Steps in Physics Simulation", 2019).
inline constexpr unsigned sub_steps = 8;
/// Over-relaxation carries a load through a stack in half as many iterations. With a warm start it is stable up to
/// about 1.5. The iteration that moves the bodies does not use it, or it would open gaps at its neighbours' expense.
inline constexpr float over_relaxation = 1.3F;
/// A contact has converged if an iteration changes its velocity by less than this many slops a stage.
inline constexpr double converged = 0.1;
/// A tile is iterated again, while it is in cache, if more of its contacts are unconverged than this times the
/// iterations so far times the square of its size. A biased iteration follows a warm start, which always leaves it
/// something to correct, so it asks for less.
inline constexpr double biased_iteration_cost = 3.5e-3, relaxed_iteration_cost = 4.2e-4;
inline constexpr unsigned most_iterations = 32;
/// After the last sub-step, a clear gap may close this many times as fast. It is then for the next stage to handle.
inline constexpr float last_release = 1e3F;

// Pushing overlaps apart. Depths are over `tolerance::slop`.

/// An overlap is a spring, stepped implicitly: its cycles in one sub-step, and its damping ratio.
inline constexpr float spring_frequency = 0.35F, spring_damping_ratio = 3;
/// The spring's force grows no further beyond this depth, so that one deep contact does not fling its neighbours.
inline constexpr float deepest_spring = 20;
/// An overlap this deep is taken to come from the start of the run, and is only eased apart.
inline constexpr float initial_overlap = 200;
/// A real impact is stopped within this many sub-steps. Less impulse means that something else slowed it first.
inline constexpr float impact_sub_steps = 2;

// Mass scaling. Iterations cannot pass a great weight through a light grain, so such a grain gets more inertia.

/// It is only used where masses differ by more than this ratio.
inline constexpr double scaled_mass_ratio = 200;
/// A scaled grain stays this many times lighter than the heaviest.
inline constexpr double scaled_mass_gap = 40;
/// Scaling starts at this overlap, over `tolerance::slop`, or at this force, over m r / (the stage's duration)^2.
inline constexpr double scaled_depth = 6, scaled_force = 2;
/// The scale grows with the square of the force up to this many times that, and then linearly.
inline constexpr double scaled_force_knee = 30;
/// The fraction of its scale that a grain keeps for the next stage. Otherwise forces and masses would chase each other.
inline constexpr double scale_decay = 0.97;

// Depenetration of a flying particle that the solver's bodies close in on.

/// Radii around it that are searched for a free place.
inline constexpr double depenetration_range = 3;
/// Pushing further than is needed gets it out of a narrow wedge sooner.
inline constexpr double depenetration_relaxation = 1.8;
inline constexpr unsigned depenetration_iterations = 256;

}  // namespace carom::engine::tuning
