#include "carom/collision/binary_tree.hpp"

#include "carom/collision/walk.hpp"

namespace carom {
namespace {

/// Lists the boxes of a tree's items, and copies their prisms to `leaves`.
std::vector<Tree::Item> unpack_items(const TreeView& tree, std::span<const Facet> facets,
                                     std::span<BinaryNode> leaves) {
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
                    leaves[item].rows[k / 4][k % 4] = tree.prisms[leaf].planes[k / 4][k % 4][item - first];
            }
        }
    }
    return items;
}

/// A run of items under one fork. With n items it takes up n - 1 forks, so their places are known before they are
/// built.
struct Branch {
    std::span<Tree::Item> items;
    std::uint32_t node = 0;
    unsigned level = 0;
};

/// Fills a branch's own fork in, and returns its two children.
std::array<Branch, 2> divide(const Branch& branch, std::span<BinaryNode> nodes) {
    const std::size_t first = Tree::split(branch.items, 1, branch.level >= BinaryNode::most_levels / 2);
    std::array<Branch, 2> children{
        {{branch.items.first(first), branch.node + 1, branch.level + 1},
         {branch.items.subspan(first), branch.node + std::uint32_t(first), branch.level + 1}}};
    BinaryNode& fork = nodes[branch.node];
    for (int which = 0; Branch & child : children) {
        Vec3f low = child.items[0].low, high = child.items[0].high;
        for (const Tree::Item& item : child.items) low = min(low, item.low), high = max(high, item.high);
        for (int axis = 0; axis < 3; ++axis) {
            fork.rows[axis][2 * which] = low[axis];
            fork.rows[axis][2 * which + 1] = high[axis];
        }
        if (child.items.size() == 1) child.node = std::uint32_t(nodes.size() / 2) + child.items[0].number;
        fork.rows[3][which++] = std::bit_cast<float>(child.node);
    }
    return children;
}

}  // namespace

std::vector<BinaryNode> make_binary(const TreeView& tree, std::span<const Facet> facets, const Workers& workers) {
    if (tree.empty()) return {};
    const std::size_t count = tree.starts.back();
    std::vector<BinaryNode> nodes(2 * count - 1);
    std::vector<Tree::Item> items = unpack_items(tree, facets, std::span(nodes).last(count));

    std::vector<Branch> level;
    if (count > 1) level.push_back({items});
    while (!level.empty()) {
        std::vector<std::array<Branch, 2>> children(level.size());
        workers.for_ranges(level.size(), level.size() / 256 + 1, [&](std::size_t first, std::size_t end) {
            for (std::size_t branch = first; branch < end; ++branch) children[branch] = divide(level[branch], nodes);
        });
        level.clear();
        for (const std::array<Branch, 2>& pair : children) {
            for (const Branch& child : pair) {
                if (child.items.size() > 1) level.push_back(child);
            }
        }
    }
    return nodes;
}

void walk_binary_into(const TreeView& tree, const Cast& cast, const double& horizon, CandidateSink sink) {
    walk_binary(tree, cast, horizon, [&](std::uint32_t item, float share) {
        const Candidate candidate{0, item, share};
        sink({&candidate, 1});
    });
}

}  // namespace carom
