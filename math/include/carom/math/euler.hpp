#pragma once

#include "carom/math/matrix.hpp"

namespace carom {

/// The rotation Ry(yaw) Rx(pitch) Rz(roll), in degrees, so that right angles are exact.
template <std::floating_point Real>
struct EulerDegrees {
    Real yaw{}, pitch{}, roll{};

    bool operator==(const EulerDegrees&) const = default;
};

template <typename Real>
[[nodiscard]] inline Quaternion<Real> to_quaternion(const EulerDegrees<Real>& angles) {
    return from_axis_degrees<Real>({0, 1, 0}, angles.yaw) * from_axis_degrees<Real>({1, 0, 0}, angles.pitch) *
           from_axis_degrees<Real>({0, 0, 1}, angles.roll);
}

template <typename Real>
[[nodiscard]] inline Mat3<Real> to_matrix(const EulerDegrees<Real>& angles) {
    return to_matrix(to_quaternion(angles));
}

/// Pitch lies within 90 degrees of level. In gimbal lock, straight up or down, roll is 0.
template <typename Real>
[[nodiscard]] inline EulerDegrees<Real> to_euler(const Mat3<Real>& m) {
    const Real level = sqrt(square(m(1, 0)) + square(m(1, 1)));
    const double pitch = portable::atan2(-m(1, 2), level);
    const double roll = level > 8 * std::numeric_limits<Real>::epsilon() ? portable::atan2(m(1, 0), m(1, 1)) : 0;

    // Near the poles roll is mostly noise. Reading yaw with that roll undone cancels the noise.
    const auto [sine, cosine] = portable::sin_cos(roll);
    const Vec3<Real> right = m.columns[0] * Real(cosine) - m.columns[1] * Real(sine);
    const double yaw = portable::atan2(-right.z, right.x);
    return {Real(to_degrees(yaw)), Real(to_degrees(pitch)), Real(to_degrees(roll))};
}

template <typename Real>
[[nodiscard]] inline EulerDegrees<Real> to_euler(const Quaternion<Real>& q) {
    return to_euler(to_matrix(q));
}

}  // namespace carom
