#include "collision/src/bvh4.hpp"

#include <utility>

#include "collision/src/traversal.hpp"

namespace carom {
namespace {

/// Lists the boxes of a tree's items, and copies their prisms to `leaves`.
std::vector<Tree::Item> unpack_items(const TreeView& tree, std::span<const Facet> facets, std::span<Leaf> leaves) {
    std::vector<Tree::Item> items(leaves.size());
    for (const TreeNode& node : tree.nodes) {
        for (unsigned lane = 0; lane < group_size; ++lane) {
            if ((node.child[lane] & TreeNode::leaf_flag) == 0) continue;
            const std::uint32_t leaf = node.child[lane] - TreeNode::leaf_flag, first = tree.starts[leaf];
            const auto side = [&](int end) {
                return Vec3f{node.sides[0][end][lane], node.sides[1][end][lane], node.sides[2][end][lane]};
            };
            for (std::uint32_t item = first; item < tree.starts[leaf + 1]; ++item) {
                items[item] = {side(0), side(1), item};
                if (facets.empty()) continue;
                const auto& [a, b, c] = facets[item].corners;
                items[item].low = cast<float>(tree.frame.to_tree(min(min(a, b), c)));
                items[item].high = cast<float>(tree.frame.to_tree(max(max(a, b), c)));
                for (int k = 0; k < 16; ++k)
                    leaves[item].planes[k / 4][k % 4] = tree.prisms[leaf].planes[k / 4][k % 4][item - first];
            }
        }
    }
    return items;
}

/// The items under one fork or leaf.
struct Branch {
    std::span<Tree::Item> items;
    Tree::Box box;

    Branch() = default;
    explicit Branch(std::span<Tree::Item> run) : items(run), box(Tree::Box::around(run)) {}

    [[nodiscard]] bool bears_leaves() const { return items.size() <= Fork::width; }
};

struct Brood {
    std::array<Branch, Fork::width> children;
    unsigned count = 0;

    [[nodiscard]] std::span<const Branch> all() const { return {children.data(), count}; }
};

Brood divide(const Branch& branch, bool by_count) {
    Brood brood{{branch}};
    auto& [children, count] = brood;
    if (branch.bears_leaves()) {
        for (; count < branch.items.size(); ++count) children[count] = Branch(branch.items.subspan(count, 1));
        return brood;
    }
    // The child that most probes would enter is split again.
    const auto urgency = [&](const Branch& child) {
        return child.bears_leaves() ? -1 : by_count ? float(child.items.size()) : child.box.area();
    };
    for (count = 1; count < Fork::width; ++count) {
        Branch& whole = *std::ranges::max_element(children, {}, urgency);
        if (whole.bears_leaves()) break;
        const std::size_t first = Tree::split(whole.items, Fork::width, by_count);
        children[count] = Branch(whole.items.subspan(first));
        whole = Branch(whole.items.first(first));
    }
    return brood;
}

void mark_sides(Fork& fork, int axis, const Tree::Box& whole, const Brood& brood) {
    const float size = whole.high[axis] - whole.low[axis];
    if (!std::isfinite(size)) {
        fork.origin[axis] = std::numeric_limits<float>::quiet_NaN();
        return;
    }
    // The few marks to spare, and the least spacing, cover the rounding of the origin.
    const std::uint32_t upper_half = (std::bit_cast<std::uint32_t>(max(size / 252, 0x1p-21F)) >> 16) + 1;
    fork.packed[axis / 2] |= axis == 1 ? upper_half : upper_half << 16;
    const double spacing = fork.spacing(axis);
    fork.origin[axis] = float(whole.low[axis] - (Fork::first_mark + 1) * spacing);

    constexpr double rounding = 1.0 / 32;  // A search's sums are good to a hundredth of a mark.
    const auto marks_to = [&](double side) { return (side - fork.origin[axis]) / spacing - Fork::first_mark; };
    for (unsigned child = 0; child < brood.count; ++child) {
        const Tree::Box& box = brood.children[child].box;
        fork.sides[axis][0] |= std::uint32_t(std::floor(marks_to(box.low[axis]) - rounding)) << 8 * child;
        fork.sides[axis][1] |= std::uint32_t(std::ceil(marks_to(box.high[axis]) + rounding)) << 8 * child;
    }
}

Fork fork_over(const Branch& branch, const Brood& brood, std::size_t first) {
    Fork fork{};
    fork.first = std::uint32_t(first);
    fork.packed[1] = ((1U << brood.count) - 1) | (branch.bears_leaves() ? 1U << Fork::width : 0);
    for (int axis = 0; axis < 3; ++axis) mark_sides(fork, axis, branch.box, brood);
    return fork;
}

}  // namespace

NarrowTree::NarrowTree(const TreeView& wide, std::span<const Facet> facets, const Workers& workers) {
    if (wide.empty()) return;
    std::vector<Leaf> prisms(wide.starts.back());
    std::vector<Tree::Item> boxes = unpack_items(wide, facets, prisms);
    leaves.reserve(boxes.size());
    items.reserve(boxes.size());

    std::vector<Branch> level{Branch(boxes)};
    for (unsigned depth = 0; !level.empty(); ++depth) {
        const std::vector<Branch> parents = std::exchange(level, {});
        std::vector<Brood> broods(parents.size());
        workers.for_ranges(parents.size(), parents.size() / 256 + 1, [&](std::size_t first, std::size_t end) {
            for (std::size_t k = first; k < end; ++k) broods[k] = divide(parents[k], depth >= most_levels / 2);
        });
        const std::size_t next_level = forks.size() + parents.size();
        for (std::size_t k = 0; k < parents.size(); ++k) {
            const bool last = parents[k].bears_leaves();
            forks.push_back(fork_over(parents[k], broods[k], last ? leaves.size() : next_level + level.size()));
            for (const Branch& child : broods[k].all()) {
                if (!last) {
                    level.push_back(child);
                } else {
                    items.push_back(child.items[0].number);
                    leaves.push_back(prisms[items.back()]);
                }
            }
        }
    }
}

void walk_narrow_into(const TreeView& tree, const Cast& cast, const double& horizon, CandidateSink sink) {
    walk_narrow(tree, cast, horizon, [&](std::uint32_t item, float share) {
        const Candidate candidate{0, item, share};
        sink({&candidate, 1});
    });
}

}  // namespace carom
