#include "carom/run/moment.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace carom {
namespace {

/// What is known of one particle on either side of an instant.
struct Bracket {
    const Particle *before = nullptr, *after = nullptr;
    std::optional<Waypoint> last_bend{}, next_bend{};
    bool removed = false;

    [[nodiscard]] const Particle& either() const { return after != nullptr ? *after : *before; }

    /// Events come in time order.
    void add(const Event& event, double time) {
        const std::optional<Waypoint> bend = bend_at(event, either().id, either().radius);
        if (!bend) return;
        if (event.time < time) {
            last_bend = bend;
            removed = event.kind == EventKind::absorb || event.kind == EventKind::crush;
        } else if (!next_bend) {
            next_bend = bend;
        }
    }

    [[nodiscard]] Leg leg(const Stride& stride) const {
        std::optional<Waypoint> from = last_bend, to = next_bend;
        if (!from && before != nullptr) from = {stride.from, before->position};
        if (!to && after != nullptr) to = {stride.to, after->position};

        // With one end unknown, or too near to divide by, the particle's own velocity has to do.
        Vec3d velocity = (before != nullptr && !last_bend ? *before : either()).velocity;
        if (from && to && to->time - from->time > 1e-7 * (stride.to - stride.from)) {
            velocity = shortest_image(to->point - from->point, stride.periodic) / (to->time - from->time);
        }
        const Waypoint known = to.value_or(from.value_or(Waypoint{}));
        const auto reached = [&](double time) { return Waypoint{time, known.point + velocity * (time - known.time)}; };
        return {reached(from ? from->time : stride.from), reached(to ? to->time : stride.to), velocity};
    }

    [[nodiscard]] Particle at(const Stride& stride, double time) const {
        const Leg path = leg(stride);
        Particle particle = either();
        particle.position = path.at(time);
        particle.velocity = path.velocity;
        if (before == nullptr || after == nullptr) return particle;
        if (next_bend) {
            particle.spin = before->spin;
        } else if (!last_bend) {
            particle.velocity =
                lerp(before->velocity, after->velocity, (time - stride.from) / (stride.to - stride.from));
        }
        return particle;
    }
};

std::optional<Bracket> bracket_of(const Stride& stride, ParticleId id) {
    const Bracket bracket{find_particle(stride.before, id), find_particle(stride.after, id)};
    if (bracket.before == nullptr && bracket.after == nullptr) return std::nullopt;
    return bracket;
}

std::unordered_map<ParticleId, Bracket> bent_paths(const Stride& stride, double time) {
    std::unordered_map<ParticleId, Bracket> bent;
    const auto note = [&](const Event& event, ParticleId id) {
        if (const auto plain = bracket_of(stride, id)) bent.try_emplace(id, *plain).first->second.add(event, time);
    };
    for (const Event& event : stride.events) {
        note(event, event.particle);
        if (event.pair) note(event, event.other);
    }
    return bent;
}

}  // namespace

std::vector<Particle> Stride::particles_at(double time) const {
    const auto bent = bent_paths(*this, time);
    std::vector<Particle> particles;
    particles.reserve(std::max(before.size(), after.size()));
    for (auto old = before.begin(), now = after.begin(); old != before.end() || now != after.end();) {
        const bool take_old = now == after.end() || (old != before.end() && old->id <= now->id);
        const bool take_new = old == before.end() || (now != after.end() && now->id <= old->id);
        Bracket bracket{take_old ? &*old++ : nullptr, take_new ? &*now++ : nullptr};
        if (const auto found = bent.find(bracket.either().id); found != bent.end()) bracket = found->second;

        // Nothing tells when a new particle appeared, only that it was there by its first contact.
        const bool arrived = take_old || bracket.last_bend || (bracket.next_bend && bracket.next_bend->time == time);
        if (arrived && !bracket.removed) particles.push_back(bracket.at(*this, time));
    }
    return particles;
}

std::optional<Leg> Stride::leg_at(ParticleId id, double time) const {
    std::optional<Bracket> bracket = bracket_of(*this, id);
    if (!bracket) return std::nullopt;
    for (const Event& event : events) bracket->add(event, time);
    if (bracket->removed) return std::nullopt;
    return bracket->leg(*this);
}

void Moment::place_colliders() {
    hierarchy = std::make_shared<Hierarchy>(scenery->colliders);
    poses.clear();
    enabled.clear();
    for (ColliderId id = 0; id < scenery->colliders.size(); ++id) {
        poses.push_back(hierarchy->pose(id, time));
        enabled.push_back(hierarchy->enabled(id));
    }
}

Transformd Moment::pose_of(const Emitter& emitter) const {
    return emitter.parent ? poses[*emitter.parent] * emitter.transform : emitter.transform;
}

std::optional<Leg> Moment::leg_of(ParticleId id) const {
    const Particle* particle = find_particle(particles, id);
    if (particle == nullptr) return std::nullopt;
    if (stride) {
        const Particle* arrived = find_particle(stride->after, id);
        const bool placed_since = time >= stride->to && (arrived == nullptr || arrived->position != particle->position);
        if (const std::optional<Leg> leg = stride->leg_at(id, time); leg && !placed_since) return leg;
    }
    const double dt = scenery->settings.dt;
    const Vec3d chord = particle->velocity + scenery->settings.gravity * (dt / 2);
    return Leg{{time, particle->position}, {time + dt, particle->position + chord * dt}, chord};
}

Vec3d shortest_image(Vec3d offset, const Vec3d& periodic) {
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] > 0) offset[axis] = std::remainder(offset[axis], periodic[axis]);
    }
    return offset;
}

const Particle* find_particle(std::span<const Particle> particles, ParticleId id) {
    const auto found = std::ranges::lower_bound(particles, id, {}, &Particle::id);
    return found != particles.end() && found->id == id ? &*found : nullptr;
}

std::optional<Waypoint> bend_at(const Event& event, ParticleId id, double radius) {
    if (!involves(event, id) || event.kind == EventKind::leave || event.kind == EventKind::cross) return std::nullopt;
    return Waypoint{event.time, event.point + event.normal * (event.particle == id ? radius : -radius)};
}

}  // namespace carom
