#include "app/src/timeline/trails.hpp"

#include <algorithm>
#include <bit>

namespace carom::app {
namespace {

constexpr std::size_t most_trails = 128;
constexpr double watched_trail_steps = 360, longest_trail_steps = 4800;
constexpr std::size_t most_waypoints = 8192;

}  // namespace

std::uint64_t Trails::steps_for(const InstantExtras& extras, double dt) {
    return std::uint64_t(clamp(extras.trails / dt, extras.watched ? watched_trail_steps : 0, longest_trail_steps));
}

void Trails::extend(const World& world, const InstantExtras& extras) {
    choose(world, extras);
    if (paths_.empty()) return;

    const auto bend = [&](const Event& event, ParticleId id) {
        const auto found = paths_.find(id);
        if (found == paths_.end() || found->second.is_clump) return;
        if (const auto point = bend_at(event, id, found->second.radius)) found->second.points.push_back(*point);
    };
    for (const Event& event : world.events()) {
        bend(event, event.particle);
        if (event.pair) bend(event, event.other);
    }

    const double dt = world.settings().dt;
    const double oldest = world.time() - dt * double(steps_for(extras, dt));
    for (auto& [id, path] : paths_) {
        if (world.contains(id)) path.points.push_back({world.time(), world.particle(id).position});
        while (!path.points.empty() && (path.points.front().time < oldest || path.points.size() > most_waypoints)) {
            path.points.pop_front();
        }
    }
}

void Trails::choose(const World& world, const InstantExtras& extras) {
    const std::uint64_t paths = std::bit_ceil(world.particle_count() / most_trails + 1);
    std::erase_if(paths_, [&](const auto& entry) {
        const auto& [id, path] = entry;
        return path.points.empty() || (id != extras.watched && (extras.trails == 0 || id % paths != 0));
    });

    const auto follow = [&](ParticleId id) {
        if (!world.contains(id)) return;
        const Particle particle = world.particle(id);
        paths_.try_emplace(id, Path{particle.radius, particle.clump.has_value()});
    };
    if (extras.watched) follow(*extras.watched);
    if (extras.trails == 0) {
        considered_ = 0;
        return;
    }
    considered_ = (considered_ + paths - 1) / paths * paths;
    for (; considered_ < world.next_id(); considered_ += paths) follow(ParticleId(considered_));
}

std::vector<Trail> Trails::at(const Instant& instant) const {
    std::vector<Trail> trails;
    for (const auto& [id, path] : paths_) {
        const auto end = std::ranges::lower_bound(path.points, instant.time, {}, &Waypoint::time);
        Trail& trail = trails.emplace_back(Trail{id, {path.points.begin(), end}});
        if (const Particle* particle = find_particle(instant.particles, id)) {
            trail.path.push_back({instant.time, particle->position});
        }
    }
    return trails;
}

}  // namespace carom::app
