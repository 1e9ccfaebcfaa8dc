#include "carom/run/instant.hpp"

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
    bool touched = false;  ///< Whether a clump has had a contact. Those do not tell where its centre was.

    [[nodiscard]] const Particle& either() const { return after != nullptr ? *after : *before; }

    /// Events come in time order.
    void add(const Event& event, double time) {
        const std::optional<Waypoint> bend = bend_at(event, either().id, either().radius);
        if (!bend) return;
        if (either().clump) {
            removed |= event.time < time && (event.kind == EventKind::absorb || event.kind == EventKind::crush);
            touched |= event.time <= time;
            return;
        }
        if (event.time < time) {
            last_bend = bend;
            removed = event.kind == EventKind::absorb || event.kind == EventKind::crush;
        } else if (!next_bend) {
            next_bend = bend;
        }
    }

    [[nodiscard]] PathSegment segment(const StepPaths& paths) const {
        std::optional<Waypoint> from = last_bend, to = next_bend;
        if (!from && before != nullptr) from = {paths.from, before->position};
        if (!to && after != nullptr) to = {paths.to, after->position};

        // With one end unknown, or too near to divide by, the particle's own velocity has to do.
        Vec3d velocity = (before != nullptr && !last_bend ? *before : either()).velocity;
        if (from && to && to->time - from->time > 1e-7 * (paths.to - paths.from)) {
            velocity = shortest_image(to->point - from->point, paths.periodic) / (to->time - from->time);
        }
        const Waypoint known = to.value_or(from.value_or(Waypoint{}));
        const auto reached = [&](double time) { return Waypoint{time, known.point + velocity * (time - known.time)}; };
        return {reached(from ? from->time : paths.from), reached(to ? to->time : paths.to), velocity};
    }

    [[nodiscard]] Particle at(const StepPaths& paths, double time) const {
        const PathSegment path = segment(paths);
        Particle particle = either();
        particle.position = path.at(time);
        particle.velocity = path.velocity;
        if (before == nullptr || after == nullptr) return particle;
        const double fraction = (time - paths.from) / (paths.to - paths.from);
        if (particle.clump) particle.orientation = slerp(before->orientation, after->orientation, fraction);
        if (next_bend) {
            particle.spin = before->spin;
        } else if (!last_bend) {
            particle.velocity = lerp(before->velocity, after->velocity, fraction);
        }
        return particle;
    }
};

std::optional<Bracket> bracket_of(const StepPaths& paths, ParticleId id) {
    const Bracket bracket{find_particle(paths.before, id), find_particle(paths.after, id)};
    if (bracket.before == nullptr && bracket.after == nullptr) return std::nullopt;
    return bracket;
}

std::unordered_map<ParticleId, Bracket> bent_paths(const StepPaths& paths, double time) {
    std::unordered_map<ParticleId, Bracket> bent;
    const auto note = [&](const Event& event, ParticleId id) {
        if (const auto plain = bracket_of(paths, id)) bent.try_emplace(id, *plain).first->second.add(event, time);
    };
    for (const Event& event : paths.events) {
        note(event, event.particle);
        if (event.pair) note(event, event.other);
    }
    return bent;
}

}  // namespace

std::vector<Particle> StepPaths::particles_at(double time) const {
    const auto bent = bent_paths(*this, time);
    std::vector<Particle> particles;
    particles.reserve(std::max(before.size(), after.size()));
    for (auto old = before.begin(), now = after.begin(); old != before.end() || now != after.end();) {
        const bool take_old = now == after.end() || (old != before.end() && old->id <= now->id);
        const bool take_new = old == before.end() || (now != after.end() && now->id <= old->id);
        Bracket bracket{take_old ? &*old++ : nullptr, take_new ? &*now++ : nullptr};
        if (const auto found = bent.find(bracket.either().id); found != bent.end()) bracket = found->second;

        // Nothing tells when a new particle appeared, only that it was there by its first contact.
        const bool arrived =
            take_old || bracket.touched || bracket.last_bend || (bracket.next_bend && bracket.next_bend->time == time);
        if (arrived && !bracket.removed) particles.push_back(bracket.at(*this, time));
    }
    return particles;
}

std::vector<JointState> StepPaths::joints_at(double time) const {
    std::vector<JointState> joints = joints_after;
    const double left = to > from ? (to - time) / (to - from) : 0;
    for (JointState& joint : joints) {
        const auto old = std::ranges::lower_bound(joints_before, joint.collider, {}, &JointState::collider);
        if (old == joints_before.end() || old->collider != joint.collider) continue;
        joint.travel += (old->travel - joint.travel) * left;
        joint.speed += (old->speed - joint.speed) * left;
        joint.lag += (old->lag - joint.lag) * left;
    }
    return joints;
}

std::optional<PathSegment> StepPaths::segment_at(ParticleId id, double time) const {
    std::optional<Bracket> bracket = bracket_of(*this, id);
    if (!bracket) return std::nullopt;
    for (const Event& event : events) bracket->add(event, time);
    if (bracket->removed) return std::nullopt;
    return bracket->segment(*this);
}

void Instant::place_colliders() {
    Hierarchy placed(scenery->colliders);
    placed.place_joints(joints);
    hierarchy = std::make_shared<Hierarchy>(std::move(placed));
    poses.clear();
    enabled.clear();
    for (ColliderId id = 0; id < scenery->colliders.size(); ++id) {
        poses.push_back(hierarchy->pose(id, time));
        enabled.push_back(hierarchy->enabled(id));
    }
}

Transformd Instant::pose_of(const Emitter& emitter) const {
    return emitter.parent ? poses[*emitter.parent] * emitter.transform : emitter.transform;
}

std::optional<PathSegment> Instant::segment_of(ParticleId id) const {
    const Particle* particle = find_particle(particles, id);
    if (particle == nullptr) return std::nullopt;
    if (paths) {
        const Particle* arrived = find_particle(paths->after, id);
        const bool placed_since = time >= paths->to && (arrived == nullptr || arrived->position != particle->position);
        if (const std::optional<PathSegment> segment = paths->segment_at(id, time); segment && !placed_since)
            return segment;
    }
    const double dt = scenery->settings.dt;
    const Vec3d mean_velocity = particle->velocity + scenery->settings.gravity * (dt / 2);
    return PathSegment{{time, particle->position}, {time + dt, particle->position + mean_velocity * dt}, mean_velocity};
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
