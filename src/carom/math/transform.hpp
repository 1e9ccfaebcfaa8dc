#pragma once

#include "carom/math/quaternion.hpp"

namespace carom {

/// Scales, then rotates, then moves.
template <typename Real>
struct Transform {
    Vec3<Real> position{};
    Quaternion<Real> rotation{};
    Real scale{1};

    bool operator==(const Transform&) const = default;
};

using Transformd = Transform<double>;

}  // namespace carom
