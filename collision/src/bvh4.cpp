#include "collision/src/bvh4.hpp"

#include <utility>

#include "collision/src/traversal.hpp"

namespace carom {
namespace {

/// Lists the boxes of a BVH's items, and copies their triangle planes to `leaves`.
std::vector<BvhItem> unpack_items(const BvhView& bvh, std::span<const Triangle> triangles, std::span<Bvh4Leaf> leaves) {
    std::vector<BvhItem> items(leaves.size());
    bvh.for_each_leaf([&](std::uint32_t leaf, const Vec3f& low, const Vec3f& high) {
        for (std::uint32_t lane = 0, item = bvh.starts[leaf]; item < bvh.starts[leaf + 1]; ++lane, ++item) {
            items[item] = {low, high, item};
            if (triangles.empty()) continue;
            const Bounds box = bounds_of(triangles[item]);
            items[item] = {cast<float>(bvh.frame.to_bvh(box.low)), cast<float>(bvh.frame.to_bvh(box.high)), item};
            for (int k = 0; k < 16; ++k)
                leaves[item].planes[k / 4][k % 4] = bvh.triangle_planes[leaf].planes[k / 4][k % 4][lane];
        }
    });
    return items;
}

/// The items under one node or leaf.
struct Subtree {
    std::span<BvhItem> items{};
    BvhBox box{items};

    [[nodiscard]] bool has_leaves() const { return items.size() <= Bvh4Node::width; }
};

/// Unused places come last, and have no items.
using Children = std::array<Subtree, Bvh4Node::width>;

Children divide(const Subtree& subtree, bool by_count) {
    Children children{subtree};
    if (subtree.has_leaves()) {
        for (std::size_t k = 0; k < subtree.items.size(); ++k) children[k] = {subtree.items.subspan(k, 1)};
        return children;
    }
    // The child that most rays would enter is split again.
    const auto priority = [&](const Subtree& child) {
        return child.has_leaves() ? -1 : by_count ? float(child.items.size()) : child.box.area();
    };
    for (Subtree& unused : std::span(children).subspan(1)) {
        Subtree& whole = *std::ranges::max_element(children, {}, priority);
        if (whole.has_leaves()) break;
        const std::size_t first = split_items(whole.items, Bvh4Node::width, by_count);
        unused = {whole.items.subspan(first)};
        whole = {whole.items.first(first)};
    }
    return children;
}

void quantise_sides(Bvh4Node& node, int axis, const BvhBox& whole, std::span<const Subtree> children) {
    const float size = whole.high[axis] - whole.low[axis];
    if (!std::isfinite(size)) {
        node.origin[axis] = std::numeric_limits<float>::quiet_NaN();
        return;
    }
    // The four spare values of a byte, and the least spacing, cover the rounding of the origin.
    const std::uint32_t upper_half = (std::bit_cast<std::uint32_t>(max(size / 252, 0x1p-21F)) >> 16) + 1;
    node.packed[axis / 2] |= axis == 1 ? upper_half : upper_half << 16;
    const double spacing = node.spacing(axis);
    node.origin[axis] = float(whole.low[axis] - (Bvh4Node::quantum_base + 1) * spacing);

    constexpr double rounding = 1.0 / 32;  // The slab test is good to a hundredth of the spacing.
    const auto on_grid = [&](double side) { return (side - node.origin[axis]) / spacing - Bvh4Node::quantum_base; };
    for (unsigned child = 0; child < children.size(); ++child) {
        const BvhBox& box = children[child].box;
        node.sides[axis][0] |= std::uint32_t(std::floor(on_grid(box.low[axis]) - rounding)) << 8 * child;
        node.sides[axis][1] |= std::uint32_t(std::ceil(on_grid(box.high[axis]) + rounding)) << 8 * child;
    }
}

}  // namespace

Bvh4::Bvh4(const BvhView& wide, std::span<const Triangle> triangles, const Workers& workers) {
    if (wide.empty()) return;
    std::vector<Bvh4Leaf> triangle_planes(wide.starts.back());
    std::vector<BvhItem> boxes = unpack_items(wide, triangles, triangle_planes);
    leaves.reserve(boxes.size());
    items.reserve(boxes.size());

    std::vector<Subtree> level{Subtree{boxes}};
    for (unsigned depth = 0; !level.empty(); ++depth) {
        const std::vector<Subtree> parents = std::exchange(level, {});
        std::vector<Children> divisions(parents.size());
        workers.for_ranges(parents.size(), parents.size() / 256 + 1, [&](std::size_t first, std::size_t end) {
            for (std::size_t k = first; k < end; ++k) divisions[k] = divide(parents[k], depth >= most_levels / 2);
        });
        const std::size_t next_level = nodes.size() + parents.size();
        for (std::size_t k = 0; k < parents.size(); ++k) {
            const auto used = std::ranges::count(divisions[k], false, [](auto& child) { return child.items.empty(); });
            const std::span<const Subtree> children(divisions[k].data(), std::size_t(used));
            const bool last = parents[k].has_leaves();
            Bvh4Node& node = nodes.emplace_back();
            node.first = std::uint32_t(last ? leaves.size() : next_level + level.size());
            node.packed[1] = ((1U << used) - 1) | (last ? 1U << Bvh4Node::width : 0);
            for (int axis = 0; axis < 3; ++axis) quantise_sides(node, axis, parents[k].box, children);
            for (const Subtree& child : children) {
                if (!last) {
                    level.push_back(child);
                } else {
                    items.push_back(child.items[0].number);
                    leaves.push_back(triangle_planes[items.back()]);
                }
            }
        }
    }
}

void traverse_bvh4_into(const BvhView& bvh, const Cast& cast, const double& horizon, CandidateSink sink) {
    traverse_bvh4(bvh, cast, horizon, [&](std::uint32_t item, float fraction) {
        const Candidate candidate{0, item, fraction};
        sink({&candidate, 1});
    });
}

}  // namespace carom
