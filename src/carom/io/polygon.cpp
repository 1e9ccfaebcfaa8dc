#include "carom/io/polygon.hpp"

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

/// Positive for a left turn at `b`.
double turn_at(FlatPoint a, FlatPoint b, FlatPoint c) { return (b.u - a.u) * (c.v - a.v) - (b.v - a.v) * (c.u - a.u); }

/// Views a polygon along the axis nearest its normal, from the side where it runs counter-clockwise.
/// Dropping a coordinate rounds nothing, so doubled corners stay equal.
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

/// Cuts off corners whose triangles hold no other corner (Meisters, "Polygons have ears", 1975).
class EarClipper {
public:
    EarClipper(const FlatPolygon& polygon, Mesh& mesh) : polygon_(polygon), mesh_(&mesh), left_(polygon.size()) {
        for (std::uint32_t i = 0; i < left_; ++i)
            ring_.push_back({polygon[i], (i + left_ - 1) % left_, (i + 1) % left_});
        for (std::uint32_t i = 0; i < left_; ++i) {
            if (turn(i) <= 0) dents_.push_back(i);
        }
        std::ranges::sort(dents_, {}, [&](std::uint32_t dent) { return std::pair(ring_[dent].point.u, dent); });
    }

    void run() {
        // One round ends a sound polygon. More mend those with flat parts; the bound stops those that cross themselves.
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

    /// If any corner lies in an ear, one that does not turn left does, so only those are tried.
    [[nodiscard]] bool holds_a_dent(std::uint32_t i) const {
        const auto [a, b, c] = ear_at(i);
        const auto [low, high] = std::minmax({a.u, b.u, c.u});
        auto dent = std::ranges::lower_bound(dents_, low, {}, [&](std::uint32_t k) { return ring_[k].point.u; });
        for (; dent != dents_.end() && ring_[*dent].point.u <= high; ++dent) {
            const FlatPoint p = ring_[*dent].point;
            // The twin of a corner at a bridge's end touches the ear, but is no obstacle.
            if (ring_[*dent].clipped || p == a || p == b || p == c) continue;
            if (turn_at(a, b, p) >= 0 && turn_at(b, c, p) >= 0 && turn_at(c, a, p) >= 0) return true;
        }
        return false;
    }

    [[nodiscard]] bool can_clip(std::uint32_t i, bool even_if_flat) const {
        const auto [a, b, c] = ear_at(i);
        if (a == b || b == c || a == c) return true;
        const double area = turn_at(a, b, c);
        return area == 0 ? even_if_flat : area > 0 && !holds_a_dent(i);
    }

    /// Takes every other corner on each lap, which gives fewer slivers than a fan.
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
        // Dropping clipped dents each time the ring halves keeps the large, late ears from scanning them all.
        if (--left_ < dents_.size() / 2) std::erase_if(dents_, [&](std::uint32_t dent) { return ring_[dent].clipped; });
    }

    FlatPolygon polygon_;
    Mesh* mesh_;
    std::uint32_t left_;
    std::uint32_t anchor_ = 0;  ///< Any corner that is left.
    std::vector<Corner> ring_;
    std::vector<std::uint32_t> dents_;  ///< The corners that did not turn left at the start, by their u.
};

}  // namespace

void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners) {
    if (corners.size() > 3) {
        if (const FlatPolygon polygon(mesh, corners); !polygon.convex()) return EarClipper(polygon, mesh).run();
    }
    for (std::size_t i = 2; i < corners.size(); ++i) mesh.triangles.push_back({corners[0], corners[i - 1], corners[i]});
}

}  // namespace carom
