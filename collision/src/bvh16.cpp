#include "collision/src/bvh16.hpp"

#include <algorithm>
#include <array>

namespace carom {
namespace {

using Items = std::span<BvhItem>;

/// Twice the centre of the part of an item's box that is within 1 of the origin.
Vec3f centroid(const BvhItem& item) { return max(item.low, splat(-1.0F)) + min(item.high, splat(1.0F)); }

/// Divides a node's items among its children.
std::vector<Items> children_of(Items items, unsigned leaf_size, unsigned level) {
    if (leaf_size == 1 && items.size() <= group_size) {
        std::vector<Items> singles(items.size());
        for (std::size_t item = 0; item < items.size(); ++item) singles[item] = items.subspan(item, 1);
        return singles;
    }

    // Splitting stops at the size of a nearly full subtree. That leaves the few nodes near the root part empty, and not
    // the many near the leaves.
    std::size_t subtree = leaf_size;
    while (subtree * 13 < items.size()) subtree *= 11;

    std::vector<Items> children{items};
    while (children.size() < group_size) {
        const auto largest = std::ranges::max_element(children, {}, &Items::size);
        const Items whole = *largest;
        if (whole.size() <= subtree) break;
        const std::size_t first = split_items(whole, leaf_size, level >= BvhView::most_levels / 2);
        *largest = whole.first(first);
        children.push_back(whole.subspan(first));
    }
    return children;
}

Bvh16Node node_over(std::span<const Items> children) {
    Bvh16Node node{};
    for (unsigned lane = 0; lane < group_size; ++lane) {
        const BvhBox box(lane < children.size() ? children[lane] : Items{});
        for (int axis = 0; axis < 3; ++axis) {
            node.sides[axis][0][lane] = box.low[axis];
            node.sides[axis][1][lane] = box.high[axis];
        }
    }
    return node;
}

}  // namespace

std::size_t split_items(Items items, unsigned leaf_size, bool by_count) {
    constexpr int bins = 16;
    BvhBox centroids;
    for (const BvhItem& item : items) centroids.include(centroid(item), centroid(item));
    const Vec3f size = centroids.high - centroids.low;
    const Vec3f per_bin{bins / (size.x + 1e-30F), bins / (size.y + 1e-30F), bins / (size.z + 1e-30F)};
    const auto bin_of = [&](const Vec3f& at, int axis) {
        return std::min(int((at[axis] - centroids.low[axis]) * per_bin[axis]), bins - 1);
    };

    std::array<std::array<BvhBox, bins>, 3> boxes;
    std::array<std::array<std::size_t, bins>, 3> counts{};
    for (const BvhItem& item : items) {
        const Vec3f at = centroid(item);
        for (int axis = 0; axis < 3; ++axis) {
            const int bin = bin_of(at, axis);
            boxes[axis][bin].include(item.low, item.high);
            ++counts[axis][bin];
        }
    }

    const auto cost = [&](const BvhBox& box, std::size_t count) {
        const std::size_t leaves = (count + leaf_size - 1) / leaf_size;
        return (box.area() + 1e-20F) * float(leaves);
    };
    auto least = float(infinity);
    int best_axis = 0, best_bin = 0;
    for (int axis = 0; axis < 3; ++axis) {
        std::array<BvhBox, bins> above = boxes[axis];
        for (int bin = bins - 2; bin > 0; --bin) above[bin].include(above[bin + 1].low, above[bin + 1].high);
        BvhBox below;
        std::size_t count = 0;
        for (int bin = 1; bin < bins; ++bin) {
            below.include(boxes[axis][bin - 1].low, boxes[axis][bin - 1].high);
            count += counts[axis][bin - 1];
            const float total = cost(below, count) + cost(above[bin], items.size() - count);
            if (count > 0 && count < items.size() && total < least) least = total, best_axis = axis, best_bin = bin;
        }
    }
    if (by_count || least == infinity) {
        const auto half = items.begin() + std::ptrdiff_t(items.size() / 2);
        std::ranges::nth_element(items, half, {}, [&](const BvhItem& item) { return centroid(item)[best_axis]; });
        return items.size() / 2;
    }
    const auto goes_first = [&](const BvhItem& item) { return bin_of(centroid(item), best_axis) < best_bin; };
    return items.size() - std::ranges::partition(items, goes_first).size();
}

Bvh16::Bvh16(std::size_t count, const BoundsOf& bounds_of, unsigned leaf_size, const Workers& workers) {
    Bounds finite;
    for (std::size_t item = 0; item < count; ++item) {
        const Bounds box = bounds_of(item);
        bounds_.include(box);
        for (const Vec3d& corner : {box.low, box.high}) {
            for (int axis = 0; axis < 3; ++axis) {
                if (!std::isfinite(corner[axis])) continue;
                finite.low[axis] = min(finite.low[axis], corner[axis]);
                finite.high[axis] = max(finite.high[axis], corner[axis]);
            }
        }
    }
    double extent = 0;
    for (int axis = 0; axis < 3; ++axis) {
        if (finite.low[axis] > finite.high[axis]) continue;
        frame_.centre[axis] = finite.centre()[axis];
        extent = max(extent, finite.size()[axis] / 2);
    }
    // The margin must also cover the rounding of doubles, for something tiny and far away.
    extent = max(extent, max_norm(frame_.centre) * 0x1p-24);
    frame_.scale = extent > 0 ? 1 / extent : 1;

    std::vector<BvhItem> items(count);
    workers.for_ranges(count, 1 << 14, [&](std::size_t first, std::size_t end) {
        for (auto item = std::uint32_t(first); item < end; ++item) {
            const Bounds box = bounds_of(item);
            items[item] = {cast<float>(frame_.to_bvh(box.low)), cast<float>(frame_.to_bvh(box.high)), item};
        }
    });
    build(items, leaf_size, workers);
}

void Bvh16::build(std::vector<BvhItem>& items, unsigned leaf_size, const Workers& workers) {
    // It is built level by level. A leaf is known by its first item until all are found, and is then numbered.
    std::vector<std::pair<std::uint32_t, std::size_t>> leaves;
    std::vector<Items> level;
    if (!items.empty()) level.emplace_back(items);
    for (unsigned depth = 0; !level.empty(); ++depth) {
        const std::size_t first_node = nodes_.size();
        nodes_.resize(first_node + level.size());
        std::vector<std::vector<Items>> children(level.size());
        workers.for_each(level.size(), [&](std::size_t node) {
            children[node] = children_of(level[node], leaf_size, depth);
            nodes_[first_node + node] = node_over(children[node]);
        });

        level.clear();
        for (std::size_t node = 0; node < children.size(); ++node) {
            for (std::size_t lane = 0; const Items child : children[node]) {
                if (child.size() <= leaf_size) {
                    leaves.emplace_back(child.data() - items.data(), (first_node + node) * group_size + lane);
                } else {
                    nodes_[first_node + node].child[lane] = std::uint32_t(nodes_.size() + level.size());
                    level.push_back(child);
                }
                ++lane;
            }
        }
    }

    std::ranges::sort(leaves);
    for (const auto& [first, place] : leaves) {
        nodes_[place / group_size].child[place % group_size] = std::uint32_t(starts_.size()) | Bvh16Node::leaf_flag;
        starts_.push_back(first);
    }
    starts_.push_back(std::uint32_t(items.size()));
    order_.resize(items.size());
    std::ranges::transform(items, order_.begin(), &BvhItem::number);
}

void Bvh16::add_triangle_planes(std::span<const Triangle> triangles, const Workers& workers) {
    triangle_planes_.resize(starts_.size() - 1);
    workers.for_each(triangle_planes_.size(), [&](std::size_t leaf) {
        const auto set = [&](int plane, unsigned lane, const Vec3d& normal, double offset) {
            for (int axis = 0; axis < 3; ++axis) triangle_planes_[leaf].planes[plane][axis][lane] = float(normal[axis]);
            triangle_planes_[leaf].planes[plane][3][lane] = float(offset);
        };
        for (unsigned lane = 0; lane < group_size; ++lane) {
            if (starts_[leaf] + lane >= starts_[leaf + 1]) {
                set(0, lane, {}, 1e18);  // Out of every cast's reach.
                continue;
            }
            const Triangle& triangle = triangles[starts_[leaf] + lane];
            if (triangle.normal == Vec3d{}) continue;  // Planes of zeros cull nothing.
            set(0, lane, triangle.normal, dot(triangle.normal, frame_.to_bvh(triangle.corners[0])));
            for (int side = 0; side < 3; ++side) {
                const Edge edge = triangle.edge(side);
                const Vec3d outward = normalized(cross(edge.along, triangle.normal));
                set(side + 1, lane, outward, dot(outward, frame_.to_bvh(edge.origin)));
            }
        }
    });
}

}  // namespace carom
