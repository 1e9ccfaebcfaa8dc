#pragma once

#include <algorithm>

#include "collision/src/bvh4.hpp"

// BVH traversals: for the items that some casts may touch, and for those that may be nearest to a point.
namespace carom {

/// A packet of `BvhRay`s, laid out for SIMD code.
struct RayPacket {
    static constexpr unsigned capacity = 64;

    alignas(64) float from[3][capacity], move[3][capacity], radius[capacity];
    unsigned count = 0;

    void add(const BvhFrame& frame, const Cast& cast) {
        const BvhRay ray = BvhRay::of(frame, cast);
        for (int axis = 0; axis < 3; ++axis) {
            from[axis][count] = ray.from[axis];
            move[axis][count] = ray.move[axis];
        }
        radius[count++] = ray.radius;
    }
};

/// An item that a ray may touch, though not before `fraction` of its move.
struct Candidate {
    std::uint32_t ray, item;
    float fraction;
};

using CandidateSink = Callback<std::span<const Candidate>>;

/// Traverses the BVH with all the rays, interleaved. There is no branch to mispredict, and while one ray waits for
/// memory the others go on.
template <Simd>
void traverse_packet(const BvhView& bvh, const RayPacket& rays, CandidateSink sink);

/// Calls `visit(candidates)`, maybe several times, with every item that a ray may touch.
template <typename Visit>
void for_candidates(const BvhView& bvh, const RayPacket& rays, const Visit& visit) {
    with_simd([&](auto simd) { traverse_packet<simd()>(bvh, rays, CandidateSink::to(visit)); });
}

/// `traverse_bvh4` for the emulator. It is not a template, so that it is not inlined into every query on the CPU.
void traverse_bvh4_into(const BvhView& bvh, const Cast& cast, const double& horizon, CandidateSink sink);

/// Calls `visit(item, fraction)` for every item that one cast may touch. It may skip the items that cannot be touched
/// by the fraction `horizon`, which `visit` may lower.
template <typename Visit>
CAROM_HOST_DEVICE inline void for_candidates(const BvhView& bvh, const Cast& cast, const Visit& visit,
                                             const double& horizon = 1) {
    if (bvh.empty() || !bvh.bounds.overlaps(cast.bounds())) return;
#ifdef __CUDA_ARCH__
    traverse_bvh4(bvh, cast, horizon, visit);
#else
    const auto visit_each = [&](std::span<const Candidate> candidates) {
        for (const Candidate& candidate : candidates) visit(candidate.item, candidate.fraction);
    };
    if (!bvh.bvh4.empty()) return traverse_bvh4_into(bvh, cast, horizon, CandidateSink::to(visit_each));
    RayPacket rays;
    rays.add(bvh.frame, cast);
    for_candidates(bvh, rays, visit_each);
#endif
}

/// Writes a lower bound of the distance from a point to each of a node's boxes, in the BVH's frame.
template <Simd>
void box_distances(const Bvh16Node& node, const Vec3f& point, float* distances);

/// Writes a lower bound of the distance from a point to each of a leaf's triangles, and returns the least.
template <Simd>
float triangle_distances(const TrianglePlanes& triangle_planes, const Vec3f& point, float* distances);

/// `for_nearest` for a `Bvh16`.
template <typename Measure>
void find_nearest_bvh16(const BvhView& bvh, const Vec3d& point, const double& reach, const Measure& measure) {
    const Vec3f from = cast<float>(bvh.frame.to_bvh(point));
    const float margin = BvhFrame::margin * (1 + max_norm(from));
    // For a very distant point, the floats overflow to NaN, which must cull nothing.
    const auto in_reach = [&](float distance) { return !(distance - margin > max(reach, 0.0) * bvh.frame.scale); };

    std::array<std::pair<float, std::uint32_t>, BvhView::most_levels * group_size> stack;
    std::size_t size = 1;
    while (size > 0) {
        const auto [distance, child] = stack[--size];
        if (!in_reach(distance)) continue;
        float distances[group_size] = {};
        if ((child & Bvh16Node::leaf_flag) != 0) {
            const std::uint32_t leaf = child - Bvh16Node::leaf_flag;
            const std::uint32_t first = bvh.starts[leaf], count = bvh.starts[leaf + 1] - first;
            float least = 0;
            if (!bvh.triangle_planes.empty()) {
                least = with_simd(
                    [&](auto simd) { return triangle_distances<simd()>(bvh.triangle_planes[leaf], from, distances); });
            }
            if (!in_reach(least)) continue;
            // The triangle with the least bound goes first, because it puts most of the others out of reach.
            const auto best = std::uint32_t(std::min_element(distances, distances + count) - distances);
            measure(first + best);
            for (std::uint32_t lane = 0; lane < count; ++lane) {
                if (lane != best && in_reach(distances[lane])) measure(first + lane);
            }
            continue;
        }
        with_simd([&](auto simd) { box_distances<simd()>(bvh.nodes[child], from, distances); });
        const std::size_t first = size;
        for (unsigned lane = 0; lane < group_size && bvh.nodes[child].child[lane] != 0; ++lane) {
            if (!in_reach(distances[lane])) continue;
            std::size_t place = size++;
            for (; place > first && stack[place - 1].first < distances[lane]; --place) stack[place] = stack[place - 1];
            stack[place] = {distances[lane], bvh.nodes[child].child[lane]};
        }
    }
}

/// Calls `measure(item)` for every item that may lie within `reach` of a point, the nearest boxes first.
/// `measure` may lower `reach`.
template <typename Measure>
CAROM_HOST_DEVICE void for_nearest(const BvhView& bvh, const Vec3d& point, const double& reach,
                                   const Measure& measure) {
    if (!bvh.bvh4.empty()) find_nearest_bvh4(bvh, point, reach, measure);
#ifndef __CUDA_ARCH__
    if (!bvh.nodes.empty()) find_nearest_bvh16(bvh, point, reach, measure);
#endif
}

}  // namespace carom
