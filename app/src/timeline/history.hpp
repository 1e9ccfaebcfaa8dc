#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "carom/io/recording.hpp"
#include "carom/sim/world.hpp"

namespace carom::app {

/// The sums over a world's particles at one step. The energies include those of the joints.
struct Sample {
    std::uint64_t step = 0;
    Totals totals{};
    std::size_t count = 0;
    double kinetic = 0;    ///< Spin included.
    double potential = 0;  ///< From the world's origin. A joint adds that of its spring and constant force.
    Vec3d momentum{};

    [[nodiscard]] std::uint64_t event_count() const {
        return std::accumulate(totals.events.begin(), totals.events.end(), std::uint64_t{0});
    }
    void add(std::span<const Particle> particles, const Vec3d& gravity, std::span<const Clump> clumps = {});
    /// `position` is that of the joint's collider in the world.
    void add(const Joint& joint, const JointState& state, const Vec3d& position, const Vec3d& gravity);
};

/// An even choice from the steps of a recording's frames or snapshots, with the first and the last. There are few
/// enough to read in a second or so, however many particles there are.
[[nodiscard]] std::vector<std::uint64_t> steps_to_sample(const Recording& recording,
                                                         std::span<const std::uint64_t> stored, std::size_t most);

/// Samples over a whole run, for the plots and the timeline. The longer the run, the farther apart they are.
class History {
public:
    /// Takes a sample if one is due.
    void watch(const World& world);
    /// Takes its samples from the stored frames.
    void read(const Recording& recording);
    void forget_after(std::uint64_t step);

    [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }

private:
    std::vector<Sample> samples_;
    std::uint64_t spacing_ = 1;
};

}  // namespace carom::app
