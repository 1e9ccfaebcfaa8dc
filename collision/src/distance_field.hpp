#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collision/src/bvh16.hpp"

// Most particles are far from every surface. A grid of lower bounds on that distance lets them skip the BVHs.
namespace carom {

struct DistanceFieldView {
    /// Distances are stored up to this many cells from a surface.
    static constexpr double band = 4;
    static constexpr double levels_per_cell = 255 / band;

    Bounds contents{};                      ///< The box around all the surfaces.
    std::span<const std::uint8_t> cells{};  ///< x varies fastest. Empty if only `contents` is known.
    Vec3d origin{}, counts{};
    double per_cell = 1;  ///< One over a cell's side.
    double level = 0;     ///< The distance that a value of 1 stands for.

    /// A point outside the grid gets the nearest cell, whose value is a lower bound for it too.
    [[nodiscard]] constexpr Vec3<int> cell_of(const Vec3d& point) const {
        return cast<int>(min(max((point - origin) * per_cell, Vec3d{}), counts - splat(1.0)));
    }

    /// A lower bound of the distance from a point to the surfaces.
    [[nodiscard]] CAROM_HOST_DEVICE double at(const Vec3d& point) const {
        const Vec3d outside = max(contents.low - point, point - contents.high);
        const double from_box = max(max(outside.x, outside.y), outside.z);
        if (cells.empty()) return from_box;
        const Vec3<int> cell = cell_of(point);
        return max(from_box, cells[(cell.z * int(counts.y) + cell.y) * int(counts.x) + cell.x] * level);
    }

    /// Whether a cast is sure to touch nothing.
    [[nodiscard]] CAROM_HOST_DEVICE bool is_clear(const Cast& cast) const {
        const double room = at(cast.at(0.5)) - cast.radius - cast.tolerance;
        return room > 0 && square(2 * room) > length_squared(cast.move);
    }
};

struct CompoundView;

/// Owns the cells of a compound's distance field.
class DistanceField {
public:
    /// The cells are no smaller than `cell`, and larger if there would be more than `most_cells`.
    DistanceField(const CompoundView& body, double cell, double most_cells, const Workers& workers);
    DistanceField(const DistanceField&) = delete;

    [[nodiscard]] const DistanceFieldView& view() const { return view_; }

private:
    DistanceFieldView view_;
    std::vector<std::uint8_t> cells_;
};

}  // namespace carom
