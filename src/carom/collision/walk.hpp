#pragma once

#include "carom/collision/tree.hpp"

// Searches of a tree: for what a bundle of casts may touch, and for what may be nearest to a point.
namespace carom {

/// Casts in a tree's frame, with their radii grown by its margin.
struct Probes {
    static constexpr unsigned capacity = 64;

    alignas(64) float from[3][capacity], move[3][capacity], radius[capacity];
    unsigned count = 0;

    void add(const TreeFrame& frame, const Cast& cast) {
        const Vec3d start = frame.to_tree(cast.from);
        const Vec3d stride = cast.move * frame.scale;
        for (int axis = 0; axis < 3; ++axis) {
            from[axis][count] = float(start[axis]);
            move[axis][count] = float(stride[axis]);
        }
        radius[count++] = float(cast.radius * frame.scale * (1 + TreeFrame::margin) +
                                TreeFrame::margin * (1 + max_norm(start) + max_norm(stride)));
    }
};

/// An item that a probe may touch, though not before `share` of its move.
struct Candidate {
    std::uint32_t probe, item;
    float share;
};

/// A callback that needs no template, so that it can cross into a vector kernel.
struct CandidateSink {
    const void* context;
    void (*take)(const void* context, const Candidate* candidates, unsigned count);
};

/// Walks all the probes through the tree side by side. There is no branch to mispredict, and while one probe waits for
/// memory the others go on.
template <Simd>
void walk_probes(const TreeView& tree, const Probes& probes, CandidateSink sink);

/// Calls `visit(candidates)`, as often as it takes, with every item that a probe may touch.
template <typename Visit>
void for_candidates(const TreeView& tree, const Probes& probes, const Visit& visit) {
    const CandidateSink sink{&visit, [](const void* context, const Candidate* candidates, unsigned count) {
                                 (*static_cast<const Visit*>(context))(std::span(candidates, count));
                             }};
    with_simd([&](auto simd) { walk_probes<simd()>(tree, probes, sink); });
}

/// Calls `visit(item, share)` for every item that one cast may touch.
template <typename Visit>
inline void for_candidates(const TreeView& tree, const Cast& cast, const Visit& visit) {
    if (tree.nodes.empty() || !tree.bounds.overlaps(cast.bounds())) return;
    Probes probes;
    probes.add(tree.frame, cast);
    for_candidates(tree, probes, [&](std::span<const Candidate> candidates) {
        for (const Candidate& candidate : candidates) visit(candidate.item, candidate.share);
    });
}

/// Writes a lower bound of the distance from a point to each of a node's boxes, in the tree's frame.
template <Simd>
void box_distances(const TreeNode& node, const Vec3f& point, float* distances);

/// Writes a lower bound of the distance from a point to each of a leaf's triangles, and returns the least.
template <Simd>
float prism_distances(const Prisms& prisms, const Vec3f& point, float* distances);

/// Calls `measure(item)` for every item that may lie within `reach` of a point, the nearest boxes first.
/// `measure` may lower `reach`.
template <typename Measure>
void for_nearest(const TreeView& tree, const Vec3d& point, const double& reach, const Measure& measure) {
    if (tree.nodes.empty()) return;
    const Vec3f from = cast<float>(tree.frame.to_tree(point));
    const float margin = TreeFrame::margin * (1 + max_norm(from));
    const auto in_reach = [&](float distance) { return distance - margin <= max(reach, 0.0) * tree.frame.scale; };

    std::array<std::pair<float, std::uint32_t>, TreeView::most_levels * group_size> stack;
    std::size_t size = 1;
    while (size > 0) {
        const auto [distance, child] = stack[--size];
        if (!in_reach(distance)) continue;
        float distances[group_size] = {};
        if ((child & TreeNode::leaf_flag) != 0) {
            const std::uint32_t leaf = child - TreeNode::leaf_flag;
            if (!tree.prisms.empty()) {
                with_simd([&](auto simd) { prism_distances<simd()>(tree.prisms[leaf], from, distances); });
            }
            for (std::uint32_t item = tree.starts[leaf]; item < tree.starts[leaf + 1]; ++item) {
                if (in_reach(distances[item - tree.starts[leaf]])) measure(item);
            }
            continue;
        }
        with_simd([&](auto simd) { box_distances<simd()>(tree.nodes[child], from, distances); });
        const std::size_t first = size;
        for (unsigned lane = 0; lane < group_size && tree.nodes[child].child[lane] != 0; ++lane) {
            if (!in_reach(distances[lane])) continue;
            std::size_t place = size++;
            for (; place > first && stack[place - 1].first < distances[lane]; --place) stack[place] = stack[place - 1];
            stack[place] = {distances[lane], tree.nodes[child].child[lane]};
        }
    }
}

}  // namespace carom
