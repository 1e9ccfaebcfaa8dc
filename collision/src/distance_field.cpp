#include "collision/src/distance_field.hpp"

#include <algorithm>

#include "collision/src/compound.hpp"
#include "collision/src/traversal.hpp"

namespace carom {
namespace {

/// One leaf of a BVH, which lowers the values of the cells around it.
struct Leaf {
    Bounds bounds;
    const TrianglePlanes* triangle_planes;  ///< Null if only the box is known.
    const BvhFrame* frame;
};

std::vector<Leaf> leaves_of(const CompoundView& body) {
    std::vector<Leaf> leaves;
    for (const BvhView* bvh : {&body.solid_bvh, &body.triangle_bvh}) {
        const auto to_body = [&](const Vec3f& at) { return bvh->frame.centre + cast<double>(at) / bvh->frame.scale; };
        bvh->for_each_leaf([&](std::uint32_t leaf, const Vec3f& low, const Vec3f& high) {
            leaves.push_back({Bounds{to_body(low), to_body(high)}.grown(BvhFrame::margin / bvh->frame.scale),
                              bvh->triangle_planes.empty() ? nullptr : &bvh->triangle_planes[leaf], &bvh->frame});
        });
    }
    return leaves;
}

/// A value must hold for the whole cell, so half a diagonal, rounded up, is taken off the distance at its centre.
constexpr double half_diagonal = 0.87;
constexpr double spread = DistanceFieldView::band + half_diagonal;

/// How many cells a box affects.
double cells_near(const Bounds& box, double cell) {
    const Vec3d counts = box.size() / cell + splat(2 * spread);
    return counts.x * counts.y * counts.z;
}

void lower_slice(const DistanceFieldView& grid, std::span<std::uint8_t> slice, int z, const Leaf& leaf) {
    const double cell = 1 / grid.per_cell;
    const Bounds near = leaf.bounds.grown(spread * cell);
    const Vec3<int> low = grid.cell_of(near.low), high = grid.cell_of(near.high);
    for (int y = low.y; y <= high.y; ++y) {
        for (int x = low.x; x <= high.x; ++x) {
            std::uint8_t& value = slice[std::size_t(y) * std::size_t(grid.counts.x) + x];
            const double known = (value / DistanceFieldView::levels_per_cell + half_diagonal) * cell;
            const Vec3d centre = grid.origin + Vec3d{x + 0.5, y + 0.5, z + 0.5} * cell;
            const Vec3d outside = max(max(leaf.bounds.low - centre, centre - leaf.bounds.high), Vec3d{});
            if (value == 0 || length_squared(outside) >= square(known)) continue;

            double distance = length(outside);
            if (leaf.triangle_planes != nullptr) {
                const Vec3f point = cast<float>(leaf.frame->to_bvh(centre));
                float each[group_size];
                const float least = with_simd(
                    [&](auto simd) { return triangle_distances<simd()>(*leaf.triangle_planes, point, each); });
                distance = max(distance, (least - BvhFrame::margin * (1 + max_norm(point))) / leaf.frame->scale);
            }
            const double levels = (distance * grid.per_cell - half_diagonal) * DistanceFieldView::levels_per_cell;
            value = std::uint8_t(clamp(levels, 0.0, double(value)));
        }
    }
}

}  // namespace

DistanceField::DistanceField(const CompoundView& body, double cell, double most_cells, const Workers& workers) {
    const Bounds& contents = view_.contents = body.distance_field.contents;
    if (contents.empty() || !is_finite(contents.size())) return;
    const std::vector<Leaf> leaves = leaves_of(body);
    const auto work = [&] {
        double sum = 0;
        for (const Leaf& leaf : leaves) sum += cells_near(leaf.bounds, cell);
        return sum;
    };
    // The boxes of long, thin triangles overlap so much that a fine grid would cost more to build than it could save.
    const double most_work = 32 * most_cells + 2 * square(2 * spread) * 2 * spread * double(leaves.size());
    cell = max(cell, (max_norm(contents.size()) + max_norm(contents.centre()) * 0x1p-24) / 1024);
    if (!(cell > 0)) return;
    while (cells_near(contents, cell) > max(most_cells, 4096.0)) cell *= 1.05;
    while (work() > most_work) cell *= 1.25;

    const Bounds domain = contents.grown(spread * cell);
    view_.origin = domain.low;
    view_.counts = cast<double>(cast<int>(domain.size() / cell)) + splat(1.0);
    view_.per_cell = 1 / cell;
    view_.level = cell / DistanceFieldView::levels_per_cell;
    const auto slice_size = std::size_t(view_.counts.x * view_.counts.y);
    cells_.assign(slice_size * std::size_t(view_.counts.z), 255);
    view_.cells = cells_;

    const auto slices = std::size_t(view_.counts.z);
    const auto height_of = [&](std::size_t z) { return view_.origin.z + (double(z) + 0.5) * cell; };
    const auto apart = [](const Leaf& leaf, double low, double high) {
        return max(leaf.bounds.low.z - high, low - leaf.bounds.high.z);
    };
    const std::size_t grain = slices / (std::size_t{8} * workers.count()) + 1;
    workers.for_ranges(slices, grain, [&](std::size_t first, std::size_t end) {
        std::vector<Leaf> near;
        std::ranges::copy_if(leaves, std::back_inserter(near), [&](const Leaf& leaf) {
            return apart(leaf, height_of(first), height_of(end - 1)) <= spread * cell;
        });
        for (std::size_t z = first; z < end; ++z) {
            // The leaves that the slice cuts go first, because the others then have little left to lower.
            for (const bool cut : {true, false}) {
                for (const Leaf& leaf : near) {
                    const double distance = apart(leaf, height_of(z), height_of(z));
                    if (distance > spread * cell || (distance <= 0) != cut) continue;
                    lower_slice(view_, std::span(cells_).subspan(z * slice_size, slice_size), int(z), leaf);
                }
            }
        }
    });
}

}  // namespace carom
