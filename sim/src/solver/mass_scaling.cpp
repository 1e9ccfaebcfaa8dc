// A light grain would sink into a great load. Its inertia is raised, and its weight and so all forces at rest are kept.
#include <map>
#include <utility>

#include "sim/src/contact/pair_impact.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

constexpr double deep = tuning::scaled_depth * tolerance::slop;

struct Scaling {
    std::uint32_t body = 0;
    double inertia = 0;
    Vec3d frame{};  ///< The velocity of the pair that causes it, which the added inertia is to have.
};

/// A particle's inertia over its mass in the last stage.
double last_ratio(const ContactCache& cache, const BodyInfo& owner) {
    // A mass scale comes first in its range.
    const bool scaled = owner.contacts.count > 0 && cache.contacts[owner.contacts.first].is_mass_scale;
    return scaled ? cache.contacts[owner.contacts.first].normal_force : 1;
}

/// The force of the contact that one particle has cached with another, or 0.
double load_between(const ContactCache& cache, const BodyInfo& owner, const BodyInfo& other) {
    for (const CachedContact& cached : cache.of(owner.contacts)) {
        if (cached.pair && cached.other == other.id) return cached.normal_force;
    }
    return 0;
}

}  // namespace

void scale_masses(const SolverContext& context, SolverBodies& bodies, std::span<SolverTile> tiles) {
    const StepStatistics& statistics = context.statistics;
    for (SolverTile& tile : tiles) tile.mass_scales.clear();
    if (statistics.heaviest <= tuning::scaled_mass_ratio * statistics.lightest) return;
    const Stage& stage = context.stage;
    // The load that a unit of mass and of radius bears unaided. At the default step, that is 120 times a 1 cm grain's
    // weight.
    const double bearing = tuning::scaled_force / square(stage.duration);
    std::vector<std::vector<Scaling>> scalings(tiles.size());
    const auto request = [&](std::size_t tile, std::uint32_t body, double ratio, const Vec3d& frame) {
        const double mass = bodies.states[body].inertia,
                     inertia = min(mass * ratio, statistics.heaviest / tuning::scaled_mass_gap);
        if (inertia > mass) scalings[tile].push_back({body, inertia, frame});
    };

    std::vector<std::uint8_t> strained(bodies.size);
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        const auto least = float(bearing * statistics.lightest * statistics.smallest_in_contact);
        for (std::uint32_t body = tiles[tile].first; body < tiles[tile].end; ++body) {
            request(tile, body, last_ratio(context.cache, bodies.infos[body]) * tuning::scale_decay,
                    bodies.states[body].velocity);
            for (const CachedContact& cached : context.cache.of(bodies.infos[body].contacts)) {
                strained[body] |= std::uint8_t(cached.normal_force > least && !cached.is_mass_scale);
            }
        }
    });
    context.workers.for_each(tiles.size(), [&](std::size_t tile) {
        const BodyPairs& pairs = tiles[tile].near;
        for (std::uint32_t pair = 0; pair < pairs.size; ++pair) {
            const std::uint32_t a = body_at(pairs.a[pair]), b = body_at(pairs.b[pair]);
            Vec3d offset = bodies.states[a].position - bodies.states[b].position;
            if (stage.wraps()) offset = stage.nearest_image(offset);
            const double reach = bodies.states[a].radius + bodies.states[b].radius;
            const double size = pair_size(bodies.states[a].radius, bodies.states[b].radius);
            if (length_squared(offset) >= square(reach - deep * size) && (strained[a] | strained[b]) == 0) continue;

            const double force = load_between(context.cache, bodies.infos[a], bodies.infos[b]) +
                                 load_between(context.cache, bodies.infos[b], bodies.infos[a]);
            const double squeeze = square(square(square(square(max(reach - length(offset), 0.0) / (deep * size)))));
            const Vec3d frame = lerp(bodies.states[a].velocity, bodies.states[b].velocity,
                                     bodies.states[b].inertia / (bodies.states[a].inertia + bodies.states[b].inertia));
            for (const std::uint32_t body : {a, b}) {
                const double strain = force / (bearing * size * bodies.states[body].inertia);
                request(tile, body, max(squeeze, strain * min(strain, tuning::scaled_force_knee)), frame);
            }
        }
    });

    std::map<std::uint32_t, Scaling> greatest;
    for (const std::vector<Scaling>& list : scalings) {
        for (const Scaling& item : list) {
            if (item.inertia > greatest[item.body].inertia) greatest[item.body] = item;
        }
    }
    for (const auto& [body, item] : greatest) {
        BodyState& state = bodies.states[body];
        const double own = std::exchange(state.inertia, item.inertia) / item.inertia;
        // Added inertia must bring no energy with it.
        const double slowed = sqrt(min(own * last_ratio(context.cache, bodies.infos[body]), 1.0));
        bodies.moving[body].velocity = cast<float>(lerp(item.frame, state.velocity, slowed));
        bodies.moving[body].rim *= float(slowed);
        bodies.moving[body].weightless = float(1 - own);
        tiles[body / SolverTile::size].mass_scales.emplace_back(body, float(min(1 / own, 1e30)));
    }
}

}  // namespace carom::engine
