#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collision/src/bvh16.hpp"

// Most particles are far from every surface. A grid of lower bounds on that distance lets them skip the trees.
namespace carom {

struct DistanceFieldView {
    /// Distances are known up to this many cells.
    static constexpr double band = 4;
    static constexpr double levels_per_cell = 255 / band;

    Bounds contents;                      ///< Around all that is measured.
    std::span<const std::uint8_t> cells;  ///< x varies fastest. None if only `contents` is known.
    Vec3d origin, counts;
    double per_cell = 1;  ///< One over a cell's side.
    double level = 0;     ///< The distance that a value of 1 stands for.

    /// A lower bound of the distance from a point to the box around the contents. `Real` may be a SIMD batch.
    template <typename Real>
    [[nodiscard]] constexpr Real from_box(const Vec3<Real>& point) const {
        const Vec3<Real> outside = max(cast<Real>(contents.low) - point, point - cast<Real>(contents.high));
        return max(max(outside.x, outside.y), outside.z);
    }

    /// A point beyond the grid is further off than the border cell that this gives it.
    template <typename Real>
    [[nodiscard]] constexpr Real cell_of(const Vec3<Real>& point) const {
        const Vec3<Real> cell =
            min(max((point - cast<Real>(origin)) * Real(per_cell), splat(Real(0))), cast<Real>(counts - splat(1.0)));
        return (whole(cell.z) * counts.y + whole(cell.y)) * counts.x + whole(cell.x);
    }

    /// A lower bound of the distance from a point to the contents.
    [[nodiscard]] CAROM_HOST_DEVICE double at(const Vec3d& point) const {
        return cells.empty() ? from_box(point) : max(from_box(point), cells[std::size_t(int(cell_of(point)))] * level);
    }

    /// Whether a cast is sure to touch nothing.
    [[nodiscard]] CAROM_HOST_DEVICE bool is_clear(const Cast& cast) const {
        const double room = at(cast.at(0.5)) - cast.radius - cast.tolerance;
        return room > 0 && square(2 * room) > length_squared(cast.move);
    }

private:
    template <typename Real>
    [[nodiscard]] static constexpr Real whole(Real value) {
        if constexpr (std::is_same_v<Real, double>) {
            return double(int(value));
        } else {
            return floor(value);
        }
    }
};

class DistanceField {
public:
    /// Knows only the box around the trees' items.
    explicit DistanceField(std::span<const BvhView> bvhs = {});
    /// With cells no smaller than `cell`, and larger if there would be more than `most_cells`.
    DistanceField(std::span<const BvhView> bvhs, double cell, double most_cells, const Workers& workers);

    [[nodiscard]] DistanceFieldView view() const {
        DistanceFieldView view = layout_;
        view.cells = cells_;
        return view;
    }

private:
    DistanceFieldView layout_;
    std::vector<std::uint8_t> cells_;
};

}  // namespace carom
