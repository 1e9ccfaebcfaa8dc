#pragma once

#include <span>
#include <vector>

#include "carom/sim/snapshot.hpp"
#include "parallel/src/memory.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// What the solver remembers of a contact, to warm start the next stage. One of its two particles owns it.
struct CachedContact {
    std::uint32_t other = 0;  ///< A particle or a collider.
    bool pair = false;
    bool lasting = false;        ///< Its `rest` event has been logged.
    bool is_mass_scale = false;  ///< If so it is no contact, and `normal_force` is the owner's inertia over its mass.
    Vec3f normal{};              ///< Toward the owner.
    float normal_force = 0;      ///< The forces are on the owner, in newtons.
    Vec3f tangent_force{}, rolling_force{};
};

/// The warm-start cache. Each particle's contacts lie together, at its `ContactRange`.
struct ContactCache {
    PagedVector<CachedContact> contacts;

    [[nodiscard]] std::span<CachedContact> of(ContactRange run) { return {contacts.data() + run.first, run.count}; }
    [[nodiscard]] std::span<const CachedContact> of(ContactRange run) const {
        return {contacts.data() + run.first, run.count};
    }

    /// Prefetches a range of the usual length. A loop over its real length would be mispredicted.
    [[gnu::always_inline]] void prefetch_range(std::size_t first) const {
        constexpr std::size_t usual = 4;
        if (first + usual <= contacts.size()) prefetch(&contacts[first], usual);
    }

    /// Makes room for a new set of contacts, which no particle may refer to yet.
    void reset(std::size_t count);
    void clear(const ParticlesView& particles);
    /// Drops the contacts with particles that are gone, without an event.
    void forget_gone(const ParticlesView& particles);

    /// Appends a particle's contacts and supports, as a snapshot holds them.
    void save(const ParticlesView& particles, std::size_t slot, std::vector<SavedContact>& saved) const;
    /// The reverse. A particle's contacts must come together. Throws `Error` for one that makes no sense.
    void load(const ParticlesView& particles, std::size_t slot, const SavedContact& saved, std::size_t colliders);
};

}  // namespace carom::engine
