#pragma once

#include <map>
#include <span>
#include <vector>

#include "carom/sim/limits.hpp"
#include "carom/sim/snapshot.hpp"
#include "parallel/src/memory.hpp"
#include "sim/src/colliders/stage.hpp"
#include "sim/src/contact/load.hpp"

namespace carom::engine {

inline constexpr unsigned sphere_bits = 10;
static_assert(limits::clump_spheres <= 1U << sphere_bits);

/// What the solver remembers of a contact, to warm start the next stage. One of its two particles owns it.
struct CachedContact {
    std::uint32_t other = 0;  ///< A particle or a collider.
    bool pair : 1 = false;
    bool lasting : 1 = false;  ///< Its `rest` event has been logged.
    bool initial : 1 = false;  ///< It has overlapped since one of its particles was placed.
    std::uint32_t sphere : sphere_bits = 0, other_sphere : sphere_bits = 0;  ///< Of clumps.
    Vec3f normal{};                                                          ///< Toward the owner.
    float normal_force = 0;  ///< The forces are on the owner, in newtons.
    Vec3f tangent_force{}, rolling_force{};
};

/// The sphere with which the particle in `slot` has a contact that it owns. It may have been given another shape since.
[[nodiscard]] inline ClumpSphere cached_sphere(const ParticlesView& particles, std::size_t slot,
                                               const CachedContact& cached) {
    return particles.sphere_at(slot, cached.sphere < particles.sphere_count(slot) ? cached.sphere : 0);
}

/// The warm-start cache. Each particle's contacts lie together, at its `ContactRange`.
struct ContactCache {
    PagedVector<CachedContact> contacts;  ///< Of the particles that are awake. Each stage replaces them.
    PagedVector<CachedContact> previous;  ///< Those before the last `reset`, for a stage that is given up.
    std::map<ParticleId, std::vector<CachedContact>> sleeping;  ///< Of each sleeping island.

    [[nodiscard]] std::span<const CachedContact> of(const ParticlesView& particles, std::size_t slot) const;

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
    /// Drops the contacts of the particles that are awake.
    void clear(const ParticlesView& particles);
    /// Stops the particles of an island, and sets their contacts aside.
    void put_to_sleep(const ParticlesView& particles, std::span<const std::uint32_t> slots);
    /// Wakes each sleeping island of which any particle is no longer asleep. Returns whether there was one.
    bool wake_islands(const ParticlesView& particles);
    /// The loads on gauged colliders, through a stage, of a particle in a sleeping island.
    [[nodiscard]] std::vector<Load> resting_loads(const Stage& stage, const ParticlesView& particles,
                                                  std::size_t slot) const;
    /// Drops the contacts with particles that are gone, without an event.
    void forget_gone(const ParticlesView& particles);

    /// Appends a particle's contacts, supports and `IslandState`, as a snapshot holds them.
    void save(const ParticlesView& particles, std::size_t slot, std::vector<SavedContact>& saved) const;
    /// The reverse. A particle's contacts must come together. Throws `Error` for one that makes no sense.
    void load(const ParticlesView& particles, std::size_t slot, const SavedContact& saved, std::size_t colliders);
};

}  // namespace carom::engine
