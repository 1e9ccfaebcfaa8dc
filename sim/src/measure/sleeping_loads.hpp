#pragma once

#include <map>
#include <vector>

#include "sim/src/colliders/stage.hpp"
#include "sim/src/measure/tallies.hpp"

namespace carom::engine {

/// A sleeping particle is not stepped, but its weight still loads its supports. This works out each sleeper's loads
/// once, and adds their total for every step. It is only a cache: an empty one gives the same sums.
class SleepingLoads {
public:
    /// Adds the loads of the `steps` just taken, up to `last`. If they are several, no particle may have woken in them.
    void add_steps(const Stage& last, std::uint64_t steps, const ParticlesView& particles,
                   std::vector<SleepStart> sleep_starts, Tallies& tallies);
    [[nodiscard]] static std::size_t count(const ParticlesView& particles);
    [[nodiscard]] bool empty() const { return sleepers_.empty(); }

    // For a step in stages, each of which may wake some.

    /// Drops the sleepers that have been awake, and returns the slots of those that are asleep but not yet listed.
    [[nodiscard]] std::vector<std::uint32_t> drop_woken(const ParticlesView& particles,
                                                        std::span<const SleepStart> sleep_starts,
                                                        const Tallies& tallies);
    /// The loads, through a stage, of a sleeper that only colliders carry.
    [[nodiscard]] static std::vector<Load> of_lone(const Stage& stage, const ParticlesView& particles,
                                                   std::size_t slot);
    /// Lists a sleeper with its loads in one step.
    void add_sleeper(ParticleId id, std::vector<Load> loads, const Tallies& tallies);
    /// Adds the loads of all that are listed, for a fraction of a step.
    void add_fraction(double fraction, Tallies& tallies) const;

private:
    struct Sleeper {
        ParticleId id = 0;
        std::vector<Load> loads{};  ///< In one step.
    };

    template <typename Scale>
    void add_rates(const Scale& scale, Tallies& tallies) const;
    void change_rate(const Load& load, double sign, const Tallies& tallies);

    std::vector<Sleeper> sleepers_;
    std::map<ColliderId, ExactTally> loads_;    ///< Of all the sleepers, in one step.
    std::map<std::uint32_t, ExactSum> pushes_;  ///< The same, by triangle of the maps.
    std::vector<bool> marks_;                   ///< Scratch space, by particle id. All false between calls.
};

}  // namespace carom::engine
