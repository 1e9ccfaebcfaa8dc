#pragma once

#include <span>

#include "collision/src/grid.hpp"
#include "sim/src/colliders/stage.hpp"

namespace carom::engine {

/// All that it takes to tell whether a chord meets another, in one cache line.
template <typename Real>
struct SweptSphereOf {
    Vec3<Real> position;  ///< At `time`.
    Vec3<Real> chord_velocity;
    Real time, radius;

    [[nodiscard]] constexpr Vec3<Real> at(Real when) const { return position + chord_velocity * (when - time); }

    /// Around all of the ball's way between two times.
    [[nodiscard]] BoundingSphere sphere(double from, double to) const {
        const double start = max(from, time), half = max(to - start, 0.0) / 2;
        return {at(start + half), radius + length(chord_velocity) * half, radius == 0};
    }
};

using SweptSphere = SweptSphereOf<double>;

/// When two chords bring their balls into touch, or infinity. It is worked out from the later chord's start, so it is
/// a pure function of the two, whoever asks and whenever.
template <typename Real>
[[nodiscard]] inline Real time_of_impact(const Stage& stage, const SweptSphereOf<Real>& a,
                                         const SweptSphereOf<Real>& b) {
    const Real start = max(a.time, b.time);
    Vec3<Real> offset = a.at(start) - b.at(start);
    if (stage.wraps()) offset = stage.nearest_image(offset);
    return start + entry_time(offset, a.chord_velocity - b.chord_velocity, a.radius + b.radius);
}

/// Whether two particles may touch before `end`. The bounding spheres of clumps may overlap, even while they part.
template <typename Real>
[[nodiscard]] inline auto may_touch(const Stage& stage, const SweptSphereOf<Real>& a, const SweptSphereOf<Real>& b,
                                    double end) {
    const auto touches = time_of_impact(stage, a, b) < Real(end);
    if (!stage.has_clumps) return touches;
    const Real start = max(a.time, b.time);
    return touches || length_squared(stage.nearest_image(a.at(start) - b.at(start))) <= square(a.radius + b.radius);
}

struct SlotPair {
    std::uint32_t a, b;
};

/// Writes the indices of the pairs that `may_touch` before `end`, and returns how many they are. With
/// `recent`, it adds those whose `b` began no earlier than their `a`, since an earlier chord of `b` may then be met.
/// Both arrays need room for a group more.
template <Simd>
unsigned cull_pairs(const Stage& stage, const SweptSphere* swept_spheres, std::span<const SlotPair> pairs, double end,
                    bool recent, std::uint32_t* passed);

}  // namespace carom::engine
