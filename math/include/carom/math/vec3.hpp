#pragma once

#include <type_traits>

#include "carom/math/scalar.hpp"

namespace carom {

template <typename Real>
struct Vec3 {
    Real x{}, y{}, z{};

    [[nodiscard]] constexpr Real& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
    [[nodiscard]] constexpr const Real& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

    friend constexpr Vec3 operator+(const Vec3& a, const Vec3& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend constexpr Vec3 operator-(const Vec3& a, const Vec3& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
    friend constexpr Vec3 operator-(const Vec3& a) { return {-a.x, -a.y, -a.z}; }
    friend constexpr Vec3 operator*(const Vec3& a, Real s) { return {a.x * s, a.y * s, a.z * s}; }
    friend constexpr Vec3 operator*(Real s, const Vec3& a) { return a * s; }
    friend constexpr Vec3 operator/(const Vec3& a, Real s) { return {a.x / s, a.y / s, a.z / s}; }
    friend constexpr bool operator==(const Vec3& a, const Vec3& b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

    constexpr Vec3& operator+=(const Vec3& other) { return *this = *this + other; }
    constexpr Vec3& operator-=(const Vec3& other) { return *this = *this - other; }
    constexpr Vec3& operator*=(Real s) { return *this = *this * s; }
};

using Vec3d = Vec3<double>;
using Vec3f = Vec3<float>;

template <typename To, typename From>
[[nodiscard]] constexpr Vec3<To> cast(const Vec3<From>& a) {
    return {To(a.x), To(a.y), To(a.z)};
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> splat(Real value) {
    return {value, value, value};
}

template <typename Real>
[[nodiscard]] constexpr Real dot(const Vec3<Real>& a, const Vec3<Real>& b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> cross(const Vec3<Real>& a, const Vec3<Real>& b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/// The signed volume of the parallelepiped on three vectors.
template <typename Real>
[[nodiscard]] constexpr Real triple(const Vec3<Real>& a, const Vec3<Real>& b, const Vec3<Real>& c) {
    return dot(a, cross(b, c));
}

template <typename Real>
[[nodiscard]] constexpr Real length_squared(const Vec3<Real>& a) {
    return dot(a, a);
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real length(const Vec3<Real>& a) {
    return sqrt(dot(a, a));
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real sum_norm(const Vec3<Real>& a) {
    return abs(a.x) + abs(a.y) + abs(a.z);
}

template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real max_norm(const Vec3<Real>& a) {
    return max(max(abs(a.x), abs(a.y)), abs(a.z));
}

/// `a` must not be zero.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> normalized(const Vec3<Real>& a) {
    return a / length(a);
}

/// The vector rejection: `a` without its component along the unit vector `axis`.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> reject(const Vec3<Real>& a, const Vec3<Real>& axis) {
    return a - axis * dot(a, axis);
}

/// Some unit vector at right angles to `a`, which must not be zero.
template <std::floating_point Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> perpendicular(const Vec3<Real>& a) {
    return normalized(abs(a.x) > abs(a.z) ? Vec3<Real>{-a.y, a.x, 0} : Vec3<Real>{0, -a.z, a.y});
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> lerp(const Vec3<Real>& a, const Vec3<Real>& b, std::type_identity_t<Real> fraction) {
    return a + (b - a) * fraction;
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> min(const Vec3<Real>& a, const Vec3<Real>& b) {
    return {min(a.x, b.x), min(a.y, b.y), min(a.z, b.z)};
}

template <typename Real>
[[nodiscard]] constexpr Vec3<Real> max(const Vec3<Real>& a, const Vec3<Real>& b) {
    return {max(a.x, b.x), max(a.y, b.y), max(a.z, b.z)};
}

template <typename Condition, typename Real>
[[nodiscard]] constexpr Vec3<Real> select(const Condition& condition, const Vec3<Real>& yes, const Vec3<Real>& no) {
    return {select(condition, yes.x, no.x), select(condition, yes.y, no.y), select(condition, yes.z, no.z)};
}

template <std::floating_point Real>
[[nodiscard]] CAROM_HOST_DEVICE inline bool is_finite(const Vec3<Real>& a) {
    return std::isfinite(a.x) && std::isfinite(a.y) && std::isfinite(a.z);
}

/// Shortened, if it is longer than `most`.
template <typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Vec3<Real> clamp_length(const Vec3<Real>& vector, Real most) {
    const Real size = length(vector);
    return vector * select(size > most, most / size, Real(1));
}

}  // namespace carom
