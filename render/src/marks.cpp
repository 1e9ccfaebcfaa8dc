#include "render/src/marks.hpp"

#include <algorithm>

#include "carom/render/camera.hpp"
#include "carom/render/collider_models.hpp"
#include "carom/render/colouring.hpp"

namespace carom::render {
namespace {

struct Pen {
    Frame& frame;
    Rgba colour;
    double width;

    void line(const Vec3d& from, const Vec3d& to) const {
        frame.strokes.push_back({frame.local(from), frame.local(to), float(width), colour});
    }

    void ring(const Vec3d& centre, const Vec3d& axis, double radius) const {
        constexpr int sides = 20;
        const Vec3d u = perpendicular(axis) * radius, v = cross(axis, u);
        const auto at = [&](int corner) {
            return centre + u * std::cos(2 * pi * corner / sides) + v * std::sin(2 * pi * corner / sides);
        };
        for (int side = 0; side < sides; ++side) line(at(side), at(side + 1));
    }

    void box(const Transformd& pose, const Bounds& bounds) const {
        const std::array<Vec3d, 8> ends = corners(bounds);
        for (unsigned corner = 0; corner < ends.size(); ++corner) {
            for (const unsigned axis_bit : {1U, 2U, 4U}) {
                if ((corner & axis_bit) == 0) line(apply(pose, ends[corner]), apply(pose, ends[corner | axis_bit]));
            }
        }
    }
};

Colour colour_of(EventKind kind) {
    if (kind == EventKind::cross) return palette::sensor;
    return kind == EventKind::impact ? palette::impact : palette::absorber;
}

/// Whether a particle left through one side of a periodic box between two places, and came in at the other.
bool wraps(const Vec3d& from, const Vec3d& to, const Vec3d& periodic) {
    const auto along = [&](int axis) { return periodic[axis] > 0 && abs(to[axis] - from[axis]) > periodic[axis] / 2; };
    return along(0) || along(1) || along(2);
}

}  // namespace

void mark_impacts(const Instant& instant, const Bounds& view_bounds, Frame& frame) {
    double greatest = 0;
    for (const Event& event : instant.recent) greatest = max(greatest, event.impulse);
    const double lifetime = recent_steps * instant.scenery->settings.dt;
    const double least_size = 0.006 * length(view_bounds.size());
    // The more marks there are, the fainter and thinner they get, so that they do not hide the scene.
    const double presence = clamp(40 / double(instant.recent.size() + 1), 0.5, 1.0);

    for (const Event& event : instant.recent) {
        // A mark's size is relative to the greatest recent impulse. The square root keeps the small ones visible.
        const double strength = event.impulse > 0 ? sqrt(event.impulse / greatest) : 0.5;
        const Particle* particle = find_particle(instant.particles, event.particle);
        const double size = max(particle != nullptr ? particle->radius : 0, least_size);
        const double opacity = (1 - (instant.time - event.time) / lifetime) * (0.4 + 0.6 * strength);

        const Rgba colour = with_opacity(colour_of(event.kind), opacity * presence);
        const Pen pen{frame, colour, 0.8 + 0.8 * presence};
        pen.ring(event.point, event.normal, size * (0.3 + 0.9 * strength));
        pen.line(event.point, event.point + event.normal * (size * (0.5 + 3 * strength)));
        Pen{frame, colour, 4 * presence}.line(event.point, event.point);
    }
}

double mark_forces(const Instant& instant, Frame& frame) {
    double total = 0;
    for (const Contact& contact : instant.contacts) total += length(contact.force);
    if (total == 0) return 0;
    // Forces in a heap fall off exponentially, so few are over five times the mean.
    const double top = round_up(5 * total / double(instant.contacts.size()));
    const auto first = std::ssize(frame.strokes);

    for (const Contact& contact : instant.contacts) {
        const double fraction = min(length(contact.force) / top, 1.0);
        const Pen pen{frame, with_opacity(ramp(fraction), 0.25 + 2 * fraction), 0.8 + 3.2 * fraction};
        const auto reach = [&](ParticleId id, double side) {
            const Particle* particle = find_particle(instant.particles, id);
            if (particle != nullptr && particle->clump)
                return shortest_image(particle->position - contact.point, instant.scenery->settings.periodic);
            return contact.normal * (particle != nullptr ? side * particle->radius : 0);
        };
        pen.line(contact.point + reach(contact.particle, 1),
                 contact.pair ? contact.point + reach(contact.other, -1) : contact.point);
    }
    // The strong chains are what matters, so they go on top.
    std::ranges::sort(frame.strokes.begin() + first, frame.strokes.end(), {}, &Stroke::width);
    return top;
}

void mark_trails(const Instant& instant, Frame& frame) {
    for (const Trail& trail : instant.trails) {
        const Particle* particle = find_particle(instant.particles, trail.particle);
        const Rgba ball =
            particle != nullptr ? frame.balls[particle - instant.particles.data()].colour : Rgba{palette::solid};
        if (ball.alpha == 0) continue;
        for (std::size_t end = 1; end < trail.path.size(); ++end) {
            const Waypoint &from = trail.path[end - 1], &to = trail.path[end];
            if (wraps(from.point, to.point, instant.scenery->settings.periodic)) continue;
            const double freshness = (to.time - trail.path.front().time) / (instant.time - trail.path.front().time);
            Pen{frame, with_opacity(ball.colour, 0.08 + 0.7 * freshness), 1.6}.line(from.point, to.point);
        }
    }
}

void mark_emitters_and_cell(const Instant& instant, const Bounds& view_bounds, Colour background, Frame& frame) {
    for (const Emitter& emitter : instant.scenery->emitters) {
        const Transformd pose = instant.pose_of(emitter);
        const Vec3d direction = rotate(pose.rotation, normalized(emitter.direction));
        const Pen pen{frame, with_opacity(palette::emitter, emitter.enabled ? 0.7 : 0.2), 1.5};
        if (const auto* disc = std::get_if<source::Disc>(&emitter.source)) {
            pen.ring(pose.position, direction, disc->radius * pose.scale);
        } else if (const auto* box = std::get_if<source::Box>(&emitter.source)) {
            pen.box(pose, {box->size * -0.5, box->size * 0.5});
        } else if (std::holds_alternative<source::Point>(emitter.source)) {
            pen.ring(pose.position, direction, 0.008 * length(view_bounds.size()));
        }
    }

    const Vec3d& periodic = instant.scenery->settings.periodic;
    if (periodic == Vec3d{}) return;
    Pen{frame, with_opacity(palette::glass_on(background), 0.45), 1}.box({}, periodic_cell(periodic, view_bounds));
}

}  // namespace carom::render
