#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "carom/run/instant.hpp"
#include "carom/sim/world.hpp"

namespace carom::app {

/// What an instant should hold beside its particles and colliders.
struct InstantExtras {
    double trails = 0;  ///< Seconds of path behind the particles, or behind an even sample of many.
    bool contacts = false;
    std::optional<ParticleId> watched{};  ///< It has a trail in any case, and the instant has its `paths`.
    bool maps = false;

    bool operator==(const InstantExtras&) const = default;
};

/// The recent paths of some of the particles, through the ends of steps and every contact between.
class Trails {
public:
    /// The steps that the longest trail covers.
    [[nodiscard]] static std::uint64_t steps_for(const InstantExtras& extras, double dt);

    /// Call it after each step.
    void extend(const World& world, const InstantExtras& extras);
    /// Each is cut off at the instant, and ends at its particle.
    [[nodiscard]] std::vector<Trail> at(const Instant& instant) const;

private:
    struct Path {
        double radius = 0;
        bool is_clump = false;  ///< Then a contact does not tell where its centre was.
        std::deque<Waypoint> points{};
    };

    void choose(const World& world, const InstantExtras& extras);

    std::map<ParticleId, Path> paths_;
    std::uint64_t considered_ = 0;  ///< Lower ids have had their chance of a trail.
};

}  // namespace carom::app
