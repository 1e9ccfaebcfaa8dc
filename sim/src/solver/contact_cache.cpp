#include "sim/src/solver/contact_cache.hpp"

#include <algorithm>
#include <cmath>

#include "carom/sim/error.hpp"
#include "sim/src/contact/particle_state.hpp"

namespace carom::engine {
namespace {

// The flags of a `SavedContact`. One with `is_island` holds a particle's `IslandState`, and comes before its contacts.
constexpr std::uint32_t is_pair = 1, is_lasting = 2, is_support = 4, is_island = 8, is_initial = 16;
// The spheres of clumps follow them.
constexpr unsigned sphere_shift = 8, other_sphere_shift = sphere_shift + sphere_bits,
                   sphere_mask = (1U << sphere_bits) - 1;

bool in_sleeping_island(const ParticlesView& particles, std::size_t slot) {
    return particles.island[slot].sleeping_island != no_index;
}

}  // namespace

std::span<const CachedContact> ContactCache::of(const ParticlesView& particles, std::size_t slot) const {
    const auto [first, count] = particles.contacts[slot];
    if (count == 0 || !in_sleeping_island(particles, slot)) return of(particles.contacts[slot]);
    return std::span(sleeping.at(particles.island[slot].sleeping_island)).subspan(first, count);
}

void ContactCache::reset(std::size_t count) {
    std::swap(contacts, previous);
    if (count > contacts.capacity()) {
        contacts = PagedVector<CachedContact>();
        contacts.reserve(count + count / 4);
    }
    contacts.resize(count);
}

void ContactCache::clear(const ParticlesView& particles) {
    if (contacts.empty()) return;
    contacts.clear();
    for (std::size_t slot = 0; slot < particles.size; ++slot) {
        if (!in_sleeping_island(particles, slot)) particles.contacts[slot] = {};
    }
}

void ContactCache::put_to_sleep(const ParticlesView& particles, std::span<const std::uint32_t> slots) {
    const ParticleId island =
        particles.id[std::ranges::min(slots, {}, [&](std::uint32_t slot) { return particles.id[slot]; })];
    std::vector<CachedContact>& kept = sleeping[island];
    for (const std::uint32_t slot : slots) {
        const std::span own = of(particles.contacts[slot]);
        particles.contacts[slot].first = std::uint32_t(kept.size());
        kept.insert(kept.end(), own.begin(), own.end());
        particles.island[slot].sleeping_island = island;
        particles.status[slot] = status::asleep;
        ParticlesView::put(particles.velocity, slot, {});
        ParticlesView::put(particles.spin, slot, {});
    }
}

bool ContactCache::wake_islands(const ParticlesView& particles) {
    std::map<ParticleId, std::uint32_t> starts;  // Where the contacts of each island that wakes have been put.
    for (std::size_t slot = 0; slot < particles.size && !sleeping.empty(); ++slot) {
        if (particles.status[slot] == status::asleep || !in_sleeping_island(particles, slot)) continue;
        const auto island = sleeping.extract(particles.island[slot].sleeping_island);
        if (!island) continue;
        starts[island.key()] = std::uint32_t(contacts.size());
        contacts.insert(contacts.end(), island.mapped().begin(), island.mapped().end());
    }
    for (std::size_t slot = 0; slot < particles.size && !starts.empty(); ++slot) {
        IslandState& state = particles.island[slot];
        const auto start = starts.find(state.sleeping_island);
        if (start == starts.end()) continue;
        state = {.sub_step_rate = state.sub_step_rate};
        particles.contacts[slot].first += start->second;
        std::uint8_t& flags = particles.status[slot];
        if (flags != status::gone) flags = status::woken(flags) | status::in_island;
    }
    return !starts.empty();
}

std::vector<Load> ContactCache::resting_loads(const Stage& stage, const ParticlesView& particles,
                                              std::size_t slot) const {
    const double scale = stage.duration / particles.mass[slot];
    std::vector<Load> loads;
    for (const CachedContact& cached : of(particles, slot)) {
        if (cached.pair || !stage.surfaces[cached.other].measures_load) continue;
        const auto [position, radius] = cached_sphere(particles, slot, cached);
        Ball ball = particles.ball_at(slot);
        ball.radius = radius;
        const Margins margins(stage, ball, position);
        // The cache knows a collider's contact by its normal, and a map needs its triangle.
        const Vec3d normal = normalized(cast<double>(cached.normal));
        Tag tag{cached.other};
        double likeness = -infinity;
        for (const TaggedNearest& near : find_manifold(stage, position, 0, margins.radius + margins.breaking_gap(stage),
                                                       margins.slack, ball.mask)) {
            if (near.tag.collider == cached.other && dot(near.normal, normal) > likeness)
                tag = near.tag, likeness = dot(near.normal, normal);
        }
        const double push = cached.normal_force * scale;
        const Load load = lasting_load(tag, position - normal * ball.radius, ball.mass, ball.radius, push,
                                       normal * push + cast<double>(cached.tangent_force) * scale,
                                       cast<double>(cached.rolling_force) * scale, 0);
        loads.push_back(for_tally(stage, load, normal, 0));
    }
    return loads;
}

void ContactCache::forget_gone(const ParticlesView& particles) {
    wake_islands(particles);
    if (contacts.empty()) return;
    std::vector<ParticleId> gone;
    for (std::size_t slot = 0; slot < particles.size; ++slot) {
        if (particles.status[slot] == status::gone) gone.push_back(particles.id[slot]);
    }
    std::ranges::sort(gone);
    for (CachedContact& cached : contacts) {
        if (cached.pair && std::ranges::binary_search(gone, cached.other)) cached = {.other = no_index, .pair = true};
    }
}

void ContactCache::save(const ParticlesView& particles, std::size_t slot, std::vector<SavedContact>& saved) const {
    const ParticleId id = particles.id[slot];
    if (const IslandState& state = particles.island[slot]; state != IslandState{})
        saved.push_back({id, state.sleeping_island, is_island, {state.sub_step_rate, state.still_time}});
    for (const ColliderId collider : particles.supports[slot].colliders) {
        if (collider != no_index) saved.push_back({id, collider, is_support, {}});
    }
    for (const auto& [other, pair, lasting, initial, sphere, other_sphere, n, force, t, r] : of(particles, slot)) {
        const std::uint32_t flags = (pair ? is_pair : 0) | (lasting ? is_lasting : 0) | (initial ? is_initial : 0) |
                                    std::uint32_t{sphere} << sphere_shift |
                                    std::uint32_t{other_sphere} << other_sphere_shift;
        if (other != no_index)
            saved.push_back({id, other, flags, {n.x, n.y, n.z, force, t.x, t.y, t.z, r.x, r.y, r.z}});
    }
}

void ContactCache::load(const ParticlesView& particles, std::size_t slot, const SavedContact& saved,
                        std::size_t colliders) {
    const auto has = [&](std::uint32_t flag) { return (saved.flags & flag) != 0; };
    const auto require = [](bool holds) {
        if (!holds) throw Error("the snapshot's lasting contacts are damaged");
    };
    const auto& m = saved.memory;
    ContactRange& range = particles.contacts[slot];
    require(std::ranges::all_of(m, [](float value) { return std::isfinite(value); }));
    if (has(is_island)) {
        require(range.count == 0);
        particles.island[slot] = {saved.other, m[0], m[1]};
        if (saved.other != no_index) sleeping[saved.other];
        return;
    }
    require((has(is_pair) && !has(is_support)) || saved.other < colliders);
    if (has(is_support)) return void(particles.supports[slot].add(saved.other));

    const auto append = [&](auto& list) {
        if (range.count == 0) range.first = std::uint32_t(list.size());
        require(range.first + range.count++ == list.size());
        list.push_back({saved.other,
                        has(is_pair),
                        has(is_lasting),
                        has(is_initial),
                        saved.flags >> sphere_shift & sphere_mask,
                        saved.flags >> other_sphere_shift & sphere_mask,
                        {m[0], m[1], m[2]},
                        m[3],
                        {m[4], m[5], m[6]},
                        {m[7], m[8], m[9]}});
    };
    in_sleeping_island(particles, slot) ? append(sleeping[particles.island[slot].sleeping_island]) : append(contacts);
}

}  // namespace carom::engine
