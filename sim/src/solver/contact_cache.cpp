#include "sim/src/solver/contact_cache.hpp"

#include <algorithm>

#include "carom/sim/error.hpp"

namespace carom::engine {
namespace {

// The flags of a saved contact.
constexpr std::uint32_t is_pair = 1, is_lasting = 2, is_support = 4, mass_scale_flag = 8;

}  // namespace

void ContactCache::reset(std::size_t count) {
    if (count > contacts.capacity()) {
        contacts = PagedVector<CachedContact>();
        contacts.reserve(count + count / 4);
    }
    contacts.resize(count);
}

void ContactCache::clear(const ParticlesView& particles) {
    if (contacts.empty()) return;
    contacts.clear();
    std::fill_n(particles.contacts, particles.size, ContactRange{});
}

void ContactCache::forget_gone(const ParticlesView& particles) {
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
    for (const ColliderId collider : particles.supports[slot].colliders) {
        if (collider != no_index) saved.push_back({id, collider, is_support, {}});
    }
    for (const auto& [other, pair, lasting, is_mass_scale, normal, force, tangent_impulse, rolling_impulse] :
         of(particles.contacts[slot])) {
        if (other == no_index) continue;
        saved.push_back({id,
                         other,
                         (pair ? is_pair : 0) | (lasting ? is_lasting : 0) | (is_mass_scale ? mass_scale_flag : 0),
                         {normal.x, normal.y, normal.z, force, tangent_impulse.x, tangent_impulse.y, tangent_impulse.z,
                          rolling_impulse.x, rolling_impulse.y, rolling_impulse.z}});
    }
}

void ContactCache::load(const ParticlesView& particles, std::size_t slot, const SavedContact& saved,
                        std::size_t colliders) {
    const bool pair = (saved.flags & is_pair) != 0, support = (saved.flags & is_support) != 0;
    const bool is_mass_scale = (saved.flags & mass_scale_flag) != 0, to_collider = support || (!pair && !is_mass_scale);
    ContactRange& range = particles.contacts[slot];
    if (range.count == 0) range.first = std::uint32_t(contacts.size());
    const bool finite = std::ranges::all_of(saved.memory, [](float value) { return std::isfinite(value); });
    if (!finite || (to_collider && saved.other >= colliders) || range.first + range.count != contacts.size()) {
        throw Error("the snapshot's lasting contacts are damaged");
    }
    if (support) {
        particles.supports[slot].add(saved.other);
        return;
    }
    const auto& m = saved.memory;
    contacts.push_back({saved.other,
                        pair,
                        (saved.flags & is_lasting) != 0,
                        is_mass_scale,
                        {m[0], m[1], m[2]},
                        m[3],
                        {m[4], m[5], m[6]},
                        {m[7], m[8], m[9]}});
    ++range.count;
}

}  // namespace carom::engine
