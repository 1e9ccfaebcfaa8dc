#pragma once

#include <vector>

#include "carom/sim/snapshot.hpp"
#include "parallel/src/buffer.hpp"
#include "sim/src/particles/particles.hpp"

namespace carom::engine {

/// What the solver remembers of a contact for the next step. One of its two particles holds it.
struct BondState {
    std::uint32_t other = 0;  ///< A particle or a collider.
    bool pair = false;
    bool lasting = false;  ///< Its `rest` event has been logged.
    bool brace = false;    ///< No contact: `load` is the holder's inertia over its mass.
    Vec3f normal;          ///< Toward the holder.
    float load = 0;        ///< Forces on the holder, in newtons.
    Vec3f grip, roll;
};

/// Every particle's bonds, each particle's in a run.
struct Bonds {
    PagedVector<BondState> states;

    [[nodiscard]] std::span<BondState> of(BondRange run) { return std::span(states).subspan(run.first, run.count); }
    [[nodiscard]] std::span<const BondState> of(BondRange run) const {
        return std::span(states).subspan(run.first, run.count);
    }
    [[nodiscard]] std::span<const BondState> of(const ParticlesView& particles, std::size_t slot) const {
        return of(particles.bonds[slot]);
    }

    /// A usual run, whatever its length, which no processor could predict.
    [[gnu::always_inline]] void prefetch_run(std::size_t first) const {
        constexpr std::size_t usual = 4;
        if (first + usual <= states.size()) prefetch(&states[first], usual);
    }

    /// Makes room for a new set, which no particle may refer to yet.
    void reset(std::size_t count);
    void clear(const ParticlesView& particles);
    /// Ends the bonds to the particles that are gone, without an event.
    void forget_gone(const ParticlesView& particles);

    /// Appends a particle's bonds and supports, as a snapshot holds them.
    void save(const ParticlesView& particles, std::size_t slot, std::vector<Bond>& saved) const;
    /// The reverse. A particle's bonds must come together. Throws `Error` for one that makes no sense.
    void load(const ParticlesView& particles, std::size_t slot, const Bond& saved, std::size_t colliders);
};

}  // namespace carom::engine
