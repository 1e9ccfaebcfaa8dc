#pragma once

#include <map>
#include <vector>

#include "sim/src/measure/tallies.hpp"

namespace carom::engine {

/// A sleeping particle is not stepped, but it still weighs. This works each one's loads out once, and charges their sum
/// for every step. It is only a cache: an empty one gives the same sums.
class SleepingLoads {
public:
    /// Charges the `steps` that have just been taken, of which `last` is the last. Within several, none may have woken.
    void add_steps(const Stage& last, std::uint64_t steps, const ParticlesView& particles,
                   std::vector<SleepStart> sleep_starts, Tallies& tallies);
    [[nodiscard]] static std::size_t count(const ParticlesView& particles);
    [[nodiscard]] bool empty() const { return sleepers_.empty(); }

private:
    struct Sleeper {
        ParticleId id = 0;
        std::vector<Load> loads{};  ///< In one step.
    };

    /// Drops those that have been awake, and returns the slots of the sleepers that it does not know.
    [[nodiscard]] std::vector<std::uint32_t> review(const ParticlesView& particles,
                                                    std::span<const SleepStart> sleep_starts, const Tallies& tallies);
    void change_rate(const Load& load, double sign, const Tallies& tallies);

    std::vector<Sleeper> sleepers_;
    std::map<std::uint32_t, ExactTally> loads_;  ///< In one step, by account.
    std::map<std::uint32_t, ExactSum> pushes_;   ///< The same, on the triangles of the maps.
    std::vector<bool> marks_;                    ///< By id. All false between calls.
};

}  // namespace carom::engine
