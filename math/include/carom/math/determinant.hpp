#pragma once

#include <array>
#include <numeric>
#include <optional>
#include <utility>

#include "carom/math/matrix.hpp"

namespace carom {

/// Row by row.
template <typename Real, std::size_t Order>
using SquareMatrix = std::array<std::array<Real, Order>, Order>;

/// By Gaussian elimination with partial pivoting.
template <std::floating_point Real, std::size_t Order>
[[nodiscard]] inline Real determinant(SquareMatrix<Real, Order> rows) {
    Real product = 1;
    for (std::size_t column = 0; column < Order; ++column) {
        for (std::size_t row = column + 1; row < Order; ++row) {
            if (abs(rows[row][column]) <= abs(rows[column][column])) continue;
            std::swap(rows[row], rows[column]);
            product = -product;
        }
        const Real pivot = rows[column][column];
        if (pivot == 0) return 0;
        product *= pivot;

        for (std::size_t row = column + 1; row < Order; ++row) {
            const Real factor = rows[row][column] / pivot;
            for (std::size_t rest = column + 1; rest < Order; ++rest) rows[row][rest] -= factor * rows[column][rest];
        }
    }
    return product;
}

/// The x with `rows` x = `rhs`, by Cramer's rule. None if there is no unique solution.
template <std::floating_point Real, std::size_t Order>
[[nodiscard]] inline std::optional<std::array<Real, Order>> solve(const SquareMatrix<Real, Order>& rows,
                                                                  const std::array<Real, Order>& rhs) {
    Real bound = 1;
    for (const auto& row : rows) bound *= sqrt(std::inner_product(row.begin(), row.end(), row.begin(), Real(0)));
    const Real whole = determinant(rows);
    if (is_singular(whole, bound)) return std::nullopt;

    std::array<Real, Order> solution{};
    for (std::size_t column = 0; column < Order; ++column) {
        auto replaced = rows;
        for (std::size_t row = 0; row < Order; ++row) replaced[row][column] = rhs[row];
        solution[column] = determinant(replaced) / whole;
    }
    return solution;
}

/// Cramer's rule in three unknowns: the point where the planes row0.p = rhs.x, row1.p = rhs.y and row2.p = rhs.z meet.
template <std::floating_point Real>
[[nodiscard]] CAROM_HOST_DEVICE inline std::optional<Vec3<Real>> solve(const Vec3<Real>& row0, const Vec3<Real>& row1,
                                                                       const Vec3<Real>& row2, const Vec3<Real>& rhs) {
    const Real whole = triple(row0, row1, row2);
    if (is_singular(whole, length(row0) * length(row1) * length(row2))) return std::nullopt;
    return (cross(row1, row2) * rhs.x + cross(row2, row0) * rhs.y + cross(row0, row1) * rhs.z) / whole;
}

}  // namespace carom
