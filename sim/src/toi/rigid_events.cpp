#include "sim/src/toi/rigid_events.hpp"

#include "sim/src/contact/rigid_impact.hpp"

namespace carom::engine {
namespace {

/// After so many events in a row in which chords touched and true paths did not, the contact solver takes over.
constexpr unsigned most_false_touches = 12;
/// A chord that is bent to clear a joint's path parts from it at this fraction of its true speed of parting.
constexpr double clearing_speed = 1.0 / 64;
/// Radii that a joint may push a particle that has come to rest on it, if that is not known to touch anything else.
/// With the margin of an overrun, that is short of crushing it.
constexpr double unbacked_room = 0.2;
/// A clump that sinks into a collider keeps this part of its sweep radius each time, and is crushed below the second.
constexpr double sink_ratio = 0.75, least_room = tolerance::core / 4;

RigidBody body_of(const RigidSide& side) {
    const ParticleState& state = side.state;
    if (side.clump == nullptr) return RigidBody::of_ball(side.ball.mass, side.ball.radius, state.velocity, state.spin);
    const Mat3d axes = to_matrix(side.clump->orientation);
    const Mat3d own = side.clump->shape->inverse_inertia * (1 / (side.ball.mass * square(side.clump->scale)));
    return {1 / side.ball.mass, axes * own * transpose(axes), state.velocity, state.spin};
}

void take_velocities(const Stage& stage, RigidSide& side, const RigidBody& body) {
    apply_rebound(stage, {body.velocity - side.state.velocity, body.spin, 0}, side.state);
}

void advance_to(const Stage& stage, RigidSide& side, double time) {
    if (side.clump == nullptr) return side.advance_to(stage, time);
    ParticleState& state = side.state;
    const double delay = time - state.time;
    advance(stage, side.ball, state, delay, turn_clump(stage, state, *side.clump, delay), time, side.log);
    ++state.contacts;
    if (state.motion == MotionState::asleep) state.motion = MotionState::in_island;
}

/// Sets a particle on its next chord, which takes no more than `longest`.
void fly_on(const Stage& stage, RigidSide& side, double longest = infinity) {
    ParticleState& state = side.state;
    if (side.in_island()) return;
    if (side.clump != nullptr) return start_piece(stage, state, *side.clump, longest);
    const double until = max(state.time + longest, std::nextafter(state.time, infinity));
    if (state.motion != MotionState::free) {
        state.motion = MotionState::supported;
        solve_supports(stage, side.ball, state, side.log, until);
    }
    if (state.motion != MotionState::free || until >= state.until) return;
    // A chord that starts below its parabola makes that up evenly, and the shorter one goes on doing so.
    const FreeFall fall = stage.fall(until - state.time);
    state.chord_velocity +=
        fall.chord_velocity(state.velocity) - stage.fall(state.until - state.time).chord_velocity(state.velocity);
    state.acceleration = fall.acceleration(state.velocity);
    state.until = until;
}

void join_island(const Stage& stage, RigidSide& side) {
    if (side.in_island() || side.state.motion == MotionState::gone) return;
    side.clump != nullptr ? join_island(stage, side.ball, side.state, *side.clump) : side.join_island(stage);
}

bool is_stuck(const ParticleState& state) {
    return state.stalled_contacts > most_false_touches || state.stalled_impacts >= tolerance::stalled_impacts ||
           state.collapse_impacts >= tolerance::collapse_impacts;
}

/// The longest stage for a particle whose contact has begun to last, and slides at some speed.
double longest_stage(const Stage& stage, const RigidSide& side, double size, double speed) {
    if (side.clump == nullptr) return engine::longest_stage(stage.gravity_size, size, speed);
    return engine::longest_stage(stage.gravity_size, min(size, side.clump->smallest_radius()),
                                 max(speed, tolerance::arm_shear * side.clump->arm_speed(side.state.spin)));
}

/// What the true paths do at the time at which two chords touch.
struct TrueContact {
    double gap, approach, size;
    double slow;   ///< The resting threshold.
    double piece;  ///< The duration of the longest chord of a clump in it.

    /// If they part, or are still apart, this is how long the next chords may be to show that. Otherwise it is 0.
    [[nodiscard]] double shorter_piece() const {
        if (approach < -slow) return piece / 4;
        return approach > slow && gap > tolerance::touch * size ? 2 * gap / approach : 0;
    }
};

/// A particle whose chord has ended on a collider.
class ColliderEvent {
public:
    /// It must have been advanced to the stop, from a chord that was to take `piece`.
    ColliderEvent(const Stage& stage, RigidSide& side, const Chord& chord, const SphereStop& hit, double piece)
        : stage_(stage), side_(side), chord_(chord), stop_(hit.stop), index_(hit.sphere), piece_(piece) {}

    [[nodiscard]] double resolve(std::span<JointFlight> joints) {
        if (surface_.joint != no_index && !side_.in_island()) meet_joint(joints[surface_.joint]);
        const double approach = touch_.approach(body_);
        const double slow =
            max(lasting_speed(stage_, {.radius = sphere_.radius}, state_, surface_, law_, path_velocity_),
                tolerance::least_approach * max_norm(state_.spin) * side_.ball.radius);
        const double gap = dot(centre_ - stop_.position, stop_.normal);
        if (side_.in_island() && surface_.response == Response::bounce) return sink_further();
        if (!side_.in_island() && !is_stuck(state_) && takes_better_chord({gap, approach, size(), slow, piece_}))
            return infinity;

        if (absorbs(stage_, side_.ball, state_.contacts, surface_)) return absorb();
        const bool lasts = approach <= slow || is_stuck(state_);
        if (approach > 0) bounce(approach, lasts);
        if (lasts) return hand_to_solver(slow);
        fly_on(stage_, side_);
        return infinity;
    }

private:
    void meet_joint(JointFlight& flight) {
        flight_ = &flight;
        const StageJoint& joint = stage_.joints[surface_.joint];
        const auto [direction, carried] = stage_.joint_point(surface_, touch_.point, stop_.normal, state_.time);
        joint_motion_ = flight.motion_at(joint, state_.time);
        touch_.surface_velocity = carried + direction * joint_motion_.speed;
        touch_.joint = JointResponse::of(joint, joint_motion_, direction, stop_.normal);
    }

    /// If only the chords touch, this sets the particle on a better one and returns true.
    [[nodiscard]] bool takes_better_chord(const TrueContact& contact) {
        const bool is_struck = flight_ != nullptr && flight_->impacts > 0;
        const bool hops = side_.clump == nullptr && state_.motion == MotionState::free && !surface_.concave &&
                          abs(contact.approach) <= hop_speed(stage_) && !is_struck &&
                          contact.gap <= tolerance::touch * size() &&
                          finish_hop(stage_, side_.ball, state_, surface_, chord_, stop_.normal, contact.approach);
        const double shorter = contact.shorter_piece();
        if (!hops && shorter == 0) return false;
        state_.stalled_contacts = stop_.delay > stage_.progress_time() ? 0 : state_.stalled_contacts + 1;
        // A ball that is still apart keeps its chord. The next sweep starts nearer to the touch, and so errs less.
        if (hops || (side_.clump == nullptr && contact.approach > 0)) return true;

        // A joint's colliders may be following a particle that the joint itself has let go. The stage must then end.
        const double closing = dot(path_velocity_ - body_.velocity_at(arm_), stop_.normal);
        const bool is_caught = flight_ != nullptr && contact.approach < 0 && closing >= 0;
        fly_on(stage_, side_, is_caught ? infinity : shorter);
        if (!is_caught) return true;
        clear_chord(-contact.approach * clearing_speed);
        const double harmless =
            max(tolerance::piece_error * size() / closing, 4 * tolerance::least_progress * stage_.dt);
        if (is_struck && stage_.duration - state_.time > harmless)
            flight_->strays_at = state_.time, flight_->better_end = state_.time + harmless / 4;
        return true;
    }

    /// Keeps the sphere's chord off the collider's path, by some speed more.
    void clear_chord(double margin) {
        Vec3d carried{};
        if (stage_.moves(surface_)) {
            const KinematicBody& body = stage_.body_at(surface_, touch_.point, state_.time);
            const std::size_t segment = stage_.segment_at(body, state_.time);
            const double until = min(state_.until, stage_.end_of_segment(body, segment));
            const Vec3d own = stage_.place(body, segment, state_.time).to_body(centre_);
            if (until > state_.time)
                carried = (stage_.place(body, segment, until).to_world(own) - centre_) / (until - state_.time);
        }
        const Vec3d velocity = state_.chord_velocity + side_.spheres().sphere(index_, state_.time).velocity;
        state_.chord_velocity += stop_.normal * max(dot(carried - velocity, stop_.normal) + margin, 0.0);
    }

    /// Gives the joint, if there is one, the reaction to an impulse on the particle.
    void push_joint(const Vec3d& impulse) {
        if (flight_ == nullptr || touch_.joint.recoil(impulse) == 0) return;
        joint_motion_.speed += touch_.joint.recoil(impulse);
        flight_->strike(stage_.joints[surface_.joint], state_.time, joint_motion_,
                        size() / length(touch_.joint.direction));
    }

    /// A joint takes the impulse that would make the particle stick, but not its mass.
    [[nodiscard]] double absorb() {
        const Vec3d relative = state_.velocity - touch_.surface_velocity;
        push_joint(solve(Mat3d{} * body_.inverse_mass + touch_.joint.mobility(), -relative));
        engine::absorb(stage_, side_.ball, state_, stop_.tag, touch_.point, stop_.normal, relative, side_.log);
        return infinity;
    }

    void bounce(double approach, bool lasts) {
        const RigidBody before = body_;
        const Vec3d impulse = bounce_off_collider(stage_, side_.ball, state_.contacts, touch_, lasts, body_);
        take_velocities(stage_, side_, body_);
        push_joint(impulse);
        if (surface_.measures_load) {
            Load load = impact_load(touch_, before, impulse);
            if (lasts) load.kind = Load::Kind::lasting, load.wear = 0;
            side_.log(for_tally(stage_, load, stop_.normal, state_.time));
        }
        if (lasts) return;
        side_.log(collider_event(stage_, EventKind::impact, side_.ball, state_.time, stop_.tag, touch_.point,
                                 stop_.normal, approach, dot(impulse, stop_.normal)));
        count_stall(state_, law_, approach * stop_.delay, stall_size(stage_, touch_.point, sphere_.radius),
                    stop_.delay <= tolerance::instant * stage_.dt);
        state_.stalled_contacts = 0;
        state_.on_curve = false;
    }

    /// `slow` is the resting threshold.
    [[nodiscard]] double hand_to_solver(double slow) {
        const double sliding = length(state_.velocity - touch_.surface_velocity);
        const bool may_be_backed = state_.motion != MotionState::free || state_.joins_island || is_stuck(state_);
        join_island(stage_, side_);
        side_.clump != nullptr ? clear_chord(0) : solve_supports(stage_, side_.ball, state_, side_.log);
        const double longest = longest_stage(stage_, side_, size(), sliding);
        if (flight_ == nullptr) return longest;
        // Until the solver has it, nothing holds back a joint that presses it on something else.
        const double room = size() * (may_be_backed ? tolerance::sag : unbacked_room);
        // Nor does anything carry it, and the speed that it gains meanwhile must not amount to an impact.
        const JointPath& path = stage_.joints[surface_.joint].path;
        const double pull =
            dot(touch_.joint.direction * (-2 * path.bulge / square(path.to)) - stage_.gravity, stop_.normal);
        const double until_impact = pull > 0 ? max(slow / (2 * pull), tolerance::least_progress * stage_.dt) : infinity;
        return min(min(longest, until_impact), room / max(dot(path_velocity_, stop_.normal), 1e-300));
    }

    /// A clump in an island has sunk into a collider, so the stage is too long. If it cannot be shorter, or the clump
    /// was that deep already, it goes on with less room until that is used up.
    [[nodiscard]] double sink_further() {
        state_.sweep_radius *= sink_ratio;
        if (state_.sweep_radius < side_.ball.radius * least_room) {
            side_.log(collider_event(stage_, EventKind::crush, side_.ball, state_.time, stop_.tag, touch_.point,
                                     stop_.normal));
            state_.motion = MotionState::gone;
        }
        return stop_.delay > 0 ? 0 : infinity;
    }

    [[nodiscard]] double size() const { return sphere_.radius > 0 ? sphere_.radius : tolerance::point_radius; }

    const Stage& stage_;
    RigidSide& side_;
    const Chord& chord_;
    const Stop& stop_;
    std::size_t index_;
    double piece_;

    ParticleState& state_ = side_.state;
    const SurfaceProperties& surface_ = stage_.surfaces[stop_.tag.collider];
    const ContactLaw& law_ = stage_.law(side_.ball.material, surface_.material);
    SphereChord sphere_ = side_.spheres().sphere(index_, state_.time);
    Vec3d centre_ = state_.position + sphere_.offset, arm_ = sphere_.offset - stop_.normal * sphere_.radius;
    Vec3d path_velocity_ = stage_.surface_velocity(surface_, state_.position + arm_, stop_.normal, state_.time);
    ColliderTouch touch_{stop_.tag, state_.position + arm_, stop_.normal, arm_, sphere_.radius, path_velocity_};
    RigidBody body_ = body_of(side_);
    JointFlight* flight_ = nullptr;
    JointMotion joint_motion_{};
};

}  // namespace

double finish_rigid_chord(const Stage& stage, RigidSide side, std::span<JointFlight> joints) {
    ParticleState& state = side.state;
    const Chord chord = chord_of(stage, side.ball, state);
    const SphereStop end = first_stop(stage, side.spheres());
    const double time = time_of(state, end.stop), piece = state.until - state.time;
    if (state.loads_reported) take_back_loads(stage, side.ball, state, time, side.log);
    Vec3d position = side.clump != nullptr ? turn_clump(stage, state, *side.clump, end.stop.delay) : end.stop.position;
    // The stop is where the collider's frame has the ball, which is too near if the joint accelerates toward it.
    if (side.clump == nullptr && dot(position_at(state, time) - position, end.stop.normal) > 0)
        position = position_at(state, time);
    for (int axis = 0; axis < 3; ++axis) {
        // The true path may fall short of a periodic face that the chord has reached.
        if (!end.stop.hit && stage.periodic[axis] > 0) position[axis] = end.stop.position[axis];
    }
    advance(stage, side.ball, state, end.stop.delay, position, time, side.log);
    state.loads_reported = false;
    ++state.contacts;

    double limit = infinity;
    if (end.stop.hit) {
        limit = ColliderEvent(stage, side, chord, end, piece).resolve(joints);
    } else {
        if (end.stop.delay > stage.progress_time()) state.stalled_contacts = 0;
        wrap(stage, side.ball, state, side.log);
        fly_on(stage, side);
    }
    wrap(stage, side.ball, state, side.log);
    return limit;
}

double collide_clumps(const Stage& stage, RigidSide a, RigidSide b, double time) {
    const SphereTouch touch = first_touch(stage, a.spheres(), b.spheres());
    const auto piece_of = [](const RigidSide& side) {
        return side.clump != nullptr && !side.in_island() ? side.state.until - side.state.time : 0;
    };
    const double flown = time - max(a.state.time, b.state.time), piece = max(piece_of(a), piece_of(b));
    advance_to(stage, a, time);
    advance_to(stage, b, time);
    const SphereChord one = a.spheres().sphere(touch.a, time), two = b.spheres().sphere(touch.b, time);
    const Vec3d centres = stage.nearest_image(a.state.position - b.state.position);
    const Vec3d offset = centres + one.offset - two.offset;
    const Vec3d normal = offset != Vec3d{} ? normalized(offset) : parting_direction(stage, a.ball.id, b.ball.id);
    const Vec3d arm_a = one.offset - normal * one.radius, arm_b = centres + arm_a;

    RigidBody first = body_of(a), second = body_of(b);
    const ContactLaw& law = stage.law(a.ball.material, b.ball.material);
    const double approach = dot(second.velocity_at(arm_b) - first.velocity_at(arm_a), normal);
    const double size = pair_size(one.radius, two.radius), speed = length(first.velocity - second.velocity);
    const double noise =
        tolerance::least_approach * (max_norm(first.velocity_at(arm_a)) + max_norm(second.velocity_at(arm_b)));
    const double slow = max(resting_speed(stage, size, law.restitution), noise);
    const bool stuck = is_stuck(a.state) || is_stuck(b.state), had_island = a.in_island() || b.in_island();
    const TrueContact contact{length(offset) - one.radius - two.radius, approach, size, slow, piece};
    // Shorter pieces do not help against a chord that does not yield.
    if (piece > 0 && !stuck && contact.shorter_piece() > 0 && (approach > 0 || !had_island)) {
        for (RigidSide* side : {&a, &b}) {
            side->state.stalled_contacts += unsigned(side->clump != nullptr);
            fly_on(stage, *side, side->clump != nullptr ? contact.shorter_piece() : infinity);
        }
        return infinity;
    }

    const bool lasts = approach <= slow;
    if (approach > 0) {
        const Vec3d impulse =
            bounce_pair(first, arm_a, second, arm_b, normal, lasts ? 0 : law.restitution, law.friction);
        take_velocities(stage, a, first);
        take_velocities(stage, b, second);
        if (!lasts)
            a.log(pair_event(stage, EventKind::impact, time, a.ball.id, b.ball.id, a.state.position + arm_a, normal,
                             approach, dot(impulse, normal)));
    }
    const bool is_tight = approach * flown < tolerance::pair_breaking_gap * size;
    for (RigidSide* side : {&a, &b}) {
        ParticleState& state = side->state;
        if (state.collapse_impacts < tolerance::collapse_impacts)
            state.collapse_impacts += unsigned(is_tight && law.restitution < 1);
        if (flown <= tolerance::instant * stage.dt) count_stall(state, law, approach * flown, size, true);
        if (side->clump != nullptr) state.stalled_contacts = 0;
        fly_on(stage, *side);
    }
    if (!lasts && !stuck) return infinity;

    const double share_a = a.chord_inverse_mass(), share_b = b.chord_inverse_mass();
    join_island(stage, a);
    join_island(stage, b);
    const Vec3d relative = a.state.chord_velocity + a.spheres().sphere(touch.a, time).velocity -
                           b.state.chord_velocity - b.spheres().sphere(touch.b, time).velocity;
    if (share_a + share_b > 0) {
        const Vec3d push = normal * (max(-dot(relative, normal), 0.0) / (share_a + share_b));
        a.state.chord_velocity += push * share_a;
        b.state.chord_velocity -= push * share_b;
    }
    return min(longest_stage(stage, a, size, speed), longest_stage(stage, b, size, speed));
}

}  // namespace carom::engine
