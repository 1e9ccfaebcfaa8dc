#include "collision/src/traversal.hpp"

#include "parallel/src/lanes.hpp"

// This code only culls, so it may use fused multiply-adds where the processor has them.
namespace carom {
namespace {

/// A pending test: a ray's number in the top bits, and below that a child as `Bvh16Node` stores it.
using Task = std::uint32_t;
constexpr unsigned ray_shift = 26;
constexpr std::uint32_t index_mask = Bvh16Node::leaf_flag - 1;

/// The rays, prepared for the slab test. Along one axis, a ray enters a box at `side * rate + entry` and leaves it at
/// `side * rate + exit`.
struct Slabs {
    alignas(64) float rate[3][RayPacket::capacity], entry[3][RayPacket::capacity], exit[3][RayPacket::capacity];

    alignas(64) std::int32_t entry_side[3][RayPacket::capacity];  ///< The offset of the sides that it enters by.

    explicit Slabs(const RayPacket& rays) {
        for (unsigned first = 0; first < rays.count; first += Floats::size) {
            for (int axis = 0; axis < 3; ++axis) {
                const Floats move = load(&rays.move[axis][first]);
                const Floats inverse = 1.0F / select(abs(move) > 1e-20F, move, Floats(1e-20F));
                const Floats centre = -load(&rays.from[axis][first]) * inverse;
                const Floats spread = load(&rays.radius[first]) * abs(inverse);
                inverse.store_aligned(&rate[axis][first]);
                const Floats side = select(inverse < 0.0F, Floats(group_size), Floats(0.0F));
                xsimd::to_int(side + float(2 * group_size) * float(axis)).store_aligned(&entry_side[axis][first]);
                (centre - spread).store_aligned(&entry[axis][first]);
                (centre + spread).store_aligned(&exit[axis][first]);
            }
        }
    }
};

unsigned slab_test(const Bvh16Node& node, const Slabs& slabs, unsigned ray) {
    return test_group([&](unsigned lane) {
        Floats entry(0.0F), exit(1.0F);
        for (int axis = 0; axis < 3; ++axis) {
            const float rate = slabs.rate[axis][ray];
            const float* sides = &node.sides[0][0][0] + lane;
            const auto side = std::uint32_t(slabs.entry_side[axis][ray]);
            entry = max(entry, fused(load(sides + side), Floats(rate), Floats(slabs.entry[axis][ray])));
            exit = min(exit, fused(load(sides + (side ^ group_size)), Floats(rate), Floats(slabs.exit[axis][ray])));
        }
        return entry <= exit;
    });
}

/// The `TrianglePlanes` of as many triangles as a register holds.
struct PlaneLanes {
    const TrianglePlanes& triangle_planes;
    unsigned lane;

    [[nodiscard]] static Floats fuse(Floats a, Floats b, Floats c) { return fused(a, b, c); }
    [[nodiscard]] static Floats first_root(Floats b, Floats c, Floats discriminant) {
        const Floats below = fused(discriminant, rough_inverse_root(max(discriminant, Floats(1e-36F))), -b);
        return c * 0.996F * square(rough_inverse_root(max(below, Floats(1e-30F))));
    }
    [[nodiscard]] Floats along(int plane, const Vec3<Floats>& vector, Floats start = 0.0F) const {
        const auto& rows = triangle_planes.planes[plane];
        return fused(load(&rows[0][lane]), vector.x,
                     fused(load(&rows[1][lane]), vector.y, fused(load(&rows[2][lane]), vector.z, start)));
    }
    [[nodiscard]] Floats height(int plane, const Vec3<Floats>& point) const {
        return along(plane, point, -load(&triangle_planes.planes[plane][3][lane]));
    }
    [[nodiscard]] Vec3<Floats> normal(int plane) const {
        const auto& rows = triangle_planes.planes[plane];
        return {load(&rows[0][lane]), load(&rows[1][lane]), load(&rows[2][lane])};
    }

    /// A lower bound of how far a point lies outside the three edge planes. The triangle is behind any positive blend
    /// of two of them, and beyond a corner the blend chosen here faces the point. The margins cover the rounding errors
    /// of a thin triangle.
    [[nodiscard]] Floats beyond_edges(const Vec3<Floats>& point) const {
        const Floats margin = (max_norm(point) + 1.0F) * BvhFrame::margin;
        Floats beyond(0.0F);
        for (int side = 1; side < 4; ++side) {
            const int next = side % 3 + 1;
            const Floats one = height(side, point), other = height(next, point);
            const Floats cosine = dot(normal(side), normal(next));
            const Floats a = max(one - cosine * other, Floats(0.0F)), b = max(other - cosine * one, Floats(0.0F));
            const Floats size = length(normal(side) * a + normal(next) * b) + (a + b) * BvhFrame::margin;
            beyond = max(max(beyond, one), (a * (one - margin) + b * (other - margin)) / (size + 1e-18F));
        }
        return beyond;
    }
};

class Traversal {
public:
    Traversal(const BvhView& bvh, const RayPacket& rays, CandidateSink sink)
        : bvh_(bvh), rays_(rays), slabs_(rays), sink_(sink) {}

    void run() {
        for (unsigned ray = 0; ray < rays_.count; ++ray) pending_[pending_count_++] = ray << ray_shift;
        while (pending_count_ > 0) {
            test_nodes();
            if (leaf_count_ >= batch || pending_count_ == 0) test_leaves();
        }
    }

private:
    static constexpr unsigned batch = RayPacket::capacity;

    void test_nodes() {
        const unsigned count = pending_count_ < batch ? pending_count_ : batch;
        Task taken[batch];
        pending_count_ -= count;
        __builtin_memcpy(taken, &pending_[pending_count_], sizeof taken);
        unsigned pending = pending_count_, leaves = leaf_count_;
        Task children[(batch + 1) * group_size];
        unsigned found = 0;
        for (unsigned k = 0; k < count; ++k) {
            const Bvh16Node& node = bvh_.nodes.data()[taken[k] & index_mask];
            const unsigned hits = slab_test(node, slabs_, taken[k] >> ray_shift);
            found += append(&children[found], node.child, hits, taken[k] & ~(index_mask | Bvh16Node::leaf_flag));
        }
        for (unsigned first = 0; first < found; first += group_size) {
            const unsigned used = group_below(found - first), is_leaf = flagged(&children[first], Bvh16Node::leaf_flag);
            pending += append(&pending_[pending], &children[first], used & ~is_leaf);
            leaves += append(&leaves_[leaves], &children[first], used & is_leaf);
        }
        pending_count_ = pending;
        leaf_count_ = leaves;
    }

    /// A leaf's test is too long for the processor to read ahead into the next leaves by itself.
    [[gnu::always_inline]] void prefetch_leaf(unsigned leaf) const {
        constexpr std::size_t few = 512;  // So few stay in the cache, where prefetching them only costs time.
        if (leaf >= leaf_count_ || bvh_.triangle_planes.size() <= few) return;
        const TrianglePlanes& triangle_planes = bvh_.triangle_planes.data()[leaves_[leaf] & index_mask];
#pragma GCC unroll 16
        for (unsigned row = 0; row < 16; ++row) __builtin_prefetch(triangle_planes.planes[row / 4][row % 4]);
    }

    void test_leaves() {
        constexpr unsigned ahead = 8;
        for (unsigned leaf = 0; leaf < ahead; ++leaf) prefetch_leaf(leaf);
        for (unsigned first = 0; first < leaf_count_; first += batch) {
            const unsigned count = leaf_count_ - first < batch ? leaf_count_ - first : batch;
            alignas(64) float fractions[batch * group_size];
            std::uint32_t lanes[(batch + 1) * group_size];
            unsigned found = 0;
            std::uint32_t hits[batch];
            for (unsigned k = 0; k < count; ++k) {
                prefetch_leaf(first + k + ahead);
                hits[k] = test_leaf(leaves_[first + k], &fractions[k * group_size]);
            }
            for (unsigned k = 0; k < count; ++k) found += append(&lanes[found], lane_numbers, hits[k], k * group_size);
            Candidate candidates[batch * group_size];
            for (unsigned k = 0; k < found; ++k) {
                const Task task = leaves_[first + lanes[k] / group_size];
                candidates[k] = {task >> ray_shift, bvh_.starts.data()[task & index_mask] + lanes[k] % group_size,
                                 fractions[lanes[k]]};
            }
            if (found > 0) sink_({candidates, found});
        }
        leaf_count_ = 0;
    }

    unsigned test_leaf(Task task, float* fractions) const {
        const unsigned ray = task >> ray_shift;
        if (bvh_.triangle_planes.empty()) {
            fractions[0] = 0;
            return 1;
        }
        const TrianglePlanes& triangle_planes = bvh_.triangle_planes.data()[task & index_mask];
        const Vec3<Floats> from{rays_.from[0][ray], rays_.from[1][ray], rays_.from[2][ray]};
        const Vec3<Floats> move{rays_.move[0][ray], rays_.move[1][ray], rays_.move[2][ray]};
        const float radius = rays_.radius[ray];
        return test_group([&](unsigned lane) {
            const PlaneLanes planes{triangle_planes, lane};
            const Floats fraction = BvhRay::thin(radius) ? earliest_touch<true>(planes, from, move, Floats(radius))
                                                         : earliest_touch<false>(planes, from, move, Floats(radius));
            fraction.store_aligned(&fractions[lane]);
            return fraction <= 1.0F;
        });
    }

    const BvhView& bvh_;
    const RayPacket& rays_;
    const Slabs slabs_;
    CandidateSink sink_;
    Task pending_[(BvhView::most_levels + 1) * batch * group_size];
    Task leaves_[(batch + 5) * group_size];
    unsigned pending_count_ = 0, leaf_count_ = 0;
};

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void traverse_packet(const BvhView& bvh, const RayPacket& rays, CandidateSink sink) {
    Traversal(bvh, rays, sink).run();
}

template <Simd>
CAROM_SIMD_ENTRY void box_distances(const Bvh16Node& node, const Vec3f& point, float* distances) {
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
CAROM_SIMD_ENTRY float triangle_distances(const TrianglePlanes& triangle_planes, const Vec3f& point, float* distances) {
    const Vec3<Floats> at = cast<Floats>(point);
    for (unsigned lane = 0; lane < group_size; lane += Floats::size) {
        const PlaneLanes lanes{triangle_planes, lane};
        sqrt(square(lanes.height(0, at)) + square(lanes.beyond_edges(at))).store_unaligned(&distances[lane]);
    }
    float least[4];
    for (unsigned k = 0; k < 4; ++k) {
        least[k] = min(min(distances[k], distances[k + 4]), min(distances[k + 8], distances[k + 12]));
    }
    return min(min(least[0], least[1]), min(least[2], least[3]));
}

CAROM_SIMD_KERNEL(traverse_packet);
CAROM_SIMD_KERNEL(box_distances);
CAROM_SIMD_KERNEL(triangle_distances);

}  // namespace carom
