#pragma once

#include <array>
#include <bit>

#include "collision/src/bvh16.hpp"

// A BVH with four children to a node and one item to a leaf, for a GPU, whose threads each test a node of their own and
// pay for every memory read. Like the `Bvh16` that it is made from, it only culls.
namespace carom {

/// Quick, approximate arithmetic on one float, for tests that only cull. SIMD code has the same for whole registers.
struct OneLane {
    using Real = float;

    /// a b + c, rounded once or twice.
    [[nodiscard]] CAROM_HOST_DEVICE static float fuse(float a, float b, float c) {
#ifdef __CUDA_ARCH__
        return fmaf(a, b, c);
#else
        return a * b + c;
#endif
    }

    /// The value must be well inside the range of a float.
    [[nodiscard]] CAROM_HOST_DEVICE static float inverse(float value) {
#ifdef __CUDA_ARCH__
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
        return value;
#else
        return 1 / value;
#endif
    }

    [[nodiscard]] CAROM_HOST_DEVICE static float inverse_root(float value) {
#ifdef __CUDA_ARCH__
        return rsqrtf(value);
#else
        return 1 / sqrt(value);
#endif
    }
};

/// A `BvhRay` prepared for the slab test.
struct alignas(8) SlabRay {
    Vec3f from;
    float radius;
    Vec3f rate;  ///< One over its move.

    [[nodiscard]] CAROM_HOST_DEVICE static SlabRay of(const BvhRay& ray) {
        const auto per = [](float along) { return OneLane::inverse(abs(along) > 1e-20F ? along : 1e-20F); };
        return {ray.from, ray.radius, {per(ray.move.x), per(ray.move.y), per(ray.move.z)}};
    }
    [[nodiscard]] CAROM_HOST_DEVICE Vec3f move() const {
        return {OneLane::inverse(rate.x), OneLane::inverse(rate.y), OneLane::inverse(rate.z)};
    }
};

/// The children's boxes, quantised to a byte for each side and rounded outward, so that a node takes only three reads
/// (after Ylitie, Karras and Laine, 2017).
struct alignas(16) Bvh4Node {
    static constexpr unsigned width = 4;
    /// In a float of this size, the second byte counts whole numbers, so a side becomes a float without a conversion.
    static constexpr float quantum_base = 0x1p15F;

    /// The origin of the quantisation grid. On an axis where a box is unbounded it is NaN, and so culls nothing.
    Vec3f origin;
    std::uint32_t first;        ///< The first child's index. The others follow.
    std::uint32_t sides[3][2];  ///< For each axis, the low sides and the high ones, a byte a child.
    /// For each axis, the upper half of the float that is the grid's spacing. Then a bit for each child that exists,
    /// and one that says whether the children are leaves.
    std::uint32_t packed[2];

    [[nodiscard]] constexpr float spacing(int axis) const {
        return std::bit_cast<float>(axis == 1 ? packed[0] << 16 : packed[axis / 2] & 0xffff0000);
    }
    [[nodiscard]] constexpr unsigned children() const { return packed[1] & ((1U << width) - 1); }
    [[nodiscard]] constexpr bool has_leaves() const { return (packed[1] & 1U << width) != 0; }

    /// The slab test: the fractions of its move, up to `limit`, at which a ray enters and leaves a child's box. If it
    /// misses, the first is the greater.
    [[nodiscard]] CAROM_HOST_DEVICE std::array<float, 2> slab_test(const SlabRay& ray, unsigned child,
                                                                   float limit) const {
        float enters = 0, exits = limit;
        for (int axis = 0; axis < 3; ++axis) {
            const float rate = ray.rate[axis], to_origin = (origin[axis] - ray.from[axis]) * rate;
            const auto fraction_at = [&](bool high, float radius) {
                return OneLane::fuse(dequantise(high ? sides[axis][1] : sides[axis][0], child), spacing(axis) * rate,
                                     OneLane::fuse(radius, abs(rate), to_origin));
            };
            enters = max(fraction_at(rate < 0, -ray.radius), enters);
            exits = min(fraction_at(!(rate < 0), ray.radius), exits);
        }
        return {enters, exits};
    }

    /// A lower bound of the distance from a point to a child's box.
    [[nodiscard]] CAROM_HOST_DEVICE float distance(const Vec3f& point, unsigned child) const {
        Vec3f outside;
        for (int axis = 0; axis < 3; ++axis) {
            const auto side = [&](int end) {
                return dequantise(sides[axis][end], child) * spacing(axis) + origin[axis];
            };
            // The limit keeps the length from overflowing.
            outside[axis] = min(max(max(side(0) - point[axis], point[axis] - side(1)), 0.0F), 1e18F);
        }
        return length(outside);
    }

    [[nodiscard]] CAROM_HOST_DEVICE static float dequantise(std::uint32_t bytes, unsigned child) {
        constexpr auto first = std::bit_cast<std::uint32_t>(quantum_base);
#ifdef __CUDA_ARCH__
        return std::bit_cast<float>(__byte_perm(first, bytes, 0x3240 | child << 4));
#else
        return std::bit_cast<float>(first | (bytes >> 8 * child & 0xff) << 8);
#endif
    }
};

/// The four planes of `TrianglePlanes`, or zeros, which cull nothing.
struct alignas(16) Bvh4Leaf : OneLane {
    float planes[4][4];

    [[nodiscard]] CAROM_HOST_DEVICE float along(int plane, const Vec3f& vector, float start = 0) const {
        const float* normal = planes[plane];
        return fuse(normal[0], vector.x, fuse(normal[1], vector.y, fuse(normal[2], vector.z, start)));
    }
    [[nodiscard]] CAROM_HOST_DEVICE float height(int plane, const Vec3f& point) const {
        return along(plane, point, -planes[plane][3]);
    }
    [[nodiscard]] CAROM_HOST_DEVICE static float first_root(float b, float c, float discriminant) {
        return c / (sqrt(max(discriminant, 0.0F)) - b);
    }
    /// A lower bound of the fraction of its move at which a ray touches the item.
    [[nodiscard]] CAROM_HOST_DEVICE float earliest(const SlabRay& ray) const {
        if (BvhRay::thin(ray.radius)) return earliest_touch<true>(*this, ray.from, ray.move(), ray.radius);
        return earliest_touch<false>(*this, ray.from, ray.move(), ray.radius);
    }
};

struct Bvh4 {
    static constexpr unsigned most_levels = 32;

    std::vector<Bvh4Node> nodes;  ///< The root comes first.
    std::vector<Bvh4Leaf> leaves;
    std::vector<std::uint32_t> items;  ///< Of the leaves.

    /// `triangles` are the items of `wide`, or empty if its items are not triangles.
    Bvh4(const BvhView& wide, std::span<const Triangle> triangles, const Workers& workers);
};

/// Calls `visit(leaf)` for every leaf that is reached through children with a finite `distance(node, child)`, the
/// nearer ones first.
template <typename Distance, typename Visit>
CAROM_HOST_DEVICE inline void descend(const Bvh4View& bvh, const Distance& distance, const Visit& visit) {
    constexpr std::uint32_t leaf_flag = 1U << 31;
    std::uint32_t stack[(Bvh4Node::width - 1) * Bvh4::most_levels + 1];
    stack[0] = 0;
    for (unsigned size = 1; size > 0;) {
        // A GPU's threads wait for each other at the end of this loop, so they test their leaves together.
        while (size > 0 && stack[size - 1] < leaf_flag) {
            const Bvh4Node node = bvh.nodes[stack[--size]];
            float distances[Bvh4Node::width];
            for (unsigned child = 0; child < Bvh4Node::width; ++child)
                distances[child] = (node.children() >> child & 1) != 0 ? distance(node, child) : float(infinity);
            const unsigned first = size;
            for (unsigned child = 0; child < Bvh4Node::width; ++child) {
                if (distances[child] == float(infinity)) continue;
                unsigned place = first;
                for (unsigned other = 0; other < Bvh4Node::width; ++other) {
                    const bool further =
                        other < child ? distances[other] >= distances[child] : distances[other] > distances[child];
                    place += further && distances[other] != float(infinity) ? 1 : 0;
                }
                stack[place] = node.first + child + (node.has_leaves() ? leaf_flag : 0);
                ++size;
            }
        }
        if (size > 0) visit(stack[--size] - leaf_flag);
    }
}

/// Calls `visit(item, fraction)` for each item that a cast may touch by the fraction `horizon`. `visit` may lower that.
template <typename Visit>
CAROM_HOST_DEVICE inline void traverse_bvh4(const BvhView& bvh, const Cast& cast, const double& horizon,
                                            const Visit& visit) {
    const SlabRay ray = SlabRay::of(BvhRay::of(bvh.frame, cast));
    const auto limit = [&] { return float(min(horizon, 1.0)); };
    const auto entry = [&](const Bvh4Node& node, unsigned child) {
        const auto [enters, exits] = node.slab_test(ray, child, limit());
        return enters <= exits ? enters : float(infinity);
    };
    descend(bvh.bvh4, entry, [&](std::uint32_t leaf) {
        const float fraction = Bvh4Leaf(bvh.bvh4.leaves[leaf]).earliest(ray);
        if (fraction <= limit()) visit(bvh.bvh4.items[leaf], fraction);
    });
}

/// Calls `measure(item)` for every item whose box is within `reach` of a point. `measure` may lower `reach`.
template <typename Measure>
CAROM_HOST_DEVICE inline void find_nearest_bvh4(const BvhView& bvh, const Vec3d& point, const double& reach,
                                                const Measure& measure) {
    const Vec3f from = cast<float>(bvh.frame.to_bvh(point));
    const auto distance = [&](const Bvh4Node& node, unsigned child) {
        const float limit = float(max(reach, 0.0) * bvh.frame.scale) + BvhFrame::margin * (1 + max_norm(from));
        const float found = node.distance(from, child);
        return found <= limit ? found : float(infinity);
    };
    descend(bvh.bvh4, distance, [&](std::uint32_t leaf) { measure(bvh.bvh4.items[leaf]); });
}

}  // namespace carom
