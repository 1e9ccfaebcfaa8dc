#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "carom/collision/sweep.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"
#include "parallel/src/memory.hpp"

// A bounding volume hierarchy (BVH) of axis-aligned boxes in float, with 16 children to a node. It only culls: it may
// report an item that is not touched, but never misses one that is, so no result depends on its shape.
namespace carom {

struct alignas(64) Bvh16Node {
    static constexpr std::uint32_t leaf_flag = 1U << 25;

    float sides[3][2][group_size];    ///< By axis, the children's low and high sides. An unused box is empty.
    std::uint32_t child[group_size];  ///< A node's index, or a leaf's with `leaf_flag`.
};

/// The planes that cull a leaf's triangles. For each: its face, then three that stand on its edges and face outward.
struct alignas(64) TrianglePlanes {
    float planes[4][4][group_size];  ///< Each is a unit normal and an offset.
};

/// The coordinates of a BVH, which put its contents within 1 of the origin, to make the most of a float's precision.
struct BvhFrame {
    /// Far more than a float's rounding error within a few units of the origin, and far less than most triangles.
    static constexpr float margin = 0x1p-19F;

    Vec3d centre;
    double scale = 1;

    [[nodiscard]] constexpr Vec3d to_bvh(const Vec3d& point) const { return (point - centre) * scale; }
};

struct Bvh4Node;
struct Bvh4Leaf;

/// The arrays of a `Bvh4`, which a GPU uses in place of a `Bvh16`.
struct Bvh4View {
    std::span<const Bvh4Node> nodes;
    const Bvh4Leaf* leaves = nullptr;
    const std::uint32_t* items = nullptr;

    [[nodiscard]] constexpr bool empty() const { return nodes.empty(); }
};

struct BvhView {
    static constexpr unsigned most_levels = 24;

    std::span<const Bvh16Node> nodes;                 ///< The root comes first. None if there are no items.
    std::span<const std::uint32_t> starts;            ///< Each leaf's first item, and then the number of items.
    std::span<const TrianglePlanes> triangle_planes;  ///< One a leaf, if the items are triangles.
    BvhFrame frame;
    Bounds bounds;
    Bvh4View bvh4{};  ///< On a GPU, this replaces the three arrays above.

    [[nodiscard]] constexpr bool empty() const { return nodes.empty() && bvh4.empty(); }
    [[nodiscard]] constexpr BvhView with(const Bvh4View& to) const { return {{}, {}, {}, frame, bounds, to}; }

    /// Calls `visit(leaf, low, high)` with each leaf's index and box.
    template <typename Visit>
    void for_each_leaf(const Visit& visit) const {
        for (const Bvh16Node& node : nodes) {
            for (unsigned lane = 0; lane < group_size; ++lane) {
                if ((node.child[lane] & Bvh16Node::leaf_flag) == 0) continue;
                const auto& [x, y, z] = node.sides;
                visit(node.child[lane] - Bvh16Node::leaf_flag, Vec3f{x[0][lane], y[0][lane], z[0][lane]},
                      Vec3f{x[1][lane], y[1][lane], z[1][lane]});
            }
        }
    }
};

/// An item's box in a BVH's frame, while the BVH is being built.
struct BvhItem {
    Vec3f low, high;
    std::uint32_t number;
};

struct BvhBox {
    Vec3f low = splat(float(infinity)), high = -low;

    BvhBox() = default;
    explicit BvhBox(std::span<const BvhItem> items) {
        for (const BvhItem& item : items) include(item.low, item.high);
    }

    void include(const Vec3f& from, const Vec3f& to) { low = min(low, from), high = max(high, to); }
    /// Half the surface area of its part within 1 of the origin, so that even an unbounded box has one.
    [[nodiscard]] float area() const {
        const Vec3f size = max(min(high, splat(1.0F)) - max(low, splat(-1.0F)), Vec3f{});
        return size.x * size.y + size.y * size.z + size.z * size.x;
    }
};

/// Partitions the items in two by the binned surface area heuristic (Wald, 2007), or at the median if `by_count`, and
/// returns the size of the first part. A leaf costs the same however full it is, so the cost counts leaves, not items.
[[nodiscard]] std::size_t split_items(std::span<BvhItem> items, unsigned leaf_size, bool by_count);

class Bvh16 {
public:
    using BoundsOf = std::function<Bounds(std::size_t item)>;

    Bvh16() = default;
    /// Builds it over `count` items, with at most `leaf_size` in a leaf. Their boxes may be unbounded.
    Bvh16(std::size_t count, const BoundsOf& bounds_of, unsigned leaf_size, const Workers& workers);

    /// The BVH numbers its items in the order of its leaves. This gives the number that each had before.
    [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }

    /// Lets the leaves cull their triangles, which must be in the BVH's order.
    void add_triangle_planes(std::span<const Triangle> triangles, const Workers& workers);

    [[nodiscard]] BvhView view() const { return {nodes_, starts_, triangle_planes_, frame_, bounds_}; }

private:
    void build(std::vector<BvhItem>& items, unsigned leaf_size, const Workers& workers);

    PagedVector<Bvh16Node> nodes_;
    std::vector<std::uint32_t> starts_, order_;
    PagedVector<TrianglePlanes> triangle_planes_;
    BvhFrame frame_;
    Bounds bounds_;
};

/// A cast in float, in a BVH's frame, with its radius enlarged to cover the rounding.
struct BvhRay {
    static constexpr float never = 2;  ///< A fraction beyond the end of every move.

    Vec3f from, move;
    float radius;

    [[nodiscard]] CAROM_HOST_DEVICE static BvhRay of(const BvhFrame& frame, const Cast& given) {
        const Vec3d start = frame.to_bvh(given.from), stride = given.move * frame.scale;
        const double rounding = BvhFrame::margin * (1 + max_norm(start) + max_norm(stride));
        const double reach = given.radius * frame.scale * (1 + BvhFrame::margin) + rounding;
        return {cast<float>(start), cast<float>(stride), float(reach)};
    }

    /// Whether a radius is hardly more than the margin, as a point's is.
    [[nodiscard]] static constexpr bool thin(float radius) { return radius < 16 * BvhFrame::margin; }
};

/// A lower bound of the fraction of its move at which a ray touches a triangle, or each of a register of triangles. It
/// saves most triangles their exact sweep. `planes` gives a vector's component `along` each of the four planes of
/// `TrianglePlanes`, and a point's `height` above each. Its `fuse` is a b + c, and its `first_root` is a lower bound of
/// a `Quadratic`'s first root.
template <bool thin, typename Planes, typename Real>
[[nodiscard]] CAROM_HOST_DEVICE inline Real earliest_touch(const Planes& planes, const Vec3<Real>& from,
                                                           const Vec3<Real>& move, Real radius) {
    const Real start = planes.height(0, from), climb = planes.along(0, move);
    const Real per_climb = 1.0F / select(abs(climb) > 1e-20F, climb, Real(1e-20F));
    const Real level = -start * per_climb, spread = radius * abs(per_climb);
    const Real entry = max(level - spread, Real(0.0F)), exit = min(level + spread, Real(1.0F));
    const Vec3<Real> at{Planes::fuse(move.x, entry, from.x), Planes::fuse(move.y, entry, from.y),
                        Planes::fuse(move.z, entry, from.z)};
    if constexpr (thin) {
        // A thin ray is seldom near the plane for long, so testing its point of entry culls nearly as well as its path.
        const Real beyond = max(max(planes.height(1, at), planes.height(2, at)), planes.height(3, at));
        const Real reach = Planes::fuse(exit - entry, abs(move.x) + abs(move.y) + abs(move.z), radius);
        return select(max(entry - exit, beyond - reach) <= 0.0F, entry, Real(BvhRay::never));
    } else {
        // A triangle is the intersection of three half-planes, so it is touched no sooner than the last of them.
        const Real height = Planes::fuse(climb, entry, start);
        Real wait(0.0F);
        for (int side = 1; side < 4; ++side) {
            // The `distance_equation` of the edge's line, seen end on.
            const Real beyond = planes.height(side, at), drift = planes.along(side, move);
            const Real a = Planes::fuse(drift, drift, square(climb)), b = Planes::fuse(beyond, drift, height * climb);
            const Real c = Planes::fuse(beyond, beyond, square(height) - square(radius));
            const Real swept = a * square(radius);
            const Real discriminant = swept - square(beyond * climb - height * drift);
            const Real root = Planes::first_root(b, c, discriminant);
            const Real reached = select((b < 0.0F) & (discriminant >= 0.0F), root, Real(BvhRay::never));
            // A ball much larger than the whole BVH makes these overflow, and then they must cull nothing.
            wait = select((beyond > 0.0F) & (c > 0.0F) & (swept < 1e37F), max(wait, reached), wait);
        }
        return select(entry <= exit, entry + wait, Real(BvhRay::never));
    }
}

}  // namespace carom
