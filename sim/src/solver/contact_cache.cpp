#include "sim/src/solver/contact_cache.hpp"

#include <algorithm>

#include "carom/sim/error.hpp"

namespace carom::engine {
namespace {

// The flags of a saved bond.
constexpr std::uint32_t is_pair = 1, is_lasting = 2, is_support = 4, is_brace = 8;

}  // namespace

void Bonds::reset(std::size_t count) {
    if (count > states.capacity()) {
        states = PagedVector<BondState>();
        states.reserve(count + count / 4);
    }
    states.resize(count);
}

void Bonds::clear(const ParticlesView& particles) {
    if (states.empty()) return;
    states.clear();
    std::fill_n(particles.bonds, particles.size, BondRange{});
}

void Bonds::forget_gone(const ParticlesView& particles) {
    if (states.empty()) return;
    std::vector<ParticleId> gone;
    for (std::size_t slot = 0; slot < particles.size; ++slot) {
        if (particles.status[slot] == status::gone) gone.push_back(particles.id[slot]);
    }
    std::ranges::sort(gone);
    for (BondState& bond : states) {
        if (bond.pair && std::ranges::binary_search(gone, bond.other))
            bond = {no_index, true, false, false, {}, 0, {}, {}};
    }
}

void Bonds::save(const ParticlesView& particles, std::size_t slot, std::vector<Bond>& saved) const {
    const ParticleId id = particles.id[slot];
    for (const ColliderId collider : particles.supports[slot].colliders) {
        if (collider != no_index) saved.push_back({id, collider, is_support, {}});
    }
    for (const auto& [other, pair, lasting, brace, normal, force, grip, roll] : of(particles, slot)) {
        if (other == no_index) continue;
        saved.push_back({id,
                         other,
                         (pair ? is_pair : 0) | (lasting ? is_lasting : 0) | (brace ? is_brace : 0),
                         {normal.x, normal.y, normal.z, force, grip.x, grip.y, grip.z, roll.x, roll.y, roll.z}});
    }
}

void Bonds::load(const ParticlesView& particles, std::size_t slot, const Bond& saved, std::size_t colliders) {
    const bool pair = (saved.flags & is_pair) != 0, support = (saved.flags & is_support) != 0;
    const bool brace = (saved.flags & is_brace) != 0, to_collider = support || (!pair && !brace);
    BondRange& range = particles.bonds[slot];
    if (range.count == 0) range.first = std::uint32_t(states.size());
    const bool finite = std::ranges::all_of(saved.memory, [](float value) { return std::isfinite(value); });
    if (!finite || (to_collider && saved.other >= colliders) || range.first + range.count != states.size()) {
        throw Error("the snapshot's lasting contacts are damaged");
    }
    if (support) {
        particles.supports[slot].add(saved.other);
        return;
    }
    const auto& m = saved.memory;
    states.push_back({saved.other,
                      pair,
                      (saved.flags & is_lasting) != 0,
                      brace,
                      {m[0], m[1], m[2]},
                      m[3],
                      {m[4], m[5], m[6]},
                      {m[7], m[8], m[9]}});
    ++range.count;
}

}  // namespace carom::engine
