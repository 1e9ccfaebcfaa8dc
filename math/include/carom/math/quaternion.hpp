#pragma once

#include <array>

#include "carom/math/trig.hpp"
#include "carom/math/vec3.hpp"

namespace carom {

/// A rotation when of unit length. It starts as the identity.
template <typename Real>
struct Quaternion {
    Real x{0}, y{0}, z{0}, w{1};

    [[nodiscard]] constexpr Vec3<Real> vector() const { return {x, y, z}; }

    /// The rotation `b`, then `a`.
    friend constexpr Quaternion operator*(const Quaternion& a, const Quaternion& b) {
        const Vec3<Real> v = b.vector() * a.w + a.vector() * b.w + cross(a.vector(), b.vector());
        return {v.x, v.y, v.z, a.w * b.w - dot(a.vector(), b.vector())};
    }
    friend constexpr Quaternion operator*(const Quaternion& q, Real s) { return {q.x * s, q.y * s, q.z * s, q.w * s}; }
    friend constexpr Quaternion operator+(const Quaternion& a, const Quaternion& b) {
        return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
    }
    friend constexpr Quaternion operator-(const Quaternion& q) { return {-q.x, -q.y, -q.z, -q.w}; }

    bool operator==(const Quaternion&) const = default;
};

using Quatd = Quaternion<double>;

template <typename Real>
[[nodiscard]] constexpr Real dot(const Quaternion<Real>& a, const Quaternion<Real>& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

/// The opposite rotation.
template <typename Real>
[[nodiscard]] constexpr Quaternion<Real> conjugate(const Quaternion<Real>& q) {
    return {-q.x, -q.y, -q.z, q.w};
}

/// `q` must not be zero.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Quaternion<Real> normalized(const Quaternion<Real>& q) {
    const Real norm = sqrt(dot(q, q));
    return {q.x / norm, q.y / norm, q.z / norm, q.w / norm};
}

/// Where the rotation takes the x, y and z axes. Dividing by the squared length costs little, and makes quarter turns
/// exact although the root of 1/2 is not, so that a turned floor is still level.
template <typename Real>
[[nodiscard]] constexpr std::array<Vec3<Real>, 3> axes(const Quaternion<Real>& q) {
    const Real xx = q.x * q.x, yy = q.y * q.y, zz = q.z * q.z, ww = q.w * q.w;
    const Real once = Real(1) / ((xx + yy) + (zz + ww)), twice = once + once;
    return {{{((ww + xx) - (yy + zz)) * once, (q.x * q.y + q.z * q.w) * twice, (q.x * q.z - q.y * q.w) * twice},
             {(q.x * q.y - q.z * q.w) * twice, ((ww + yy) - (xx + zz)) * once, (q.y * q.z + q.x * q.w) * twice},
             {(q.x * q.z + q.y * q.w) * twice, (q.y * q.z - q.x * q.w) * twice, ((ww + zz) - (xx + yy)) * once}}};
}

/// For many vectors, use `to_matrix` once.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> rotate(const Quaternion<Real>& q, const Vec3<Real>& v) {
    const auto [x, y, z] = axes(q);
    return x * v.x + y * v.y + z * v.z;
}

/// `axis` has any length but zero.
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> from_half_angle(const Vec3<Real>& axis, portable::SinCos half) {
    const Vec3<Real> v = normalized(axis) * Real(half.sin);
    return {v.x, v.y, v.z, Real(half.cos)};
}

/// Counter-clockwise, seen from the tip of `axis`, which has any length but zero.
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> from_axis_angle(const Vec3<Real>& axis, double radians) {
    return from_half_angle(axis, portable::sin_cos(radians / 2));
}

/// Multiples of 90 degrees about a coordinate axis rotate exactly.
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> from_axis_degrees(const Vec3<Real>& axis, double degrees) {
    return from_half_angle(axis, portable::sin_cos_degrees(degrees / 2));
}

/// From the axis times the angle in radians.
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> from_rotation_vector(const Vec3<Real>& turn) {
    const Real radians = length(turn);
    return radians == 0 ? Quaternion<Real>{} : from_axis_angle(turn, radians);
}

/// The axis times the angle in radians, by the shorter way round.
template <std::floating_point Real>
[[nodiscard]] inline Vec3<Real> rotation_vector(const Quaternion<Real>& q) {
    const Real sine = length(q.vector());
    if (sine == 0) return {};
    return q.vector() * (Real(2 * portable::atan2(sine, abs(q.w))) / (q.w < 0 ? -sine : sine));
}

/// Turns from `a` to `b` at a steady rate, by the shorter way round.
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> slerp(const Quaternion<Real>& a, const Quaternion<Real>& b,
                                            std::type_identity_t<Real> fraction) {
    return a * from_rotation_vector(rotation_vector(conjugate(a) * b) * fraction);
}

/// Follows the path of `slerp` with no trigonometry, at a rate that is steady only for small angles.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Quaternion<Real> nlerp(const Quaternion<Real>& a, const Quaternion<Real>& b,
                                                              std::type_identity_t<Real> fraction) {
    return normalized(a * (Real(1) - fraction) + b * select(dot(a, b) < Real(0), -fraction, fraction));
}

}  // namespace carom
