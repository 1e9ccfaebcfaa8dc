// Turns the solver's result into chords, events and cached contacts.
#include <atomic>

#include "sim/src/solver/pairs.hpp"
#include "sim/src/solver/phases.hpp"

namespace carom::engine {
namespace {

/// The `rest` or `leave` event of a pair, from a contact that the particle in `slot` owns.
Event lasting_event(const SolverContext& context, EventKind kind, std::size_t slot, const CachedContact& cached) {
    const ParticlesView& particles = context.particles;
    const Vec3d normal = normalized(cast<double>(cached.normal));
    const auto [centre, radius] = cached_sphere(particles, slot, cached);
    const Vec3d point = centre - normal * radius;
    return pair_event(context.stage, kind, 0, particles.id[slot], cached.other, point, normal);
}

/// Gives each of a tile's bodies its range of the cache, and returns where each starts.
std::array<std::uint32_t, SolverTile::size> allot_ranges(const SolverContext& context, const SolverBodies& bodies,
                                                         const SolverTile& tile) {
    std::array<std::uint32_t, SolverTile::size> starts{};
    for (const ContactGroup& group : tile.groups.all()) prefetch(group.a, 2 * ContactGroup::width);
    for (std::size_t group = 0; group < tile.flags.size(); ++group) {
        for_lanes(tile.flags[group].kept(), [&](unsigned lane) {
            ++starts[body_at(tile.groups[group].a[lane]) - tile.first];
            prefetch(bodies.infos.data() + std::min(body_at(tile.groups[group].b[lane]), bodies.size - 1));
        });
    }
    std::uint32_t first = tile.cached;
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        const std::uint32_t count = std::exchange(starts[body - tile.first], first);
        context.cache.prefetch_range(first);
        prefetch(&bodies.states[body]);
        context.particles.contacts[slot] = {first, count};
        first += count;
    });
    return starts;
}

/// Only the contact solver can let a collider carry a clump, or share a load with a joint. So those count as loaded
/// too.
void mark_carried(const SolverContext& context, SolverBodies& bodies, const SolverTile& tile) {
    for (const auto& [place, tag] : tile.collider_contacts) {
        const std::uint32_t body = body_at(tile.groups[place.group].a[place.lane]);
        const std::uint32_t joint = context.stage.surfaces[tag.collider].joint;
        if ((tile.flags[place.group].peaked >> place.lane & 1) == 0 ||
            (joint == no_index && !context.particles.is_clump(bodies.infos[body].slot)))
            continue;
        raise_flag(bodies.flags[body].loaded);
        raise_flag(bodies.islands[bodies.island_of[body]].loaded);
        if (joint != no_index) raise_flag(bodies.joints[joint].loaded);
    }
}

}  // namespace

void classify_tile(const SolverContext& context, SolverBodies& bodies, SolverTile& tile) {
    // Below this, a contact needs too few sub-steps even to keep those of its island.
    const auto strained = float(square(tuning::keep_ratio) * tuning::peak_travel / tolerance::slop * tile.sub_steps /
                                context.stage.duration);
    const std::span islands = bodies.island_of.all().subspan(tile.first, tile.end - tile.first);
    const bool is_one_island = std::ranges::count(islands, islands[0]) == std::ssize(islands);
    bool any_loaded = false;
    tile.cached = 0;
    for (std::size_t index = 0; GroupFlags & flags : tile.flags) {
        const ContactGroup& group = tile.groups[index++];
        with_simd([&](auto simd) { classify_contacts<simd()>(group, strained, flags); });
        const auto mark_both = [&](LaneSet lanes, bool BodyFlags::*flag) {
            for_lanes(lanes & flags.pairs, [&](unsigned lane) {
                for (const std::uint32_t offset : {group.a[lane], group.b[lane]})
                    std::atomic_ref(bodies.flags[body_at(offset)].*flag).store(true, std::memory_order_relaxed);
            });
        };
        mark_both(flags.peaked, &BodyFlags::loaded);
        if (!is_one_island || !any_loaded) {
            for_lanes((flags.peaked | flags.lasted) & flags.pairs, [&](unsigned lane) {
                raise_flag(bodies.islands[bodies.island_of[body_at(group.a[lane])]].loaded);
                any_loaded = true;
            });
        }
        mark_both(flags.lasts & ~flags.peaked, &BodyFlags::touches);
        for_lanes(flags.is_cached & (flags.lasts | ~flags.lasted),
                  [&](unsigned lane) { context.partners[flags.cached[lane]] = no_index; });
        tile.cached += unsigned(std::popcount(flags.kept()));
    }
    if (context.stage.has_clumps || !tile.joint_contacts.empty()) mark_carried(context, bodies, tile);
}

void end_contacts(const SolverContext& context, std::span<SolverTile> tiles) {
    constexpr std::size_t chunk = 2048;
    const ParticlesView& particles = context.particles;
    context.workers.for_ranges(particles.size, chunk, [&](std::size_t first, std::size_t end) {
        EventBuffer& events = context.events();
        std::array<std::uint32_t, chunk> owners;
        const unsigned count = with_simd([&](auto simd) {
            return find_owners<simd()>(particles, context.partners.data(), std::uint32_t(first), std::uint32_t(end),
                                       owners.data());
        });
        for (const std::uint32_t slot : std::span(owners).first(count)) {
            const ContactRange range = particles.contacts[slot];
            for (std::uint32_t index = range.first; const CachedContact& cached : context.cache.of(range)) {
                if (context.partners[index++] != no_index && cached.lasting)
                    events.add(lasting_event(context, EventKind::leave, slot, cached));
            }
        }
        for (std::size_t slot = first; slot < end; ++slot) {
            if (particles.status[slot] != status::asleep || particles.island[slot].sleeping_island == no_index)
                particles.contacts[slot] = {};
        }
    });

    std::uint32_t count = 0;
    for (SolverTile& tile : tiles) count += std::exchange(tile.cached, count);
    context.cache.reset(count);
}

void cache_contacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile) {
    const ParticlesView& particles = context.particles;
    EventBuffer& events = context.events();
    std::array next = allot_ranges(context, bodies, tile);
    CachedContact* const cache = context.cache.contacts.data();
    const double per_time = tile.sub_steps / context.stage.duration;
    const auto write = [&](ContactLane place, std::uint32_t other, bool pair, bool lasting) -> const CachedContact& {
        const ContactGroup& group = tile.groups[place.group];
        const RollingGroup* rolling = tile.rolling_of(place.group);
        const std::uint32_t body = body_at(group.a[place.lane]);
        const double force = bodies.states[body].mass * group.mass_ratio_a[place.lane] * per_time;
        const auto force_of = [&](const Lanes(&impulse)[3]) {
            return cast<float>(cast<double>(vector_at(impulse, place.lane)) * force);
        };
        std::uint32_t sphere = 0, other_sphere = 0;
        if (const ArmGroup* arms = tile.arms_of(place.group)) {
            sphere = arms->sphere_a[place.lane] - bodies.spheres.first[body];
            if (pair) other_sphere = arms->sphere_b[place.lane] - bodies.spheres.first[body_at(group.b[place.lane])];
        }
        return cache[next[body - tile.first]++] = {other,
                                                   pair,
                                                   lasting,
                                                   (tile.flags[place.group].initial >> place.lane & 1) != 0,
                                                   sphere,
                                                   other_sphere,
                                                   vector_at(group.normal, place.lane),
                                                   float(group.normal_impulse[place.lane] * force),
                                                   force_of(group.tangent_impulse),
                                                   rolling != nullptr ? force_of(rolling->rolling_impulse) : Vec3f{}};
    };

    for (std::uint32_t index = 0; index < tile.flags.size(); ++index) {
        if (index + 1 < tile.flags.size()) prefetch(&tile.groups[index + 1]);
        const GroupFlags flags = tile.flags[index];
        const ContactGroup& group = tile.groups[index];
        std::array<const CachedContact*, ContactGroup::width> written;
        for_lanes(flags.kept() & flags.pairs, [&](unsigned lane) {
            const ParticleId other = bodies.infos[body_at(group.b[lane])].id;
            written[lane] = &write({index, lane}, other, true, (flags.lasts >> lane & 1) != 0);
        });
        for_lanes(flags.lasts & ~flags.lasted & flags.pairs, [&](unsigned lane) {
            events.add(
                lasting_event(context, EventKind::rest, bodies.infos[body_at(group.a[lane])].slot, *written[lane]));
        });
    }

    for (const auto& [place, tag] : tile.collider_contacts) {
        const GroupFlags& flags = tile.flags[place.group];
        if ((flags.kept() >> place.lane & 1) == 0) continue;
        const CachedContact& cached = write(place, tag.collider, false, false);
        const std::uint32_t body = body_at(tile.groups[place.group].a[place.lane]), slot = bodies.infos[body].slot;
        const bool lasts = bodies.moves(body) && (flags.lasts >> place.lane & 1) != 0;
        if (!lasts || !particles.supports[slot].add(tag.collider)) continue;
        const Vec3d normal = normalized(cast<double>(cached.normal));
        const auto [centre, radius] = cached_sphere(particles, slot, cached);
        const Vec3d point = centre - normal * radius;
        events.add(collider_event(context.stage, EventKind::rest, particles.ball_at(slot), 0, tag, point, normal));
    }
}

void log_impacts(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile) {
    EventBuffer& events = context.events();
    for (std::uint32_t body = tile.first; body < tile.end; ++body) {
        const std::uint32_t count = bodies.outcomes[body].unlogged_impacts;
        if (count > 0 && bodies.moves(body)) events.totals.events[std::size_t(EventKind::impact)] += count;
    }
    events.totals.deepest_overlap = max(events.totals.deepest_overlap, tile.deepest_overlap);
    for (const auto& [body, event, load] : tile.impacts) {
        // Any other particle is left to the time-of-impact solver, which logs for it.
        if (!bodies.moves(body)) continue;
        events.add(event);
        if (load) events.add(*load);
    }
}

void store_motion(const SolverContext& context, const SolverBodies& bodies, const SolverTile& tile,
                  const SolvedMotion& motion) {
    const ParticlesView& particles = context.particles;
    const double per_time = 1 / context.stage.duration;
    bool moves_joints = std::ranges::any_of(context.stage.joints, &StageJoint::expects_load);
    for (std::uint32_t joint = 0; joint < bodies.joints.size(); ++joint) moves_joints |= bodies.moves_joint(joint);
    bodies.for_each(tile, [&](std::uint32_t body, std::uint32_t slot) {
        const BodyFlags& flags = bodies.flags[body];
        motion.status[slot] = flags.loaded ? status::in_island : flags.touches ? status::touching : 0;
        if (!bodies.moves(body)) return;

        const SolverBody& solved = bodies.moving[body];
        const double radius = bodies.states[body].radius;
        const Vec3f& travel = bodies.histories[body].travel;
        ParticlesView::put(motion.chord_velocity, slot, cast<double>(travel) * per_time);
        ParticlesView::put(particles.velocity, slot, cast<double>(solved.velocity));
        ParticlesView::put(particles.spin, slot, radius > 0 ? cast<double>(solved.rim) * (1 / radius) : Vec3d{});
        if (particles.is_clump(slot)) {
            const auto& [x, y, z, w] = bodies.rotations[body].turned;
            motion.orientation[slot] = normalized(Quatd{x, y, z, w} * particles.clumps[slot].orientation);
        }
        const float clearance = bodies.outcomes[body].clearance;
        motion.is_clear[slot] = clearance > 0 && length_squared(travel) < square(clearance);
        // A joint may have gone elsewhere than the search for colliders expected.
        if (moves_joints) motion.is_clear[slot] = false;
        const bool supported = flags.near_collider && !particles.supports[slot].empty();
        motion.status[slot] |= status::solved | (supported ? status::supported : 0);
    });
}

}  // namespace carom::engine
