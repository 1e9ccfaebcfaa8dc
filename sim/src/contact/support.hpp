#pragma once

#include "sim/src/contact/constraints.hpp"

// The chord of a particle that colliders carry: sliding, rolling or at rest.
//
// It is found as in RATTLE (Andersen, 1983). Half of gravity's kick and the contacts at the chord's start give the
// chord; the other half and the contacts at its end give the final velocity. That is exact on a plane, and keeps the
// energy on a curve.
namespace carom::engine {

class Support {
public:
    /// Takes those of the `near` surfaces that touch the particle, and that it does not strike or leave at speed.
    CAROM_DEVICE_CALL Support(const Stage& stage, const Ball& ball, Flight& flight, const NearSet& near)
        : stage_(stage), ball_(ball), flight_(flight), margins_(stage, ball, flight.position) {
        // A bedded particle's contacts are the solver's. Only its guard is held here.
        rest_distance_ = bedded() ? min(flight.guard + 2 * margins_.slack, margins_.radius) : margins_.radius;
        until_ = stage.duration;
        for (const TaggedNearest& surface : near) {
            if (surface.distance <= rest_distance_ + margins_.touch) consider(surface);
        }
    }

    /// Sets the particle's next chord, and reports each contact that takes load as a `rest` event.
    template <typename Log>
    CAROM_DEVICE_CALL void carry(Log& log) {
        flight_.weighed = false;
        if (count_ == 0 && !bedded()) return launch(stage_, flight_);
        flight_.until = until_;
        if (count_ == 0 || duration() <= 0) return;
        if (bedded()) {
            flight_.velocity = press(holds(), flight_.velocity);
            if (weighs_) report_stops(log);
        } else {
            integrate(log);
        }

        const bool pinched = !keep_clear();
        const TaggedNearest& nearest = *contacts_[0].surface;
        if ((pinched && nearest.distance <= margins_.core() * 1.001) || flight_.stuck > 32) {
            log(event(EventKind::crush, contacts_[0], 0));
            flight_.gait = Gait::gone;
            return;
        }
        const bool yields = pinched || flight_.stuck > 8;
        flight_.guard = margins_.guard(min(nearest.distance, rest_distance_), yields ? infinity : margins_.slack);
        if (flight_.stuck > 16 || drowsy()) cling();
        if (stage_.weighs && flight_.gait == Gait::asleep) log(Load{Load::Kind::doze, ball_.slot, {}, stage_.start});
    }

    /// Calls `visit(surface, force)` for each contact that `carry` found loaded.
    template <typename Visit>
    CAROM_HOST_DEVICE void visit_forces(const Visit& visit) const {
        for (const Contact& contact : std::span(contacts_.data(), count_)) {
            if (contact.impulse != Vec3d{}) visit(*contact.surface, contact.impulse * (ball_.mass / duration()));
        }
    }

private:
    struct Contact {
        const TaggedNearest* surface = nullptr;
        double approach = 0;
        Vec3d impulse;  ///< Over the chord, and over the mass.
        Vec3d roll;     ///< Likewise. See `Hold::roll`.
        // At the chord's end, if the particle were fixed to the surface:
        Vec3d ride;  ///< How far it would have gone.
        Vec3d normal;
        Placement placement;
    };

    [[nodiscard]] CAROM_HOST_DEVICE bool bedded() const { return flight_.gait == Gait::bedded; }
    [[nodiscard]] CAROM_HOST_DEVICE double duration() const { return until_ - flight_.time; }
    [[nodiscard]] CAROM_HOST_DEVICE std::span<Hold> holds() { return {holds_.data(), count_}; }
    [[nodiscard]] CAROM_HOST_DEVICE const Surface& surface_of(const Contact& contact) const {
        return stage_.surfaces[contact.surface->tag.collider];
    }
    [[nodiscard]] CAROM_HOST_DEVICE Event event(EventKind kind, const Contact& contact, double impulse) const {
        const TaggedNearest& at = *contact.surface;
        return collider_event(stage_, kind, ball_, flight_.time, at.tag, at.foot(flight_.position), at.normal,
                              max(contact.approach, 0.0), impulse);
    }

    CAROM_HOST_DEVICE void consider(const TaggedNearest& near) {
        const Surface& surface = stage_.surfaces[near.tag.collider];
        const ContactLaw& law = stage_.law(ball_.material, surface.material);
        const Placement placement = stage_.place(surface, flight_.time);
        const Vec3d velocity =
            placement.velocity_at(near.foot(flight_.position)) + stage_.belt_velocity(surface, near.normal);
        const double approach = dot(velocity - flight_.velocity, near.normal);
        const double slow = resting_speed(stage_, surface, law, near.normal, flight_.velocity, velocity);
        const bool overlaps = near.distance < rest_distance_ - margins_.touch;
        if ((approach > slow || -approach > 2 * slow) && !overlaps && !bedded() && !flight_.jammed()) return;

        holds_[count_] = {near.normal, dot(velocity, near.normal), velocity, placement.spin, law};
        contacts_[count_++] = {&near, approach, {}, {}, {}, near.normal, {}};
        if (stage_.moves(surface)) {
            const Prop& prop = stage_.props[surface.prop];
            until_ = min(until_, stage_.end_of_piece(prop, stage_.piece_at(prop, flight_.time)));
        }
        weighs_ |= surface.weighs;
        moving_ |= stage_.moves(surface) || surface.belt != no_index;
        if (near.curvature < 0) {
            const double speed = length((bedded() ? flight_.chord : flight_.velocity) - velocity) +
                                 length(stage_.gravity) * stage_.duration;
            const double longest = max(tolerance::bend / (-near.curvature * speed), 1e-4 * stage_.duration);
            until_ = min(until_, flight_.time + longest);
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
            const Surface& surface = surface_of(contact);
            if (!stage_.moves(surface)) continue;
            const Prop& prop = stage_.props[surface.prop];
            const std::size_t piece = stage_.piece_at(prop, flight_.time);
            const Placement start = stage_.place(prop, piece, flight_.time);
            contact.placement = stage_.place(prop, piece, until_);
            contact.ride = contact.placement.to_world(start.to_body(flight_.position)) - flight_.position;
            contact.normal = rotate(contact.placement.rotation * conjugate(start.rotation), contact.surface->normal);
        }
    }

    CAROM_HOST_DEVICE void book_impulses() {
        for (unsigned k = 0; k < count_; ++k) {
            contacts_[k].impulse += holds_[k].normal * holds_[k].load + holds_[k].grip;
            contacts_[k].roll += holds_[k].roll;
        }
    }

    /// `impulse` is on the particle, over its mass. `slip` is the speed at which the touching points slide.
    template <typename Log>
    CAROM_HOST_DEVICE void report_load(const Contact& contact, const Vec3d& shift, const Vec3d& impulse,
                                       const Vec3d& roll, double slip, Log& log) const {
        const TaggedNearest& at = *contact.surface;
        const double push = dot(impulse, at.normal) * ball_.mass;
        if (!surface_of(contact).weighs || impulse == Vec3d{}) return;
        log(Load{Load::Kind::lasting, 0, at.tag, 0, at.foot(flight_.position) + shift, impulse * -ball_.mass, push,
                 push * slip, roll * (-ball_.mass * ball_.radius)});
    }

    /// Reports the impulses that have stopped an approach.
    template <typename Log>
    [[gnu::noinline]] CAROM_HOST_DEVICE void report_stops(Log& log) const {
        for (unsigned k = 0; k < count_; ++k)
            report_load(contacts_[k], {}, holds_[k].normal * holds_[k].load + holds_[k].grip, holds_[k].roll, 0, log);
    }

    /// Reports the impulses that carry the particle along its chord.
    template <typename Log>
    [[gnu::noinline]] CAROM_HOST_DEVICE void report_chord(Log& log) {
        const Vec3d rim = (flight_.spin + flight_.spin_rate * (duration() / 2)) * ball_.radius;
        for (unsigned k = 0; k < count_; ++k) {
            const Vec3d normal = normalized(holds_[k].normal + contacts_[k].surface->normal);
            const Vec3d slip = reject(touching_velocity(flight_.chord, rim, normal) - holds_[k].velocity, normal);
            report_load(contacts_[k], flight_.chord * (duration() / 2), contacts_[k].impulse, contacts_[k].roll,
                        length(slip), log);
        }
        flight_.weighed = true;
    }

    template <typename Log>
    CAROM_HOST_DEVICE void integrate(Log& log) {
        const double time = duration();
        std::array<double, NearSet::capacity> stopping{};
        resolve(holds(), ball_, flight_.velocity, flight_.spin);
        for (unsigned k = 0; k < count_; ++k) stopping[k] = holds_[k].load;
        if (weighs_) report_stops(log);

        const Vec3d half_kick = stage_.fall(time).acceleration(flight_.velocity) * (time / 2);
        Vec3d velocity = flight_.velocity + half_kick;
        Vec3d spin = flight_.spin;
        follow_surfaces();
        for (unsigned k = 0; k < count_; ++k) aim_at_chord(holds_[k], contacts_[k], velocity);
        resolve(holds(), ball_, velocity, spin);
        book_impulses();
        flight_.chord = velocity;

        velocity += half_kick;
        for (unsigned k = 0; k < count_; ++k) aim_at_end(holds_[k], contacts_[k]);
        resolve(holds(), ball_, velocity, spin);
        book_impulses();
        flight_.acceleration = (velocity - flight_.velocity) / time;
        flight_.spin_rate = (spin - flight_.spin) / time;
        flight_.gait = Gait::held;
        if (weighs_) report_chord(log);

        for (unsigned k = 0; k < count_; ++k) {
            const bool loaded = stopping[k] > 0 || contacts_[k].impulse != Vec3d{};
            if (loaded) log(event(EventKind::rest, contacts_[k], stopping[k] * ball_.mass));
        }
    }

    /// The chord is to keep its gap to a surface that moves, turns and curves.
    CAROM_HOST_DEVICE void aim_at_chord(Hold& hold, const Contact& contact, const Vec3d& velocity) const {
        const Surface& surface = surface_of(contact);
        const Vec3d belt = stage_.belt_velocity(surface, hold.normal);
        if (stage_.moves(surface)) {
            const Vec3d foot = flight_.position + contact.ride - contact.normal * contact.surface->distance;
            hold.velocity = (hold.velocity + contact.placement.velocity_at(foot) + belt) / 2.0;
        }
        const Vec3d relative = velocity - (hold.velocity - belt);
        hold.target = dot(hold.velocity, hold.normal) - dot(contact.normal - hold.normal, relative) +
                      rise(contact, relative * duration()) / duration();
    }

    /// The final velocity is to run along the surface where the chord ends, if it still touches there.
    CAROM_HOST_DEVICE void aim_at_end(Hold& hold, const Contact& contact) const {
        const Vec3d move = flight_.chord * duration() - contact.ride;
        const double curvature = contact.surface->curvature;
        hold.normal = curvature < 0 ? normalized(contact.normal + move * curvature) : contact.normal;
        const Vec3d foot = flight_.position + flight_.chord * duration() - hold.normal * contact.surface->distance;
        hold.velocity = contact.placement.velocity_at(foot) + stage_.belt_velocity(surface_of(contact), hold.normal);
        const bool parted = hold.load == 0 && dot(move, contact.normal) - rise(contact, move) > margins_.touch;
        hold.target = parted ? -infinity : dot(hold.velocity, hold.normal);
    }

    /// Corrects the chord, and not the velocity, so that it ends no nearer to any surface, and further from those that
    /// it overlaps. Returns false if the surfaces leave no room for that.
    CAROM_DEVICE_CALL bool keep_clear() {
        if (bedded()) follow_surfaces();
        const double time = duration();
        const double most_lift = max(4 * margins_.slack, stage_.push_out_speed(ball_.radius) * time);
        for (const bool lifts : {true, false}) {
            for (unsigned k = 0; k < count_; ++k) {
                const Contact& contact = contacts_[k];
                const double lift = lifts ? clamp(rest_distance_ - contact.surface->distance, 0.0, most_lift) : 0;
                const double height =
                    dot(contact.ride, contact.normal) + rise(contact, flight_.chord * time - contact.ride);
                holds_[k].normal = contact.normal;
                holds_[k].target = (height + lift) / time;
            }
            if (const std::optional<Vec3d> chord = meet_targets_gently(holds(), flight_.chord)) {
                flight_.chord = *chord;
                return true;
            }
        }
        flight_.chord = share_targets(holds(), flight_.chord);
        return false;
    }

    [[nodiscard]] CAROM_HOST_DEVICE bool drowsy() const {
        if (moving_ || bedded() || duration() < stage_.duration) return false;
        const double speed = max_norm(flight_.chord) + max_norm(flight_.velocity + flight_.acceleration * duration()) +
                             max_norm(flight_.spin + flight_.spin_rate * duration()) * ball_.radius;
        return speed <= tolerance::sleep * max_norm(stage_.gravity) * stage_.dt;
    }

    /// Fixes the particle to its nearest surface for this chord.
    CAROM_HOST_DEVICE void cling() {
        if (drowsy()) {
            flight_.gait = Gait::asleep;
            flight_.spin = {};
        }
        flight_.chord = flight_.velocity = contacts_[0].ride / duration();
        flight_.acceleration = flight_.spin_rate = {};
    }

    const Stage& stage_;
    const Ball& ball_;
    Flight& flight_;
    Margins margins_;
    double rest_distance_, until_;
    bool moving_ = false, weighs_ = false;
    unsigned count_ = 0;
    std::array<Hold, NearSet::capacity> holds_;
    std::array<Contact, NearSet::capacity> contacts_;
};

[[nodiscard]] CAROM_HOST_DEVICE inline NearSet touching_surfaces(const Stage& stage, const Ball& ball,
                                                                 const Flight& flight) {
    const Margins margins(stage, ball, flight.position);
    return near_surfaces(stage, flight.position, flight.time, margins.radius + margins.touch, margins.slack, ball.mask);
}

/// Finds what carries a particle where it is now, and sets its next chord.
template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void settle(const Stage& stage, const Ball& ball, Flight& flight, Log& log) {
    const NearSet near = touching_surfaces(stage, ball, flight);
    Support(stage, ball, flight, near).carry(log);
}

/// A log that keeps only the lasting loads of one chord.
struct LoadCollector {
    unsigned count = 0;
    std::array<Load, std::size_t{2} * NearSet::capacity> loads{};

    constexpr void operator()(const Event& /*event*/) {}
    constexpr void operator()(const Load& load) {
        if (load.kind == Load::Kind::lasting) loads[count++] = load;
    }
};

/// Calls `visit(load, duration)` for each load on a gauged collider of the chord that `settle` would give a flight.
template <typename Visit>
CAROM_HOST_DEVICE void visit_loads(const Stage& stage, const Ball& ball, Flight flight, const Visit& visit) {
    LoadCollector collector;
    flight.gait = Gait::held;
    settle(stage, ball, flight, collector);
    for (unsigned k = 0; k < collector.count; ++k) visit(collector.loads[k], flight.until - flight.time);
}

/// A chord's loads are reported as it begins. When it is cut short at `time`, this takes the rest of them back.
template <typename Log>
[[gnu::noinline]] CAROM_HOST_DEVICE void refund_loads(const Stage& stage, const Ball& ball, const Flight& flight,
                                                      double time, Log& log) {
    if (time >= flight.until || (flight.gait != Gait::held && flight.gait != Gait::asleep)) return;
    visit_loads(stage, ball, flight, [&](Load load, double duration) {
        const double share = (time - flight.until) / duration;
        load.impulse *= share, load.push *= share, load.wear *= share;
        log(load);
    });
}

}  // namespace carom::engine
