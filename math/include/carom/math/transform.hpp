#pragma once

#include <array>

#include "carom/math/matrix.hpp"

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

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> apply(const Transform<Real>& t, const Vec3<Real>& point) {
    return rotate(t.rotation, point * t.scale) + t.position;
}

/// `b`, then `a`.
template <typename Real>
[[nodiscard]] constexpr Transform<Real> operator*(const Transform<Real>& a, const Transform<Real>& b) {
    return {apply(a, b.position), a.rotation * b.rotation, a.scale * b.scale};
}

template <typename Real>
[[nodiscard]] constexpr Transform<Real> inverse(const Transform<Real>& t) {
    const Quaternion<Real> back = conjugate(t.rotation);
    return {rotate(back, -t.position) / t.scale, back, Real(1) / t.scale};
}

/// The 4x4 matrix, column by column, as OpenGL takes it.
template <typename Real>
[[nodiscard]] constexpr std::array<Real, 16> to_opengl(const Transform<Real>& t) {
    const auto [x, y, z] = (to_matrix(t.rotation) * t.scale).columns;
    return {x.x, x.y, x.z, 0, y.x, y.y, y.z, 0, z.x, z.y, z.z, 0, t.position.x, t.position.y, t.position.z, 1};
}

/// The matrix must hold only a positive, uniform scale, a rotation and a move.
template <std::floating_point Real>
[[nodiscard]] inline Transform<Real> from_opengl(const std::array<Real, 16>& m) {
    const Mat3<Real> linear{{{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}}}};
    const Real scale = length(linear.columns[0]);
    return {{m[12], m[13], m[14]}, to_quaternion(linear * (1 / scale)), scale};
}

}  // namespace carom
