#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "carom/run/instant.hpp"

namespace carom {

/// The calculation of a particle's time of impact with one collider or particle, set out for a person to follow.
struct Derivation {
    struct Line {
        std::string name, value;
    };
    struct Section {
        std::string title;
        std::vector<Line> lines{};
    };

    Participant other{};  ///< What the path was tested against. Its kind is `anything` if there was nothing to test.
    std::vector<Section> sections{};
    std::optional<double> touch{};  ///< The time of impact, if the particle went on in a straight line.
    std::string verdict{};
};

/// Sets to 0 each component that is only a rounding error beside the largest one, so that it prints as 0.
[[nodiscard]] Vec3d without_rounding_noise(Vec3d vector);

/// Makes derivations with the solver's own collision tests. It caches each collider's geometry between calls.
class ContactExplainer {
public:
    /// Numbers are given to this many digits.
    explicit ContactExplainer(int digits) : digits_(digits) {}

    /// Tests the particle's present path segment against a collider or another particle. If `other` is left as
    /// anything, it chooses what ends the segment or supports the particle, or else the first collider ahead, or else
    /// the nearest one. Throws `Error` if the particle does not exist at that instant.
    /// A clump, or a collider that a joint moves, has no such test to show. It gets only its contact in this step.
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
