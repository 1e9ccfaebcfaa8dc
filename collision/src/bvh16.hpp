#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "carom/collision/sweep.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"
#include "parallel/src/pages.hpp"

// A tree of boxes, 16 wide and in float. It only culls: it may offer an item that is not touched, and never withholds
// one that is, so no result depends on its shape.
namespace carom {

struct alignas(64) Bvh16Node {
    static constexpr std::uint32_t leaf_flag = 1U << 25;

    float sides[3][2][group_size];    ///< For each axis, the children's low and high sides. No child: an empty box.
    std::uint32_t child[group_size];  ///< A node's index, or a leaf's with `leaf_flag`.
};

/// For up to 16 triangles: the plane of the face, then the planes that stand on its three edges and face outward.
struct alignas(64) TrianglePlanes {
    float planes[4][4][group_size];  ///< Each is a unit normal and an offset.
};

/// The tree's own coordinates put its contents within 1 of the origin, where float is at its best.
struct BvhFrame {
    /// Far more than float's rounding within a few units of the origin, and far less than most triangles.
    static constexpr float margin = 0x1p-19F;

    Vec3d centre;
    double scale = 1;

    [[nodiscard]] constexpr Vec3d to_bvh(const Vec3d& point) const { return (point - centre) * scale; }
};

struct Bvh4Node;
struct Bvh4Leaf;

/// Of a `Bvh4`.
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
    Bvh4View bvh4{};  ///< On a GPU, this stands in for the three arrays above.

    [[nodiscard]] constexpr bool empty() const { return nodes.empty() && bvh4.empty(); }
    [[nodiscard]] constexpr BvhView narrowed(const Bvh4View& to) const { return {{}, {}, {}, frame, bounds, to}; }
};

class Bvh16 {
public:
    Bvh16() = default;
    /// Over `count` items, `leaf_size` of them at most to a leaf. Boxes may be infinite.
    template <typename BoundsOf>
    Bvh16(std::size_t count, const BoundsOf& bounds_of, unsigned leaf_size, const Workers& workers) {
        Bounds finite;
        for (std::size_t item = 0; item < count; ++item) measure(bounds_of(item), finite);
        fit_frame(finite);
        std::vector<Item> items(count);
        workers.for_ranges(count, 1 << 14, [&](std::size_t first, std::size_t end) {
            for (std::size_t item = first; item < end; ++item) items[item] = make_item(bounds_of(item), item);
        });
        build(items, leaf_size, workers);
    }

    /// The tree numbers its items in the order of its leaves. This gives the number that each had before.
    [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }

    /// Lets the leaves cull their triangles, which must be in the tree's order.
    void add_triangle_planes(std::span<const Triangle> triangles, const Workers& workers);

    [[nodiscard]] BvhView view() const { return {nodes_, starts_, triangle_planes_, frame_, bounds_}; }

    struct Item {
        Vec3f low, high;
        std::uint32_t number;
    };

    struct Box {
        Vec3f low = splat(float(infinity)), high = -low;

        [[nodiscard]] static Box around(std::span<const Item> items);
        void include(const Vec3f& from, const Vec3f& to) { *this = {min(low, from), max(high, to)}; }
        /// Half the surface of its part near the origin, so that an endless box has one too.
        [[nodiscard]] float area() const {
            const Vec3f size = max(min(high, splat(1.0F)) - max(low, splat(-1.0F)), Vec3f{});
            return size.x * size.y + size.y * size.z + size.z * size.x;
        }
    };

    /// Reorders the items into two runs, by the surface area heuristic over bins, and returns the length of the first.
    /// A leaf costs the same however full it is, so cost counts leaves, and full ones come out cheapest.
    [[nodiscard]] static std::size_t split(std::span<Item> items, unsigned leaf_size, bool by_count);

private:
    void measure(const Bounds& item, Bounds& finite);
    void fit_frame(const Bounds& finite);
    [[nodiscard]] Item make_item(const Bounds& bounds, std::size_t number) const;
    void build(std::vector<Item>& items, unsigned leaf_size, const Workers& workers);

    PagedVector<Bvh16Node> nodes_;
    std::vector<std::uint32_t> starts_, order_;
    PagedVector<TrianglePlanes> triangle_planes_;
    BvhFrame frame_;
    Bounds bounds_;
};

}  // namespace carom
