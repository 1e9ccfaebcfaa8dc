#include "io/src/polygon.hpp"

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

namespace carom {
namespace {

struct FlatPoint {
    double u = 0, v = 0;

    bool operator==(const FlatPoint&) const = default;
};

using FlatAxis = double FlatPoint::*;
FlatAxis across(FlatAxis axis) { return axis == &FlatPoint::u ? &FlatPoint::v : &FlatPoint::u; }

/// Twice the signed area of the triangle, which is positive if the path from `a` to `c` turns left at `b`.
double turn_at(FlatPoint a, FlatPoint b, FlatPoint c) { return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u); }

struct FlatBox {
    FlatPoint low{infinity, infinity}, high{-infinity, -infinity};

    void include(FlatPoint p) { *this = {{min(low.u, p.u), min(low.v, p.v)}, {max(high.u, p.u), max(high.v, p.v)}}; }

    /// Whether the box may overlap a counter-clockwise triangle: no side of that has the whole box to its right.
    [[nodiscard]] bool reaches(FlatPoint a, FlatPoint b, FlatPoint c) const {
        const auto left_of = [&](FlatPoint from, FlatPoint to) {
            return turn_at(from, to, {to.v > from.v ? low.u : high.u, to.u > from.u ? high.v : low.v}) >= 0;
        };
        return left_of(a, b) && left_of(b, c) && left_of(c, a);
    }
};

/// Projects a polygon along the axis nearest to its normal, so that it runs counter-clockwise. The projection only
/// drops a coordinate, so corners that are equal stay exactly equal.
class FlatPolygon {
public:
    FlatPolygon(const Mesh& mesh, std::span<const std::uint32_t> corners)
        : vertices_(mesh.vertices), corners_(corners) {
        Vec3d normal;
        const Vec3d& origin = vertices_[corners[0]];
        for (std::size_t i = 2; i < corners.size(); ++i) {
            normal += cross(vertices_[corners[i - 1]] - origin, vertices_[corners[i]] - origin);
        }
        const double largest = max_norm(normal);
        const int axis = abs(normal.x) == largest ? 0 : abs(normal.y) == largest ? 1 : 2;
        u_ = (axis + 1) % 3;
        v_ = (axis + 2) % 3;
        if (normal[axis] < 0) std::swap(u_, v_);
    }

    [[nodiscard]] std::uint32_t size() const { return std::uint32_t(corners_.size()); }
    [[nodiscard]] std::uint32_t vertex(std::uint32_t corner) const { return corners_[corner]; }
    [[nodiscard]] FlatPoint operator[](std::uint32_t corner) const {
        const Vec3d& position = vertices_[corners_[corner]];
        return {position[u_], position[v_]};
    }

    [[nodiscard]] bool convex() const {
        for (std::uint32_t a = size() - 2, b = size() - 1, c = 0; c < size(); a = b, b = c++) {
            if (turn_at((*this)[a], (*this)[b], (*this)[c]) <= 0) return false;
        }
        return true;
    }

private:
    std::span<const Vec3d> vertices_;
    std::span<const std::uint32_t> corners_;
    int u_ = 0, v_ = 0;
};

/// Triangulates by ear clipping (Meisters, "Polygons have ears", 1975). An ear is a convex corner whose triangle with
/// its two neighbours contains no other corner, and so can be cut off.
class EarClipper {
public:
    EarClipper(const FlatPolygon& polygon, Mesh& mesh) : polygon_(polygon), mesh_(&mesh), left_(polygon.size()) {
        for (std::uint32_t i = 0; i < left_; ++i)
            ring_.push_back({polygon[i], (i + left_ - 1) % left_, (i + 1) % left_});
        for (std::uint32_t i = 0; i < left_; ++i) {
            if (turn(i) > 0) continue;
            reflex_corners_.push_back(i);
            extent_.include(ring_[i].point);
        }
        arrange(reflex_corners_, &FlatPoint::u);
    }

    void run() {
        // One round finishes a simple polygon. Later rounds also clip corners that are collinear with their neighbours.
        // A polygon that crosses itself may have no ears, so what is left after the last round becomes a fan.
        constexpr int most_rounds = 8;
        for (int round = 0; round < most_rounds && left_ > 2; ++round) clip_ears(round > 0);
        while (left_ > 2) clip(ring_[anchor_].next);
    }

private:
    struct Corner {
        FlatPoint point;
        std::uint32_t previous = 0, next = 0;
        bool clipped = false;
    };

    [[nodiscard]] std::array<FlatPoint, 3> ear_at(std::uint32_t i) const {
        return {ring_[ring_[i].previous].point, ring_[i].point, ring_[ring_[i].next].point};
    }

    [[nodiscard]] double turn(std::uint32_t i) const {
        const auto [a, b, c] = ear_at(i);
        return turn_at(a, b, c);
    }

    /// Arranges reflex corners as a k-d tree, in place. The middle one splits the others along `axis`, and each half is
    /// split in the same way along the other axis.
    void arrange(std::span<std::uint32_t> reflex_corners, FlatAxis axis) const {
        if (reflex_corners.size() < 2) return;
        const std::size_t middle = reflex_corners.size() / 2;
        std::ranges::nth_element(reflex_corners, reflex_corners.begin() + std::ptrdiff_t(middle), {},
                                 [&](std::uint32_t reflex) { return ring_[reflex].point.*axis; });
        arrange(reflex_corners.first(middle), across(axis));
        arrange(reflex_corners.subspan(middle + 1), across(axis));
    }

    /// If a triangle contains any corner of the polygon, it contains a reflex one. So only the tree of those is
    /// searched.
    [[nodiscard]] bool holds_reflex_corner(const std::array<FlatPoint, 3>& ear,
                                           std::span<const std::uint32_t> reflex_corners, FlatAxis axis,
                                           const FlatBox& cell) const {
        const auto& [a, b, c] = ear;
        if (reflex_corners.empty() || !cell.reaches(a, b, c)) return false;
        const std::size_t middle = reflex_corners.size() / 2;
        const Corner& reflex = ring_[reflex_corners[middle]];
        const FlatPoint p = reflex.point;
        // A doubled edge to a hole repeats its two corners. Such a copy touches the ear, but does not block it.
        const bool counts = !reflex.clipped && p != a && p != b && p != c;
        if (counts && FlatBox{p, p}.reaches(a, b, c)) return true;

        FlatBox below = cell, above = cell;
        below.high.*axis = above.low.*axis = p.*axis;
        const auto [low, high] = std::minmax({a.*axis, b.*axis, c.*axis});
        return (low <= p.*axis && holds_reflex_corner(ear, reflex_corners.first(middle), across(axis), below)) ||
               (high >= p.*axis && holds_reflex_corner(ear, reflex_corners.subspan(middle + 1), across(axis), above));
    }

    [[nodiscard]] bool can_clip(std::uint32_t i, bool even_if_flat) const {
        const auto [a, b, c] = ear_at(i);
        if (a == b || b == c || a == c) return true;
        const double area = turn_at(a, b, c);
        return area == 0 ? even_if_flat
                         : area > 0 && !holds_reflex_corner({a, b, c}, reflex_corners_, &FlatPoint::u, extent_);
    }

    /// Clips every second corner on each pass around the polygon, which gives fewer slivers than clipping them in turn.
    void clip_ears(bool even_if_flat) {
        std::deque<std::uint32_t> queue;
        for (std::uint32_t parity = 0; parity < 2; ++parity) {
            for (std::uint32_t i = parity; i < ring_.size(); i += 2) queue.push_back(i);
        }
        for (; !queue.empty() && left_ > 2; queue.pop_front()) {
            const std::uint32_t i = queue.front();
            if (ring_[i].clipped || !can_clip(i, even_if_flat)) continue;
            clip(i);
            queue.insert(queue.end(), {ring_[i].previous, ring_[i].next});
        }
    }

    void clip(std::uint32_t i) {
        Corner& corner = ring_[i];
        mesh_->triangles.push_back(
            {polygon_.vertex(corner.previous), polygon_.vertex(i), polygon_.vertex(corner.next)});
        ring_[corner.previous].next = corner.next;
        ring_[corner.next].previous = corner.previous;
        corner.clipped = true;
        anchor_ = corner.previous;
        // The tree is rebuilt without the clipped corners now and then, or the large ears at the end would visit them
        // all.
        if (--left_ >= reflex_corners_.size() / 2) return;
        std::erase_if(reflex_corners_, [&](std::uint32_t reflex) { return ring_[reflex].clipped; });
        arrange(reflex_corners_, &FlatPoint::u);
    }

    FlatPolygon polygon_;
    Mesh* mesh_;
    std::uint32_t left_;
    std::uint32_t anchor_ = 0;  ///< Any corner that is left.
    std::vector<Corner> ring_;
    std::vector<std::uint32_t> reflex_corners_;  ///< The corners that did not turn left at the start.
    FlatBox extent_;                             ///< The box around those corners.
};

}  // namespace

void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners) {
    if (corners.size() > 3) {
        if (const FlatPolygon polygon(mesh, corners); !polygon.convex()) return EarClipper(polygon, mesh).run();
    }
    for (std::size_t i = 2; i < corners.size(); ++i) mesh.triangles.push_back({corners[0], corners[i - 1], corners[i]});
}

}  // namespace carom
