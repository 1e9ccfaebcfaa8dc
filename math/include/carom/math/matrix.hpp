#pragma once

#include <array>
#include <optional>

#include "carom/math/quaternion.hpp"

namespace carom {

/// It starts as the identity.
template <typename Real>
struct Mat3 {
    std::array<Vec3<Real>, 3> columns{
        {{Real(1), Real(0), Real(0)}, {Real(0), Real(1), Real(0)}, {Real(0), Real(0), Real(1)}}};

    [[nodiscard]] constexpr Real& operator()(int row, int column) { return columns[std::size_t(column)][row]; }
    [[nodiscard]] constexpr Real operator()(int row, int column) const { return columns[std::size_t(column)][row]; }

    friend constexpr Vec3<Real> operator*(const Mat3& m, const Vec3<Real>& v) {
        return m.columns[0] * v.x + m.columns[1] * v.y + m.columns[2] * v.z;
    }
    friend constexpr Mat3 operator*(const Mat3& a, const Mat3& b) {
        return {{a * b.columns[0], a * b.columns[1], a * b.columns[2]}};
    }
    friend constexpr Mat3 operator*(const Mat3& m, Real s) {
        return {{m.columns[0] * s, m.columns[1] * s, m.columns[2] * s}};
    }
    friend constexpr Mat3 operator+(const Mat3& a, const Mat3& b) {
        return {{a.columns[0] + b.columns[0], a.columns[1] + b.columns[1], a.columns[2] + b.columns[2]}};
    }
    friend constexpr Mat3 operator-(const Mat3& a, const Mat3& b) { return a + b * Real(-1); }

    bool operator==(const Mat3&) const = default;
};

using Mat3d = Mat3<double>;

template <typename Real>
[[nodiscard]] constexpr Mat3<Real> transpose(const Mat3<Real>& m) {
    const auto& [a, b, c] = m.columns;
    return {{{{a.x, b.x, c.x}, {a.y, b.y, c.y}, {a.z, b.z, c.z}}}};
}

template <typename Real>
[[nodiscard]] constexpr Real determinant(const Mat3<Real>& m) {
    return triple(m.columns[0], m.columns[1], m.columns[2]);
}

/// The inverse times the determinant. It exists for every matrix.
template <typename Real>
[[nodiscard]] constexpr Mat3<Real> adjugate(const Mat3<Real>& m) {
    const auto& [a, b, c] = m.columns;
    return transpose(Mat3<Real>{{cross(b, c), cross(c, a), cross(a, b)}});
}

/// The vector that `m` turns into `v`. The matrix must not be singular.
template <typename Real>
[[nodiscard]] constexpr Vec3<Real> solve(const Mat3<Real>& m, const Vec3<Real>& v) {
    return adjugate(m) * v * (Real(1) / determinant(m));
}

/// The matrix that turns `v` into `a * dot(b, v)`.
template <typename Real>
[[nodiscard]] constexpr Mat3<Real> outer(const Vec3<Real>& a, const Vec3<Real>& b) {
    return {{a * b.x, a * b.y, a * b.z}};
}

/// Whether a determinant may be nothing but rounding error. `bound` is Hadamard's: the product of the rows' lengths, or
/// of the columns'. Comparing with it makes the answer the same in any units.
template <std::floating_point Real>
[[nodiscard]] CAROM_HOST_DEVICE inline bool is_singular(Real determinant, Real bound) {
    return !(abs(determinant) > 16 * std::numeric_limits<Real>::epsilon() * bound);
}

/// None if the matrix is singular.
template <std::floating_point Real>
[[nodiscard]] inline std::optional<Mat3<Real>> inverse(const Mat3<Real>& m) {
    const Real volume = determinant(m);
    if (is_singular(volume, length(m.columns[0]) * length(m.columns[1]) * length(m.columns[2]))) return std::nullopt;
    return adjugate(m) * (1 / volume);
}

template <typename Real>
[[nodiscard]] constexpr Mat3<Real> to_matrix(const Quaternion<Real>& q) {
    return {axes(q)};
}

/// `m` must be a rotation. Each candidate below is the quaternion times one of its own parts; the one for the largest
/// part cannot be lost in rounding (Shepperd, 1978).
template <std::floating_point Real>
[[nodiscard]] inline Quaternion<Real> to_quaternion(const Mat3<Real>& m) {
    const Real xy = m(1, 0) + m(0, 1), xz = m(2, 0) + m(0, 2), yz = m(2, 1) + m(1, 2);
    const Real xw = m(2, 1) - m(1, 2), yw = m(0, 2) - m(2, 0), zw = m(1, 0) - m(0, 1);
    const Real trace = m(0, 0) + m(1, 1) + m(2, 2);
    const Real largest = max(max(m(0, 0), m(1, 1)), max(m(2, 2), trace));
    const Real own = 1 + 2 * largest - trace;

    if (largest == trace) return normalized(Quaternion<Real>{xw, yw, zw, own});
    if (largest == m(0, 0)) return normalized(Quaternion<Real>{own, xy, xz, xw});
    if (largest == m(1, 1)) return normalized(Quaternion<Real>{xy, own, yz, yw});
    return normalized(Quaternion<Real>{xz, yz, own, zw});
}

/// A symmetric matrix as `axes * diagonal(values) * transpose(axes)`.
template <typename Real>
struct Diagonalised {
    Vec3<Real> values;  ///< In increasing order.
    Mat3<Real> axes;    ///< A rotation. Its columns are the eigenvectors.
};

/// Jacobi's eigenvalue method: each rotation clears one entry off the diagonal, and a few rounds clear them all.
template <std::floating_point Real>
[[nodiscard]] inline Diagonalised<Real> diagonalise(Mat3<Real> symmetric) {
    Mat3<Real> frame;
    const auto turn = [&](int p, int q, portable::SinCos angle) {
        Mat3<Real> rotation;
        rotation(p, p) = rotation(q, q) = Real(angle.cos);
        rotation(q, p) = Real(angle.sin);
        rotation(p, q) = -Real(angle.sin);
        symmetric = transpose(rotation) * symmetric * rotation;
        frame = frame * rotation;
    };

    constexpr int rounds = 6;
    for (int visit = 0; visit < 3 * rounds; ++visit) {
        const int p = visit % 3, q = (visit + 1) % 3;
        const Real gap = symmetric(p, p) - symmetric(q, q);
        const Real coupling = 2 * symmetric(p, q);
        turn(p, q, portable::sin_cos(portable::atan2(gap < 0 ? -coupling : coupling, abs(gap)) / 2));
    }
    // A quarter turn swaps two values and keeps the frame right-handed.
    for (const int p : {0, 1, 0}) {
        if (symmetric(p, p) > symmetric(p + 1, p + 1)) turn(p, p + 1, {.sin = 1, .cos = 0});
    }
    return {{symmetric(0, 0), symmetric(1, 1), symmetric(2, 2)}, frame};
}

}  // namespace carom
