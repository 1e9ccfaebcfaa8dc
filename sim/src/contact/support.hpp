#pragma once

#include "sim/src/contact/constraints.hpp"

// The chord of a particle that colliders carry: sliding, rolling or at rest.
//
// It is found as in RATTLE (Andersen, 1983). Half of gravity's impulse and the contacts at the chord's start give the
// chord; the other half and the contacts at its end give the final velocity. That is exact on a plane, and keeps the
// energy on a curve.
namespace carom::engine {

/// The gap to a support that the errors of a particle's chords may open near moving colliders. It can be far wider than
/// a point's skin, and a point in a corner would rattle from wall to wall if it never counted as touching both. A ball
/// that is larger than these errors needs no such allowance.
[[nodiscard]] CAROM_HOST_DEVICE inline double support_gap(const Stage& stage, const Ball& ball,
                                                          const ParticleState& state) {
    if (stage.motion_segments.empty() || state.motion == MotionState::in_island) return 0;
    const Chord ahead{{state.position, state.velocity * stage.duration, ball.radius}, state.time, stage.duration};
    double error = 0;
    visit_kinematic_bodies(stage, ahead.cast, state.time, [&](const KinematicBody& body) {
        if (!body.senses) error = max(error, path_error(stage, body, ahead, 0));
    });
    return error > ball.radius ? error / 16 : 0;
}

/// The approach speed up to which a particle stays on a collider: the resting threshold, or what may be an error of its
/// chords if that is more.
[[nodiscard]] CAROM_HOST_DEVICE inline double lasting_speed(const Stage& stage, const Ball& ball,
                                                            const ParticleState& state,
                                                            const SurfaceProperties& surface, const ContactLaw& law,
                                                            const Vec3d& surface_velocity) {
    const double noise =
        (surface.concave ? tolerance::least_curved_approach : tolerance::least_approach) * max_norm(state.velocity) +
        tolerance::least_curved_approach * max_norm(surface_velocity);
    const double fall = state.on_curve ? 2 * stage.gravity_size * stage.duration : 0;
    return max(max(resting_speed(stage, ball.radius, law.restitution), noise), fall);
}

class SupportSolver {
public:
    /// Takes those of the `near` surfaces that touch the particle, and that it does not strike or leave at speed.
    /// A surface as far as `gap` from it counts as touching. The chord will end at `until`, if not sooner.
    CAROM_DEVICE_CALL SupportSolver(const Stage& stage, const Ball& ball, ParticleState& state, const Manifold& near,
                                    double gap, double until = infinity)
        : stage_(stage), ball_(ball), state_(state), margins_(stage, ball, state.position) {
        // In an island, the contacts are the contact solver's. This only keeps its sweep radius clear.
        rest_distance_ = in_island() ? min(state.sweep_radius + 2 * margins_.slack, margins_.radius) : margins_.radius;
        until_ = min(until, stage.duration);
        for (const TaggedNearest& surface : near) {
            if (surface.distance <= rest_distance_ + margins_.touch + gap) consider(surface);
        }
        if (gap > 0 && !moving_) keep_within(gap);
    }

    /// Sets the particle's next chord, and reports each contact that takes load as a `rest` event.
    template <typename Log>
    CAROM_DEVICE_CALL void solve(Log& log) {
        state_.loads_reported = false;
        if (!stays_ && !in_island()) return start_free_flight(stage_, state_);
        state_.until = until_;
        if (count_ == 0 || duration() <= 0) return;
        if (in_island()) {
            state_.velocity = solve_normal(constraints(), state_.velocity);
            if (measures_load_) report_stops(log);
        } else {
            integrate(log);
        }

        const Room room = correct_chord();
        if (room != Room::enough && !in_island() && ball_.radius > 0) add_pinch_forces(log);
        const bool pinched = room == Room::shrinking;
        const TaggedNearest& nearest = *contacts_[0].surface;
        if ((pinched && nearest.distance <= margins_.core() * 1.001) || state_.stalled_contacts > 32) {
            log(event(EventKind::crush, contacts_[0], 0));
            state_.motion = MotionState::gone;
            return;
        }
        const bool yields = pinched || state_.stalled_contacts > 8;
        state_.sweep_radius =
            margins_.sweep_radius(min(nearest.distance, rest_distance_), yields ? infinity : margins_.slack);
        if (state_.stalled_contacts > 16) log(Load{Load::Kind::pinned});
        if (state_.stalled_contacts > 16 || is_at_rest()) follow_surface();
        if (stage_.measures_load && state_.motion == MotionState::asleep)
            log(Load{Load::Kind::sleep_start, ball_.slot, {}, stage_.start});
    }

    /// Calls `visit(surface, force)` for each contact that `solve` found loaded.
    template <typename Visit>
    CAROM_HOST_DEVICE void visit_forces(const Visit& visit) const {
        for (const Contact& contact : std::span(contacts_.data(), count_)) {
            if (contact.impulse != Vec3d{}) visit(*contact.surface, contact.impulse * (ball_.mass / duration()));
        }
    }

private:
    /// What the surfaces leave a particle. If it is `too_little`, an overlap cannot be worked off, but does not grow.
    enum class Room : std::uint8_t { enough, too_little, shrinking };

    struct Contact {
        const TaggedNearest* surface = nullptr;
        double approach = 0;
        Vec3d impulse;          ///< Over the chord, and over the mass.
        Vec3d rolling_impulse;  ///< Likewise. See `ContactConstraint::rolling_impulse`.
        // At the chord's end, if the particle were fixed to the surface:
        Vec3d carried_move;  ///< How far it would have gone.
        Vec3d normal;
        KinematicState placement;
        Vec3d drift{};  ///< See `aim_friction`.
    };

    [[nodiscard]] CAROM_HOST_DEVICE bool in_island() const { return state_.motion == MotionState::in_island; }
    [[nodiscard]] CAROM_HOST_DEVICE double duration() const { return until_ - state_.time; }
    [[nodiscard]] CAROM_HOST_DEVICE std::span<ContactConstraint> constraints() { return {constraints_.data(), count_}; }
    [[nodiscard]] CAROM_HOST_DEVICE const SurfaceProperties& surface_of(const Contact& contact) const {
        return stage_.surfaces[contact.surface->tag.collider];
    }
    [[nodiscard]] CAROM_HOST_DEVICE Event event(EventKind kind, const Contact& contact, double impulse) const {
        const TaggedNearest& at = *contact.surface;
        return collider_event(stage_, kind, ball_, state_.time, at.tag, at.surface_point(state_.position), at.normal,
                              max(contact.approach, 0.0), impulse);
    }

    CAROM_HOST_DEVICE void consider(const TaggedNearest& near) {
        const SurfaceProperties& surface = stage_.surfaces[near.tag.collider];
        // Only the contact solver can share a lasting load with a joint, so here a joint changes no velocity.
        const bool yields = surface.joint != no_index;
        if (yields && !in_island()) return;
        const ContactLaw& law = stage_.law(ball_.material, surface.material);
        const KinematicState placement = stage_.place(surface, near.surface_point(state_.position), state_.time);
        const Vec3d velocity =
            placement.velocity_at(near.surface_point(state_.position)) + stage_.belt_velocity(surface, near.normal);
        const double approach = dot(velocity - state_.velocity, near.normal);
        const double slow = lasting_speed(stage_, ball_, state_, surface, law, velocity);
        const bool overlaps = near.distance < rest_distance_ - margins_.touch;
        const bool forced = overlaps || in_island() || state_.jammed();
        const double fall = max(-dot(stage_.gravity, near.normal), 0.0) * (stage_.duration - state_.time);
        if ((approach > slow || -approach > max(2 * slow, fall)) && !forced) return;
        stays_ |= forced || -approach <= slow;

        constraints_[count_] = {near.normal, yields ? -infinity : dot(velocity, near.normal), velocity, placement.spin,
                                law};
        contacts_[count_++] = {&near, approach, {}, {}, {}, near.normal, {}};
        if (stage_.moves(surface)) {
            const KinematicBody& body = stage_.kinematic_bodies[surface.body];
            until_ = min(until_, stage_.end_of_segment(body, stage_.segment_at(body, state_.time)));
        }
        measures_load_ |= surface.measures_load;
        moving_ |= stage_.moves(surface) || surface.belt != no_index;
        if (near.curvature < 0) {
            // Gravity counts fourfold, so that a swing in a bowl takes forty chords however slow it is.
            const double speed = length((in_island() ? state_.chord_velocity : state_.velocity) - velocity);
            const double arc = tolerance::bend / -near.curvature;
            const double time = 2 * arc / (speed + sqrt(square(speed) + 16 * stage_.gravity_size * arc));
            const double longest = max(time, 1e-4 * stage_.duration);
            until_ = min(until_, state_.time + longest);
        }
    }

    /// A moving collider may cut a chord across a concave wall anywhere. The wall must still touch there, or the
    /// particle would fall back onto it with energy that it never had, and rattle in the corner for ever.
    CAROM_HOST_DEVICE void keep_within(double gap) {
        for (const Contact& contact : std::span(contacts_.data(), count_)) {
            if (contact.surface->curvature >= 0) continue;
            const double longest = sqrt(8 * gap / -contact.surface->curvature) / length(state_.velocity);
            until_ = min(until_, state_.time + max(longest, 1e-4 * stage_.duration));
        }
    }

    /// How far a concave surface rises above its tangent plane after a move along it. A convex one counts as flat.
    [[nodiscard]] CAROM_HOST_DEVICE static double rise(const Contact& contact, const Vec3d& move) {
        const double curvature = -contact.surface->curvature;
        if (curvature <= 0) return 0;
        const double sideways = length_squared(reject(move, contact.normal));
        return curvature * sideways / (1 + sqrt(max(1 - square(curvature) * sideways, 0.0)));
    }

    CAROM_DEVICE_CALL void follow_surfaces() {
        for (Contact& contact : std::span(contacts_.data(), count_)) {
            const SurfaceProperties& surface = surface_of(contact);
            if (!stage_.moves(surface)) continue;
            const KinematicBody& body =
                stage_.body_at(surface, contact.surface->surface_point(state_.position), state_.time);
            const std::size_t segment = stage_.segment_at(body, state_.time);
            const KinematicState start = stage_.place(body, segment, state_.time);
            contact.placement = stage_.place(body, segment, until_);
            contact.carried_move = contact.placement.to_world(start.to_body(state_.position)) - state_.position;
            contact.normal = rotate(contact.placement.rotation * conjugate(start.rotation), contact.surface->normal);
        }
    }

    CAROM_HOST_DEVICE void accumulate_impulses() {
        for (unsigned k = 0; k < count_; ++k) {
            contacts_[k].impulse +=
                constraints_[k].normal * constraints_[k].normal_impulse + constraints_[k].tangent_impulse;
            contacts_[k].rolling_impulse += constraints_[k].rolling_impulse;
        }
    }

    /// `impulse` is on the particle, over its mass. `slip` is the speed at which the touching points slide.
    template <typename Log>
    CAROM_HOST_DEVICE void report_load(const Contact& contact, const Vec3d& shift, const Vec3d& impulse,
                                       const Vec3d& rolling_impulse, double slip, Log& log) const {
        const TaggedNearest& at = *contact.surface;
        if (!surface_of(contact).measures_load || impulse == Vec3d{}) return;
        const Load load = lasting_load(at.tag, at.surface_point(state_.position) + shift, ball_.mass, ball_.radius,
                                       dot(impulse, at.normal), impulse, rolling_impulse, slip);
        log(for_tally(stage_, load, at.normal, state_.time));
    }

    /// Reports the impulses that have stopped an approach.
    template <typename Log>
    [[gnu::noinline]] CAROM_HOST_DEVICE void report_stops(Log& log) const {
        for (unsigned k = 0; k < count_; ++k)
            report_load(contacts_[k], {},
                        constraints_[k].normal * constraints_[k].normal_impulse + constraints_[k].tangent_impulse,
                        constraints_[k].rolling_impulse, 0, log);
    }

    /// Reports the impulses that carry the particle along its chord.
    template <typename Log>
    [[gnu::noinline]] CAROM_HOST_DEVICE void report_chord(Log& log) {
        const Vec3d rim = (state_.spin + state_.spin_rate * (duration() / 2)) * ball_.radius;
        for (unsigned k = 0; k < count_; ++k) {
            const Vec3d normal = normalized(constraints_[k].normal + contacts_[k].surface->normal);
            const Vec3d slip =
                reject(touching_velocity(state_.chord_velocity, rim, normal) - constraints_[k].velocity, normal);
            report_load(contacts_[k], state_.chord_velocity * (duration() / 2), contacts_[k].impulse,
                        contacts_[k].rolling_impulse, length(slip), log);
        }
        state_.loads_reported = true;
    }

    template <typename Log>
    CAROM_HOST_DEVICE void integrate(Log& log) {
        const double time = duration();
        std::array<double, Manifold::capacity> stopping{};
        solve_constraints(constraints(), ball_, state_.velocity, state_.spin);
        for (unsigned k = 0; k < count_; ++k) stopping[k] = constraints_[k].normal_impulse;
        if (measures_load_) report_stops(log);

        const Vec3d half_kick = stage_.fall(time).acceleration(state_.velocity) * (time / 2);
        Vec3d velocity = state_.velocity + half_kick;
        Vec3d spin = state_.spin;
        follow_surfaces();
        for (unsigned k = 0; k < count_; ++k) aim_at_chord(constraints_[k], contacts_[k], velocity);
        solve_constraints(constraints(), ball_, velocity, spin);
        if (moving_ && ball_.radius > 0 && correct_friction(velocity)) {
            velocity = state_.velocity + half_kick, spin = state_.spin;
            solve_constraints(constraints(), ball_, velocity, spin);
        }
        accumulate_impulses();
        state_.chord_velocity = velocity;

        velocity += half_kick;
        for (unsigned k = 0; k < count_; ++k) aim_at_end(constraints_[k], contacts_[k]);
        solve_constraints(constraints(), ball_, velocity, spin);
        accumulate_impulses();
        state_.acceleration = (velocity - state_.velocity) / time;
        state_.spin_rate = (spin - state_.spin) / time;
        state_.motion = MotionState::supported;
        if (measures_load_) report_chord(log);

        for (unsigned k = 0; k < count_; ++k) {
            const bool loaded = stopping[k] > 0 || contacts_[k].impulse != Vec3d{};
            if (loaded) log(event(EventKind::rest, contacts_[k], stopping[k] * ball_.mass));
        }
    }

    /// The chord is to keep its gap to a surface that moves, turns and curves.
    CAROM_HOST_DEVICE void aim_at_chord(ContactConstraint& constraint, Contact& contact, const Vec3d& velocity) const {
        const SurfaceProperties& surface = surface_of(contact);
        const Vec3d belt = stage_.belt_velocity(surface, constraint.normal);
        Vec3d drift{};
        if (stage_.moves(surface)) {
            const Vec3d carried =
                constraint.velocity - belt + cross(constraint.spin, constraint.normal * contact.surface->distance);
            drift = reject(state_.velocity - carried, constraint.normal);
            const Vec3d surface_point =
                state_.position + contact.carried_move - contact.normal * contact.surface->distance;
            constraint.velocity = (constraint.velocity + contact.placement.velocity_at(surface_point) + belt) / 2.0;
        }
        const Vec3d relative = velocity - (constraint.velocity - belt);
        constraint.min_velocity = dot(constraint.velocity, constraint.normal) -
                                  dot(contact.normal - constraint.normal, relative) +
                                  rise(contact, relative * duration()) / duration();
        if (drift != Vec3d{}) aim_friction(constraint, contact, drift);
    }

    /// Friction acts where the particle is halfway along the chord, and not where its first point of contact is by
    /// then. A turning surface has another velocity there. `drift` is the centre's velocity across the surface.
    CAROM_HOST_DEVICE void aim_friction(ContactConstraint& constraint, Contact& contact, const Vec3d& drift) const {
        const Vec3d further = (drift - contact.drift) * (duration() / 2);
        constraint.velocity += reject(cross(constraint.spin, further), constraint.normal);
        contact.drift = drift;
    }

    /// Replaces each drift, which was that at the start, by that of a chord. Returns whether any surface turns.
    /// Only a ball that rolls needs this, since friction hardly depends on the speed of sliding.
    CAROM_HOST_DEVICE bool correct_friction(const Vec3d& chord_velocity) {
        bool turns = false;
        for (unsigned k = 0; k < count_; ++k) {
            ContactConstraint& constraint = constraints_[k];
            if (constraint.spin == Vec3d{} || constraint.law.friction == 0) continue;
            const Vec3d drift = reject(chord_velocity - contacts_[k].carried_move / duration(), constraint.normal);
            aim_friction(constraint, contacts_[k], drift);
            turns = true;
        }
        return turns;
    }

    /// The final velocity is to run along the surface where the chord ends, if it still touches there.
    CAROM_HOST_DEVICE void aim_at_end(ContactConstraint& constraint, const Contact& contact) const {
        const Vec3d move = state_.chord_velocity * duration() - contact.carried_move;
        const double curvature = contact.surface->curvature;
        constraint.normal = curvature < 0 ? normalized(contact.normal + move * curvature) : contact.normal;
        const Vec3d surface_point =
            state_.position + state_.chord_velocity * duration() - constraint.normal * contact.surface->distance;
        constraint.velocity =
            contact.placement.velocity_at(surface_point) + stage_.belt_velocity(surface_of(contact), constraint.normal);
        const bool parted =
            constraint.normal_impulse == 0 && dot(move, contact.normal) - rise(contact, move) > margins_.touch;
        constraint.min_velocity = parted ? -infinity : dot(constraint.velocity, constraint.normal);
    }

    /// Corrects the chord, and not the velocity, so that it ends no nearer to any surface, and further from those that
    /// it overlaps, as far as they leave room for that.
    CAROM_DEVICE_CALL Room correct_chord() {
        if (in_island()) follow_surfaces();
        const double time = duration();
        const double most_lift = max(4 * margins_.slack, stage_.push_out_speed(ball_.radius) * time);
        for (const bool lifts : {true, false}) {
            for (unsigned k = 0; k < count_; ++k) {
                const Contact& contact = contacts_[k];
                const double lift = lifts ? clamp(rest_distance_ - contact.surface->distance, 0.0, most_lift) : 0;
                const double height = dot(contact.carried_move, contact.normal) +
                                      rise(contact, state_.chord_velocity * time - contact.carried_move);
                constraints_[k].normal = contact.normal;
                constraints_[k].min_velocity = (height + lift) / time;
            }
            if (const std::optional<Vec3d> chord = solve_unless_wedged(constraints(), state_.chord_velocity)) {
                state_.chord_velocity = *chord;
                if (lifts) return Room::enough;
                // A centre cannot stay inside a solid.
                return contacts_[0].surface->distance >= 0 ? Room::too_little : Room::shrinking;
            }
        }
        state_.chord_velocity = solve_least_squares(constraints(), state_.chord_velocity);
        return Room::shrinking;
    }

    /// A pinched ball presses on the surfaces that it overlaps. Friction holds what those forces leave unbalanced.
    template <typename Log>
    [[gnu::noinline]] CAROM_HOST_DEVICE void add_pinch_forces(Log& log) {
        const auto impulse_of = [&](const Contact& contact) {
            const double depth = (1 - tolerance::slop) * ball_.radius - max(contact.surface->distance, 0.0);
            return contact.surface->normal * (max(depth, 0.0) * square(jam_frequency(ball_.radius)) * duration());
        };
        const std::span contacts(contacts_.data(), count_);
        log(Load{.kind = Load::Kind::pinched, .push = 1 - max(contacts[0].surface->distance, 0.0) / ball_.radius});
        Vec3d sum{};
        double pressed = 0;
        for (const Contact& contact : contacts) {
            sum += impulse_of(contact);
            pressed += double(impulse_of(contact) != Vec3d{});
        }
        for (Contact& contact : contacts) {
            if (impulse_of(contact) == Vec3d{}) continue;
            const Vec3d impulse = impulse_of(contact) - sum / pressed;
            contact.impulse += impulse;
            report_load(contact, {}, impulse, {}, 0, log);
        }
    }

    [[nodiscard]] CAROM_HOST_DEVICE bool is_at_rest() const {
        if (moving_ || in_island() || duration() < stage_.duration) return false;
        const double speed = max_norm(state_.chord_velocity) +
                             max_norm(state_.velocity + state_.acceleration * duration()) +
                             max_norm(state_.spin + state_.spin_rate * duration()) * ball_.radius;
        return speed <= tolerance::sleep * stage_.gravity_size * stage_.duration;
    }

    /// Fixes the particle to its nearest surface for this chord.
    CAROM_HOST_DEVICE void follow_surface() {
        if (is_at_rest()) {
            state_.motion = MotionState::asleep;
            state_.spin = {};
        }
        state_.chord_velocity = state_.velocity = contacts_[0].carried_move / duration();
        state_.acceleration = state_.spin_rate = {};
    }

    const Stage& stage_;
    const Ball& ball_;
    ParticleState& state_;
    Margins margins_;
    double rest_distance_, until_;
    bool stays_ = false;  ///< Whether it is too slow to hop off one of the surfaces.
    bool moving_ = false, measures_load_ = false;
    unsigned count_ = 0;
    std::array<ContactConstraint, Manifold::capacity> constraints_;
    std::array<Contact, Manifold::capacity> contacts_;
};

[[nodiscard]] CAROM_HOST_DEVICE inline Manifold touching_manifold(const Stage& stage, const Ball& ball,
                                                                  const ParticleState& state, double gap) {
    const Margins margins(stage, ball, state.position);
    return find_manifold(stage, state.position, state.time, margins.radius + margins.touch + gap, margins.slack + gap,
                         ball.mask);
}

/// Finds what carries a particle where it is now, and sets its next chord.
template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void solve_supports(const Stage& stage, const Ball& ball, ParticleState& state,
                                                        Log& log, double until = infinity) {
    const double gap = support_gap(stage, ball, state);
    const Manifold near = touching_manifold(stage, ball, state, gap);
    SupportSolver(stage, ball, state, near, gap, until).solve(log);
}

/// A log that keeps only the lasting loads of one chord.
struct LoadCollector {
    unsigned count = 0;
    std::array<Load, std::size_t{3} * Manifold::capacity> loads{};

    constexpr void operator()(const Event& /*event*/) {}
    constexpr void operator()(const Load& load) {
        if (load.kind == Load::Kind::lasting) loads[count++] = load;
    }
};

/// Calls `visit(load, duration)` for each load on a gauged collider of the chord that `solve_supports` would give.
template <typename Visit>
CAROM_HOST_DEVICE void visit_loads(const Stage& stage, const Ball& ball, ParticleState state, const Visit& visit) {
    LoadCollector collector;
    state.motion = MotionState::supported;
    solve_supports(stage, ball, state, collector);
    for (unsigned k = 0; k < collector.count; ++k) visit(collector.loads[k], state.until - state.time);
}

/// A chord's loads are reported as it begins. When it is cut short at `time`, this takes the rest of them back.
template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void take_back_loads(const Stage& stage, const Ball& ball,
                                                         const ParticleState& state, double time, Log& log) {
    if (time >= state.until || (state.motion != MotionState::supported && state.motion != MotionState::asleep)) return;
    visit_loads(stage, ball, state, [&](Load load, double duration) {
        const double fraction = (time - state.until) / duration;
        load.impulse *= fraction, load.push *= fraction, load.wear *= fraction, load.couple *= fraction;
        log(load);
    });
}

}  // namespace carom::engine
