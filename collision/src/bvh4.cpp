#include "collision/src/bvh4.hpp"

#include <utility>

#include "collision/src/traversal.hpp"

namespace carom {
namespace {

/// Lists the boxes of a tree's items, and copies their prisms to `leaves`.
std::vector<Bvh16::Item> unpack_items(const BvhView& bvh, std::span<const Triangle> triangles,
                                      std::span<Bvh4Leaf> leaves) {
    std::vector<Bvh16::Item> items(leaves.size());
    for (const Bvh16Node& node : bvh.nodes) {
        for (unsigned lane = 0; lane < group_size; ++lane) {
            if ((node.child[lane] & Bvh16Node::leaf_flag) == 0) continue;
            const std::uint32_t leaf = node.child[lane] - Bvh16Node::leaf_flag, first = bvh.starts[leaf];
            const auto side = [&](int end) {
                return Vec3f{node.sides[0][end][lane], node.sides[1][end][lane], node.sides[2][end][lane]};
            };
            for (std::uint32_t item = first; item < bvh.starts[leaf + 1]; ++item) {
                items[item] = {side(0), side(1), item};
                if (triangles.empty()) continue;
                const auto& [a, b, c] = triangles[item].corners;
                items[item].low = cast<float>(bvh.frame.to_bvh(min(min(a, b), c)));
                items[item].high = cast<float>(bvh.frame.to_bvh(max(max(a, b), c)));
                for (int k = 0; k < 16; ++k)
                    leaves[item].planes[k / 4][k % 4] = bvh.triangle_planes[leaf].planes[k / 4][k % 4][item - first];
            }
        }
    }
    return items;
}

/// The items under one fork or leaf.
struct Subtree {
    std::span<Bvh16::Item> items;
    Bvh16::Box box;

    Subtree() = default;
    explicit Subtree(std::span<Bvh16::Item> run) : items(run), box(Bvh16::Box::around(run)) {}

    [[nodiscard]] bool has_leaves() const { return items.size() <= Bvh4Node::width; }
};

struct Children {
    std::array<Subtree, Bvh4Node::width> children;
    unsigned count = 0;

    [[nodiscard]] std::span<const Subtree> all() const { return {children.data(), count}; }
};

Children divide(const Subtree& subtree, bool by_count) {
    Children division{{subtree}};
    auto& [children, count] = division;
    if (subtree.has_leaves()) {
        for (; count < subtree.items.size(); ++count) children[count] = Subtree(subtree.items.subspan(count, 1));
        return division;
    }
    // The child that most probes would enter is split again.
    const auto urgency = [&](const Subtree& child) {
        return child.has_leaves() ? -1 : by_count ? float(child.items.size()) : child.box.area();
    };
    for (count = 1; count < Bvh4Node::width; ++count) {
        Subtree& whole = *std::ranges::max_element(children, {}, urgency);
        if (whole.has_leaves()) break;
        const std::size_t first = Bvh16::split(whole.items, Bvh4Node::width, by_count);
        children[count] = Subtree(whole.items.subspan(first));
        whole = Subtree(whole.items.first(first));
    }
    return division;
}

void quantise_sides(Bvh4Node& node, int axis, const Bvh16::Box& whole, const Children& division) {
    const float size = whole.high[axis] - whole.low[axis];
    if (!std::isfinite(size)) {
        node.origin[axis] = std::numeric_limits<float>::quiet_NaN();
        return;
    }
    // The few marks to spare, and the least spacing, cover the rounding of the origin.
    const std::uint32_t upper_half = (std::bit_cast<std::uint32_t>(max(size / 252, 0x1p-21F)) >> 16) + 1;
    node.packed[axis / 2] |= axis == 1 ? upper_half : upper_half << 16;
    const double spacing = node.spacing(axis);
    node.origin[axis] = float(whole.low[axis] - (Bvh4Node::quantum_base + 1) * spacing);

    constexpr double rounding = 1.0 / 32;  // A search's sums are good to a hundredth of a mark.
    const auto marks_to = [&](double side) { return (side - node.origin[axis]) / spacing - Bvh4Node::quantum_base; };
    for (unsigned child = 0; child < division.count; ++child) {
        const Bvh16::Box& box = division.children[child].box;
        node.sides[axis][0] |= std::uint32_t(std::floor(marks_to(box.low[axis]) - rounding)) << 8 * child;
        node.sides[axis][1] |= std::uint32_t(std::ceil(marks_to(box.high[axis]) + rounding)) << 8 * child;
    }
}

Bvh4Node node_over(const Subtree& subtree, const Children& division, std::size_t first) {
    Bvh4Node node{};
    node.first = std::uint32_t(first);
    node.packed[1] = ((1U << division.count) - 1) | (subtree.has_leaves() ? 1U << Bvh4Node::width : 0);
    for (int axis = 0; axis < 3; ++axis) quantise_sides(node, axis, subtree.box, division);
    return node;
}

}  // namespace

Bvh4::Bvh4(const BvhView& wide, std::span<const Triangle> triangles, const Workers& workers) {
    if (wide.empty()) return;
    std::vector<Bvh4Leaf> triangle_planes(wide.starts.back());
    std::vector<Bvh16::Item> boxes = unpack_items(wide, triangles, triangle_planes);
    leaves.reserve(boxes.size());
    items.reserve(boxes.size());

    std::vector<Subtree> level{Subtree(boxes)};
    for (unsigned depth = 0; !level.empty(); ++depth) {
        const std::vector<Subtree> parents = std::exchange(level, {});
        std::vector<Children> divisions(parents.size());
        workers.for_ranges(parents.size(), parents.size() / 256 + 1, [&](std::size_t first, std::size_t end) {
            for (std::size_t k = first; k < end; ++k) divisions[k] = divide(parents[k], depth >= most_levels / 2);
        });
        const std::size_t next_level = nodes.size() + parents.size();
        for (std::size_t k = 0; k < parents.size(); ++k) {
            const bool last = parents[k].has_leaves();
            nodes.push_back(node_over(parents[k], divisions[k], last ? leaves.size() : next_level + level.size()));
            for (const Subtree& child : divisions[k].all()) {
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
