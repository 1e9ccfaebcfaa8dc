#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "carom/run/moment.hpp"

namespace carom {

/// The calculation of whether, and when, a particle's path meets something, set out for a person to follow.
struct Working {
    struct Line {
        std::string name, value;
    };
    struct Section {
        std::string title;
        std::vector<Line> lines{};
    };

    Party other{};  ///< What the path was tried against. `anything` if there was nothing.
    std::vector<Section> sections{};
    std::optional<double> touch{};  ///< When the path, if it went on straight, would touch.
    std::string verdict{};
};

/// Without the parts that are only rounding errors beside the greatest, which would be all exponent in print.
[[nodiscard]] Vec3d without_dust(Vec3d vector);

/// Works out paths with the solver's own primitives and kernels, and keeps those primitives from call to call.
class Examiner {
public:
    /// Numbers are given to this many digits.
    explicit Examiner(int digits) : digits_(digits) {}

    /// Tries the leg that a particle is on against a collider or another particle. With `other` left as anything, it
    /// takes what ends the leg or bears the particle, else the first collider ahead, else the nearest.
    /// Throws `Error` if the particle is not there at that moment.
    [[nodiscard]] Working work_out(const Moment& moment, ParticleId particle, Party other = {});

private:
    struct Assembled;
    struct Trial;

    [[nodiscard]] Trial try_collider(const Moment& moment, const Leg& leg, double radius, ColliderId id);
    [[nodiscard]] Party likeliest_other(const Moment& moment, const Particle& particle, const Leg& leg);

    int digits_;
    std::map<ColliderId, std::shared_ptr<const Assembled>> assembled_;
};

}  // namespace carom
