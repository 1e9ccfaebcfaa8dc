#include "collision/src/traversal.hpp"

#include "parallel/src/lanes.hpp"

// Nothing here reaches a result, so it may fuse multiplications and additions where the processor can.
namespace carom {
namespace {

/// A probe's number in the top bits, over a child as a node holds it.
using Visit = std::uint32_t;
constexpr unsigned probe_shift = 26;
constexpr std::uint32_t index_mask = TreeNode::leaf_flag - 1;

/// Along one axis, a probe enters a box at `side * rate + entry` and leaves it at `side * rate + exit`.
struct Slabs {
    alignas(64) float rate[3][Probes::capacity], entry[3][Probes::capacity], exit[3][Probes::capacity];

    alignas(64) std::int32_t entry_side[3][Probes::capacity];  ///< Where those sides start among a node's floats.

    explicit Slabs(const Probes& probes) {
        for (unsigned first = 0; first < probes.count; first += Floats::size) {
            for (int axis = 0; axis < 3; ++axis) {
                const Floats move = load(&probes.move[axis][first]);
                const Floats inverse = 1.0F / select(abs(move) > 1e-20F, move, Floats(1e-20F));
                const Floats centre = -load(&probes.from[axis][first]) * inverse;
                const Floats spread = load(&probes.radius[first]) * abs(inverse);
                inverse.store_aligned(&rate[axis][first]);
                xsimd::to_int(select(inverse < 0.0F, Floats(group_size), Floats(0.0F)) +
                              float(2 * group_size) * float(axis))
                    .store_aligned(&entry_side[axis][first]);
                (centre - spread).store_aligned(&entry[axis][first]);
                (centre + spread).store_aligned(&exit[axis][first]);
            }
        }
    }
};

unsigned boxes_met(const TreeNode& node, const Slabs& slabs, unsigned probe) {
    return test_group([&](unsigned lane) {
        Floats entry(0.0F), exit(1.0F);
        for (int axis = 0; axis < 3; ++axis) {
            const float rate = slabs.rate[axis][probe];
            const float* sides = &node.sides[0][0][0] + lane;
            const auto side = std::uint32_t(slabs.entry_side[axis][probe]);
            entry = max(entry, fused(load(sides + side), Floats(rate), Floats(slabs.entry[axis][probe])));
            exit = min(exit, fused(load(sides + (side ^ group_size)), Floats(rate), Floats(slabs.exit[axis][probe])));
        }
        return entry <= exit;
    });
}

/// A register's worth of a leaf's prisms.
struct PrismLanes {
    const Prisms& prisms;
    unsigned lane;

    [[nodiscard]] static Floats fuse(Floats a, Floats b, Floats c) { return fused(a, b, c); }
    [[nodiscard]] static Floats first_root(Floats b, Floats c, Floats discriminant) {
        const Floats below = fused(discriminant, rough_inverse_root(max(discriminant, Floats(1e-36F))), -b);
        return c * 0.996F * square(rough_inverse_root(max(below, Floats(1e-30F))));
    }
    [[nodiscard]] Floats along(int plane, const Vec3<Floats>& vector, Floats start = 0.0F) const {
        const auto& rows = prisms.planes[plane];
        return fused(load(&rows[0][lane]), vector.x,
                     fused(load(&rows[1][lane]), vector.y, fused(load(&rows[2][lane]), vector.z, start)));
    }
    [[nodiscard]] Floats height(int plane, const Vec3<Floats>& point) const {
        return along(plane, point, -load(&prisms.planes[plane][3][lane]));
    }
    [[nodiscard]] Vec3<Floats> normal(int plane) const {
        const auto& rows = prisms.planes[plane];
        return {load(&rows[0][lane]), load(&rows[1][lane]), load(&rows[2][lane])};
    }

    /// A lower bound of how far a point lies outside the prism. The prism is behind any positive blend of two of its
    /// sides, and beyond a corner the blend chosen here faces the point. The margins cover the rounding of a sliver's.
    [[nodiscard]] Floats beyond_rim(const Vec3<Floats>& point) const {
        const Floats margin = (max_norm(point) + 1.0F) * TreeFrame::margin;
        Floats beyond(0.0F);
        for (int side = 1; side < 4; ++side) {
            const int next = side % 3 + 1;
            const Floats one = height(side, point), other = height(next, point),
                         cosine = dot(normal(side), normal(next));
            const Floats first = max(one - cosine * other, Floats(0.0F)),
                         second = max(other - cosine * one, Floats(0.0F));
            const Floats size =
                length(normal(side) * first + normal(next) * second) + (first + second) * TreeFrame::margin;
            beyond = max(max(beyond, one), (first * (one - margin) + second * (other - margin)) / (size + 1e-18F));
        }
        return beyond;
    }
};

class Walk {
public:
    Walk(const TreeView& tree, const Probes& probes, CandidateSink sink)
        : tree_(tree), probes_(probes), slabs_(probes), sink_(sink) {}

    void run() {
        for (unsigned probe = 0; probe < probes_.count; ++probe) pending_[pending_count_++] = probe << probe_shift;
        while (pending_count_ > 0) {
            open_nodes();
            if (leaf_count_ >= wave || pending_count_ == 0) open_leaves();
        }
    }

private:
    static constexpr unsigned wave = Probes::capacity;

    void open_nodes() {
        const unsigned count = pending_count_ < wave ? pending_count_ : wave;
        Visit taken[wave];
        pending_count_ -= count;
        __builtin_memcpy(taken, &pending_[pending_count_], sizeof taken);
        unsigned pending = pending_count_, leaves = leaf_count_;
        Visit children[(wave + 1) * group_size];
        unsigned found = 0;
        for (unsigned k = 0; k < count; ++k) {
            const TreeNode& node = tree_.nodes.data()[taken[k] & index_mask];
            const unsigned met = boxes_met(node, slabs_, taken[k] >> probe_shift);
            found += append(&children[found], node.child, met, taken[k] & ~(index_mask | TreeNode::leaf_flag));
        }
        for (unsigned first = 0; first < found; first += group_size) {
            const unsigned used = group_below(found - first), is_leaf = flagged(&children[first], TreeNode::leaf_flag);
            pending += append(&pending_[pending], &children[first], used & ~is_leaf);
            leaves += append(&leaves_[leaves], &children[first], used & is_leaf);
        }
        pending_count_ = pending;
        leaf_count_ = leaves;
    }

    /// A leaf's test is too long for the processor to start on the next ones' memory by itself.
    [[gnu::always_inline]] void fetch_leaf(unsigned leaf) const {
        constexpr std::size_t few = 512;  // These stay so near in the cache that asking for them only costs.
        if (leaf >= leaf_count_ || tree_.prisms.size() <= few) return;
        const Prisms& prisms = tree_.prisms.data()[leaves_[leaf] & index_mask];
#pragma GCC unroll 16
        for (unsigned row = 0; row < 16; ++row) __builtin_prefetch(prisms.planes[row / 4][row % 4]);
    }

    void open_leaves() {
        constexpr unsigned ahead = 8;
        for (unsigned leaf = 0; leaf < ahead; ++leaf) fetch_leaf(leaf);
        for (unsigned first = 0; first < leaf_count_; first += wave) {
            const unsigned count = leaf_count_ - first < wave ? leaf_count_ - first : wave;
            alignas(64) float shares[wave * group_size];
            std::uint32_t lanes[(wave + 1) * group_size];
            unsigned found = 0;
            std::uint32_t met[wave];
            for (unsigned k = 0; k < count; ++k) {
                fetch_leaf(first + k + ahead);
                met[k] = items_met(leaves_[first + k], &shares[k * group_size]);
            }
            for (unsigned k = 0; k < count; ++k) found += append(&lanes[found], lane_numbers, met[k], k * group_size);
            Candidate candidates[wave * group_size];
            for (unsigned k = 0; k < found; ++k) {
                const Visit visit = leaves_[first + lanes[k] / group_size];
                candidates[k] = {visit >> probe_shift, tree_.starts.data()[visit & index_mask] + lanes[k] % group_size,
                                 shares[lanes[k]]};
            }
            if (found > 0) sink_({candidates, found});
        }
        leaf_count_ = 0;
    }

    unsigned items_met(Visit visit, float* shares) const {
        const unsigned probe = visit >> probe_shift;
        if (tree_.prisms.empty()) {
            shares[0] = 0;
            return 1;
        }
        const Prisms& prisms = tree_.prisms.data()[visit & index_mask];
        const Vec3<Floats> from{probes_.from[0][probe], probes_.from[1][probe], probes_.from[2][probe]};
        const Vec3<Floats> move{probes_.move[0][probe], probes_.move[1][probe], probes_.move[2][probe]};
        const float radius = probes_.radius[probe];
        return test_group([&](unsigned lane) {
            const Floats share = Probe::thin(radius)
                                     ? earliest_touch<true>(PrismLanes{prisms, lane}, from, move, Floats(radius))
                                     : earliest_touch<false>(PrismLanes{prisms, lane}, from, move, Floats(radius));
            share.store_aligned(&shares[lane]);
            return share <= 1.0F;
        });
    }

    const TreeView& tree_;
    const Probes& probes_;
    const Slabs slabs_;
    CandidateSink sink_;
    Visit pending_[(TreeView::most_levels + 1) * wave * group_size];
    Visit leaves_[(wave + 5) * group_size];
    unsigned pending_count_ = 0, leaf_count_ = 0;
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void walk_probes(const TreeView& tree, const Probes& probes, CandidateSink sink) {
    Walk(tree, probes, sink).run();
}

template <Simd>
CAROM_SIMD_ENTRY void box_distances(const TreeNode& node, const Vec3f& point, float* distances) {
    for (unsigned lane = 0; lane < group_size; lane += Floats::size) {
        Vec3<Floats> outside;
        for (int axis = 0; axis < 3; ++axis) {
            const Floats below = load(&node.sides[axis][0][lane]) - point[axis];
            outside[axis] = max(max(below, point[axis] - load(&node.sides[axis][1][lane])), Floats(0.0F));
        }
        length(outside).store_unaligned(&distances[lane]);
    }
}

template <Simd>
CAROM_SIMD_ENTRY float prism_distances(const Prisms& prisms, const Vec3f& point, float* distances) {
    const Vec3<Floats> at = cast<Floats>(point);
    for (unsigned lane = 0; lane < group_size; lane += Floats::size) {
        const PrismLanes lanes{prisms, lane};
        sqrt(square(lanes.height(0, at)) + square(lanes.beyond_rim(at))).store_unaligned(&distances[lane]);
    }
    float least[4];
    for (unsigned k = 0; k < 4; ++k) {
        least[k] = min(min(distances[k], distances[k + 4]), min(distances[k + 8], distances[k + 12]));
    }
    return min(min(least[0], least[1]), min(least[2], least[3]));
}

template void walk_probes<built_simd>(const TreeView&, const Probes&, CandidateSink);
template void box_distances<built_simd>(const TreeNode&, const Vec3f&, float*);
template float prism_distances<built_simd>(const Prisms&, const Vec3f&, float*);

}  // namespace carom
