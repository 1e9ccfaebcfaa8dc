#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "carom/run/instant.hpp"

namespace carom {

/// The calculation of whether, and when, a particle's path meets something, set out for a person to follow.
struct Derivation {
    struct Line {
        std::string name, value;
    };
    struct Section {
        std::string title;
        std::vector<Line> lines{};
    };

    Participant other{};  ///< What the path was tried against. `anything` if there was nothing.
    std::vector<Section> sections{};
    std::optional<double> touch{};  ///< When the path, if it went on straight, would touch.
    std::string verdict{};
};

/// Without the parts that are only rounding errors beside the greatest, which would be all exponent in print.
[[nodiscard]] Vec3d without_rounding_noise(Vec3d vector);

/// Works out paths with the solver's own primitives and kernels, and keeps those primitives from call to call.
class ContactExplainer {
public:
    /// Numbers are given to this many digits.
    explicit ContactExplainer(int digits) : digits_(digits) {}

    /// Tries the segment that a particle is on against a collider or another particle. With `other` left as anything,
    /// it takes what ends the segment or bears the particle, else the first collider ahead, else the nearest. Throws
    /// `Error` if the particle is not there at that instant.
    [[nodiscard]] Derivation derive(const Instant& instant, ParticleId particle, Participant other = {});

private:
    struct Assembled;
    struct ColliderTest;

    [[nodiscard]] ColliderTest test_collider(const Instant& instant, const PathSegment& segment, double radius,
                                             ColliderId id);
    [[nodiscard]] Participant likeliest_other(const Instant& instant, const Particle& particle,
                                              const PathSegment& segment);

    int digits_;
    std::map<ColliderId, std::shared_ptr<const Assembled>> assembled_;
};

}  // namespace carom
