#pragma once

#include <bit>

#include "carom/collision/probe.hpp"

// A tree with two children to a node and one item to a leaf. It suits a GPU, whose threads each search alone and test
// one box at a time. Like the wide tree that it is made from, it only culls.
namespace carom {

/// A fork or a leaf. Both take the same four loads, so threads that are at different kinds still wait together.
struct alignas(16) BinaryNode {
    static constexpr std::uint32_t none = ~std::uint32_t{0};
    static constexpr unsigned most_levels = 64;

    /// In a fork, a row for each axis: the first child's low and high side, then the second's. The last row starts with
    /// the bits of the children's indices. In a leaf, the four planes of `Prisms`, or zeros, which cull nothing.
    float rows[4][4];

    [[nodiscard]] constexpr std::uint32_t child(int which) const {
        return std::bit_cast<std::uint32_t>(rows[3][which]);
    }

    [[nodiscard]] CAROM_HOST_DEVICE static float fuse(float a, float b, float c) {
#ifdef __CUDA_ARCH__
        return fmaf(a, b, c);
#else
        return a * b + c;
#endif
    }
    [[nodiscard]] CAROM_HOST_DEVICE static float first_root(float b, float c, float discriminant) {
        return c / (sqrt(max(discriminant, 0.0F)) - b);
    }
    [[nodiscard]] CAROM_HOST_DEVICE float along(int plane, const Vec3f& vector, float start = 0) const {
        return fuse(rows[plane][0], vector.x, fuse(rows[plane][1], vector.y, fuse(rows[plane][2], vector.z, start)));
    }
    [[nodiscard]] CAROM_HOST_DEVICE float height(int plane, const Vec3f& point) const {
        return along(plane, point, -rows[plane][3]);
    }
};

/// The forks, with the root first, and then a leaf for each of the tree's items, in their order.
/// `facets` are the items, if those are triangles.
[[nodiscard]] std::vector<BinaryNode> make_binary(const TreeView& tree, std::span<const Facet> facets,
                                                  const Workers& workers);

/// A walk through a binary tree, the nearer child first.
class Descent {
public:
    using Stack = std::uint32_t[BinaryNode::most_levels];

    /// The stack lies outside, since indexing a member would force all the others out of their registers.
    constexpr Descent(const TreeView& tree, Stack& stack)
        : forks_(std::uint32_t(tree.binary.size() / 2)), stack_(stack) {}

    [[nodiscard]] constexpr bool done() const { return at_ == BinaryNode::none; }
    [[nodiscard]] constexpr std::uint32_t at() const { return at_; }
    [[nodiscard]] constexpr bool at_leaf() const { return at_ >= forks_; }
    [[nodiscard]] constexpr std::uint32_t item() const { return at_ - forks_; }

    /// Goes on to the latest node that was put off.
    constexpr void back() { at_ = depth_ > 0 ? stack_[--depth_] : BinaryNode::none; }

    /// Goes on to those of a fork's children that are no further than `limit`.
    constexpr void enter(const BinaryNode& fork, float first, float second, float limit) {
        if (min(first, second) > limit) return back();
        at_ = first <= second ? fork.child(0) : fork.child(1);
        if (max(first, second) <= limit) stack_[depth_++] = first <= second ? fork.child(1) : fork.child(0);
    }

private:
    std::uint32_t forks_, at_ = 0, depth_ = 0;
    Stack& stack_;
};

/// Along one axis, a probe reaches a low side at `side * rate + low`, and a high one at `side * rate + high`.
struct ProbeSlabs {
    Vec3f rate, low, high;

    CAROM_HOST_DEVICE explicit ProbeSlabs(const Probe& probe) {
        for (int axis = 0; axis < 3; ++axis) {
            rate[axis] = 1 / (abs(probe.move[axis]) > 1e-20F ? probe.move[axis] : 1e-20F);
            low[axis] = -(probe.from[axis] + probe.radius) * rate[axis];
            high[axis] = -(probe.from[axis] - probe.radius) * rate[axis];
        }
    }

    /// The share of its move at which the probe enters a child's box, if it ever does.
    [[nodiscard]] CAROM_HOST_DEVICE float entry(const BinaryNode& fork, int child) const {
        float enters = 0, leaves = 1;
        for (int axis = 0; axis < 3; ++axis) {
            const float a = BinaryNode::fuse(fork.rows[axis][2 * child], rate[axis], low[axis]);
            const float b = BinaryNode::fuse(fork.rows[axis][2 * child + 1], rate[axis], high[axis]);
            enters = std::fmax(enters, std::fmin(a, b));
            leaves = std::fmin(leaves, std::fmax(a, b));
        }
        return enters <= leaves ? enters : Probe::never;
    }
};

/// Calls `visit(item, share)` for every item that a cast may touch by the share `horizon`, which `visit` may lower.
template <typename Visit>
CAROM_HOST_DEVICE inline void walk_binary(const TreeView& tree, const Cast& cast, const double& horizon,
                                          const Visit& visit) {
    // A GPU's threads wait for each other before they visit, so each collects a few items first.
    constexpr unsigned batch = 4;
    const Probe probe = Probe::of(tree.frame, cast);
    const ProbeSlabs slabs(probe);
    Descent::Stack stack;
    for (Descent descent(tree, stack); !descent.done();) {
        const auto limit = float(min(horizon, 1.0));
        std::uint32_t items[batch];
        float shares[batch];
        unsigned count = 0;
        while (!descent.done() && count < batch) {
            const BinaryNode node = tree.binary[descent.at()];
            if (descent.at_leaf()) {
                const float share = Probe::thin(probe.radius)
                                        ? earliest_touch<true>(node, probe.from, probe.move, probe.radius)
                                        : earliest_touch<false>(node, probe.from, probe.move, probe.radius);
                if (share <= limit) items[count] = descent.item(), shares[count++] = share;
                descent.back();
            } else {
                descent.enter(node, slabs.entry(node, 0), slabs.entry(node, 1), limit);
            }
        }
        for (unsigned k = 0; k < count; ++k) visit(items[k], shares[k]);
    }
}

/// Calls `measure(item)` for every item whose box is within `reach` of a point. `measure` may lower `reach`.
template <typename Measure>
CAROM_HOST_DEVICE inline void search_binary(const TreeView& tree, const Vec3d& point, const double& reach,
                                            const Measure& measure) {
    const Vec3f from = cast<float>(tree.frame.to_tree(point));
    const auto distance = [&](const BinaryNode& fork, int child) {
        Vec3f outside;
        for (int axis = 0; axis < 3; ++axis) {
            const float low = fork.rows[axis][2 * child], high = fork.rows[axis][2 * child + 1];
            outside[axis] = max(max(low - from[axis], from[axis] - high), 0.0F);
        }
        return length(outside) - TreeFrame::margin * (1 + max_norm(from));
    };
    Descent::Stack stack;
    for (Descent descent(tree, stack); !descent.done();) {
        if (descent.at_leaf()) {
            measure(descent.item());
            descent.back();
        } else {
            const BinaryNode& fork = tree.binary[descent.at()];
            descent.enter(fork, distance(fork, 0), distance(fork, 1), float(max(reach, 0.0) * tree.frame.scale));
        }
    }
}

}  // namespace carom
