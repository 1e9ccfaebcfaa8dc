#include "collision/src/distance_field.hpp"

#include <algorithm>

#include "collision/src/traversal.hpp"

namespace carom {
namespace {

/// One leaf of a tree, which lowers the cells around it.
struct Patch {
    Bounds bounds;
    const TrianglePlanes* triangle_planes;  ///< None if the box is all that is known.
    const BvhFrame* frame;
};

std::vector<Patch> patches_of(std::span<const BvhView> bvhs) {
    std::vector<Patch> patches;
    for (const BvhView& bvh : bvhs) {
        for (const Bvh16Node& node : bvh.nodes) {
            for (unsigned lane = 0; lane < group_size; ++lane) {
                if ((node.child[lane] & Bvh16Node::leaf_flag) == 0) continue;
                const auto corner = [&](int side) {
                    const Vec3d at{node.sides[0][side][lane], node.sides[1][side][lane], node.sides[2][side][lane]};
                    return bvh.frame.centre + at / bvh.frame.scale;
                };
                const std::uint32_t leaf = node.child[lane] - Bvh16Node::leaf_flag;
                patches.push_back({Bounds{corner(0), corner(1)}.grown(BvhFrame::margin / bvh.frame.scale),
                                   bvh.triangle_planes.empty() ? nullptr : &bvh.triangle_planes[leaf], &bvh.frame});
            }
        }
    }
    return patches;
}

/// A cell's value covers all of the cell, so the distance at its centre loses half a diagonal, and a little for
/// rounding.
constexpr double half_diagonal = 0.87;
constexpr double felt = DistanceFieldView::band + half_diagonal;

/// How many cells a box affects.
double cells_near(const Bounds& box, double cell) {
    const Vec3d counts = box.size() / cell + splat(2 * felt);
    return counts.x * counts.y * counts.z;
}

void lower_slice(const DistanceFieldView& grid, std::span<std::uint8_t> slice, int z, const Patch& patch) {
    const double cell = 1 / grid.per_cell;
    const auto cell_of = [&](const Vec3d& point) {
        return cast<int>(min(max((point - grid.origin) * grid.per_cell, Vec3d{}), grid.counts - splat(1.0)));
    };
    const Bounds near = patch.bounds.grown(felt * cell);
    const Vec3<int> low = cell_of(near.low), high = cell_of(near.high);
    for (int y = low.y; y <= high.y; ++y) {
        for (int x = low.x; x <= high.x; ++x) {
            std::uint8_t& value = slice[std::size_t(y) * std::size_t(grid.counts.x) + x];
            const double known = (value / DistanceFieldView::levels_per_cell + half_diagonal) * cell;
            const Vec3d centre = grid.origin + Vec3d{x + 0.5, y + 0.5, z + 0.5} * cell;
            const Vec3d outside = max(max(patch.bounds.low - centre, centre - patch.bounds.high), Vec3d{});
            if (value == 0 || length_squared(outside) >= square(known)) continue;

            double distance = length(outside);
            if (patch.triangle_planes != nullptr) {
                const Vec3f point = cast<float>(patch.frame->to_bvh(centre));
                float each[group_size];
                const float least = with_simd(
                    [&](auto simd) { return triangle_distances<simd()>(*patch.triangle_planes, point, each); });
                distance = max(distance, (least - BvhFrame::margin * (1 + max_norm(point))) / patch.frame->scale);
            }
            const double levels = (distance * grid.per_cell - half_diagonal) * DistanceFieldView::levels_per_cell;
            value = std::uint8_t(clamp(levels, 0.0, double(value)));
        }
    }
}

}  // namespace

DistanceField::DistanceField(std::span<const BvhView> bvhs) {
    for (const BvhView& bvh : bvhs) layout_.contents.include(bvh.bounds);
}

DistanceField::DistanceField(std::span<const BvhView> bvhs, double cell, double most_cells, const Workers& workers)
    : DistanceField(bvhs) {
    const Bounds& contents = layout_.contents;
    if (contents.empty() || !is_finite(contents.size())) return;
    const std::vector<Patch> patches = patches_of(bvhs);
    const auto work = [&] {
        double sum = 0;
        for (const Patch& patch : patches) sum += cells_near(patch.bounds, cell);
        return sum;
    };
    // Long slivers overlap so much that a fine grid would take longer to make than it could save.
    const double most_work = 32 * most_cells + 2 * square(2 * felt) * 2 * felt * double(patches.size());
    cell = max(cell, (max_norm(contents.size()) + max_norm(contents.centre()) * 0x1p-24) / 1024);
    if (!(cell > 0)) return;
    while (cells_near(contents, cell) > max(most_cells, 4096.0)) cell *= 1.05;
    while (work() > most_work) cell *= 1.25;

    const Bounds domain = contents.grown(felt * cell);
    layout_.origin = domain.low;
    layout_.counts = cast<double>(cast<int>(domain.size() / cell)) + splat(1.0);
    layout_.per_cell = 1 / cell;
    layout_.level = cell / DistanceFieldView::levels_per_cell;
    const auto slice_size = std::size_t(layout_.counts.x * layout_.counts.y);
    cells_.assign(slice_size * std::size_t(layout_.counts.z), 255);

    const auto slices = std::size_t(layout_.counts.z);
    const auto height_of = [&](std::size_t z) { return layout_.origin.z + (double(z) + 0.5) * cell; };
    const auto apart = [](const Patch& patch, double low, double high) {
        return max(patch.bounds.low.z - high, low - patch.bounds.high.z);
    };
    workers.for_ranges(
        slices, slices / (std::size_t{8} * workers.count()) + 1, [&](std::size_t first, std::size_t end) {
            std::vector<Patch> near;
            std::ranges::copy_if(patches, std::back_inserter(near), [&](const Patch& patch) {
                return apart(patch, height_of(first), height_of(end - 1)) <= felt * cell;
            });
            for (std::size_t z = first; z < end; ++z) {
                // The patches that the slice cuts go first, as they leave the others little to lower.
                for (const bool cut : {true, false}) {
                    for (const Patch& patch : near) {
                        const double distance = apart(patch, height_of(z), height_of(z));
                        if (distance > felt * cell || (distance <= 0) != cut) continue;
                        lower_slice(layout_, std::span(cells_).subspan(z * slice_size, slice_size), int(z), patch);
                    }
                }
            }
        });
}

}  // namespace carom
