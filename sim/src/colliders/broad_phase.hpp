#pragma once

#include "sim/src/colliders/stage.hpp"

// The broad phase against colliders. Most particles meet nothing in most steps, and a few cheap tests show that.
namespace carom::engine {

/// What a particle must stay clear of in one stage, apart from the static colliders. Plain arrays, for the kernels.
struct WatchedVolumes {
    static constexpr unsigned capacity = 12;

    Bounds region{splat(-infinity), splat(infinity)};  ///< Its centre must stay inside.
    bool has_region = false;
    Bounds boxes[capacity];         ///< It must stay outside.
    Plane sensor_planes[capacity];  ///< Its centre must stay on one side.
    unsigned box_count = 0, sensor_plane_count = 0;
    double longest_move = infinity;  ///< A longer chord may have to be cut.

    /// Without `solids`, only sensors and periodic faces are watched.
    explicit WatchedVolumes(const Stage& stage, bool solids = true);

    [[nodiscard]] bool empty() const {
        return !has_region && box_count == 0 && sensor_plane_count == 0 && longest_move == infinity;
    }
};

/// The tests only cull, so they work in float, from a body's middle. Where a float has overflowed, nothing is clear.
/// `Lanes` is `OneLane`, or its like for a register's worth of moves.
template <typename Lanes>
class BroadPhase {
public:
    using Real = typename Lanes::Real;
    using Vector = Vec3<Real>;

    struct Move {
        Vector from, to;
        Real radius, reach;  ///< The second covers the rounding and `Margins::touch`.
    };

    /// A look-up in the distance field.
    struct Query {
        Real cell;    ///< An index.
        Real needed;  ///< The distance that its value must exceed.
    };

    BroadPhase() = default;
    /// `extent` is the stage's.
    BroadPhase(const CompoundView& body, double extent) {
        const DistanceFieldView& grid = body.distance_field;
        bounded_ = !grid.contents.empty();
        if (bounded_ && is_finite(grid.contents.size())) centre_ = grid.contents.centre();
        skin_ = float((extent + max_norm(centre_)) * (8 * tolerance::skin));
        for (const Tagged<Plane>& plane : body.planes) keep(narrowed(plane.shape));
        low_ = narrowed(grid.contents.low), high_ = narrowed(grid.contents.high);
        side_ = float(1 / grid.per_cell), half_per_cell_ = float(grid.per_cell / 2);
        centre_cell_ = cast<float>((centre_ - grid.origin) * grid.per_cell);
        first_centre_ = narrowed(grid.origin + splat(0.5 / grid.per_cell));
        counts_ = cast<float>(grid.counts), last_cell_ = max(counts_ - splat(1.0F), Vec3f{});
        level_ = float(grid.level) * (1 - rounding);
    }

    [[nodiscard]] constexpr const Vec3d& centre() const { return centre_; }
    /// Whether the body has solids or triangles.
    [[nodiscard]] constexpr bool bounded() const { return bounded_; }

    /// `from` counts from the centre.
    [[nodiscard]] CAROM_HOST_DEVICE Move move(const Vector& from, const Vector& by, Real radius) const {
        const Vector to = from + by;
        const Real least_reach = Lanes::fuse(radius, float(1 + 2 * tolerance::touch), skin_);
        return {from, to, radius, Lanes::fuse(max(max_norm(from), max_norm(to)), rounding, least_reach)};
    }

    /// A sweep finds a touch only if its move ends within reach of a plane or a hollow sphere, or starts within reach
    /// of a hollow sphere.
    [[nodiscard]] CAROM_HOST_DEVICE auto clears_unbounded(const CompoundView& body, const Move& move) const {
        Real room = least(min(move.to - cast<Real>(box_low_), cast<Real>(box_high_) - move.to));
        if (slanted_count_ == 0 && body.hollow_spheres.empty()) return room > move.reach;
        if (slanted_count_ <= kept_planes) {
            for (const FloatPlane& plane : std::span(slanted_, slanted_count_))
                room = min(room, height(plane, move.to));
        } else {
            for (const Tagged<Plane>& plane : body.planes) room = min(room, height(narrowed(plane.shape), move.to));
        }
        for (const Tagged<HollowSphere>& hollow_sphere : body.hollow_spheres) {
            const Vector centre = spread(hollow_sphere.shape.centre);
            const Real furthest = sqrt(max(length_squared(move.from - centre), length_squared(move.to - centre)));
            room = min(room, float(hollow_sphere.shape.radius) * (1 - rounding) - furthest);
        }
        return room > move.reach;
    }

    [[nodiscard]] CAROM_HOST_DEVICE auto clears(const WatchedVolumes& watch, const Move& move) const {
        const Vector low = min(move.from, move.to), high = max(move.from, move.to);
        Real room(endless);
        if (watch.has_region)
            room = least(min(low - spread(watch.region.low), spread(watch.region.high) - high)) + move.radius;
        if (watch.longest_move < infinity) room = min(room, float(watch.longest_move) - max_norm(high - low));
        for (const Bounds& box : std::span(watch.boxes, watch.box_count))
            room = min(room, -least(min(high - spread(box.low), spread(box.high) - low)));
        for (const Plane& gate : std::span(watch.sensor_planes, watch.sensor_plane_count)) {
            const Real start = height(narrowed(gate), move.from), end = height(narrowed(gate), move.to);
            room = min(room, max(min(start, end), -max(start, end)));
        }
        return room > move.reach;
    }

    /// What to ask about the solids and the triangles.
    [[nodiscard]] CAROM_HOST_DEVICE Query query(const Move& move) const {
        using std::floor;
        // A cell with any value above 0 has an empty ball around its centre, which is half a diagonal wider.
        Vector cell;
        Real from_centre(1e-36F), to_centre(0.0F);
        for (int axis = 0; axis < 3; ++axis) {
            const Real middle = Lanes::fuse(move.from[axis] + move.to[axis], half_per_cell_, centre_cell_[axis]);
            // It is no number after an overflow, or in a lane that is not used.
            cell[axis] = floor(min(select(middle > 0.0F, middle, Real(0.0F)), Real(last_cell_[axis])));
            const Real centre = Lanes::fuse(cell[axis], side_, first_centre_[axis]);
            from_centre = Lanes::fuse(move.from[axis] - centre, move.from[axis] - centre, from_centre);
            to_centre = Lanes::fuse(move.to[axis] - centre, move.to[axis] - centre, to_centre);
        }
        const Real squared = max(from_centre, to_centre);
        const Real needed = Lanes::fuse(squared * Lanes::inverse_root(squared), 1.002F, move.reach - side_ * 0.866F);
        const Real outside =
            -least(min(max(move.from, move.to) - cast<Real>(low_), cast<Real>(high_) - min(move.from, move.to)));
        return {Lanes::fuse(Lanes::fuse(cell.z, counts_.y, cell.y), counts_.x, cell.x),
                select(outside > move.reach, Real(-1.0F), select(needed < 0.0F, Real(0.0F), needed))};
    }

    /// `value` is the cell's, or 0 if there are no cells.
    [[nodiscard]] constexpr auto clears_bounded(Real value, Real needed) const { return value * level_ > needed; }

private:
    static constexpr unsigned kept_planes = 16;
    static constexpr float endless = std::numeric_limits<float>::infinity(), rounding = 0x1p-19F;

    struct FloatPlane {
        float x, y, z, height;  ///< The normal, and the height of the centre.
    };

    [[nodiscard]] static constexpr Real least(const Vector& values) { return min(min(values.x, values.y), values.z); }
    /// Most planes are floors and walls along the axes, which together make one box.
    void keep(const FloatPlane& plane) {
        const Vec3f normal{plane.x, plane.y, plane.z};
        for (int axis = 0; axis < 3; ++axis) {
            if (normal[(axis + 1) % 3] != 0 || normal[(axis + 2) % 3] != 0) continue;
            if (normal[axis] > 0) box_low_[axis] = max(box_low_[axis], -plane.height);
            if (normal[axis] < 0) box_high_[axis] = min(box_high_[axis], plane.height);
            return;
        }
        if (slanted_count_ < kept_planes) slanted_[slanted_count_] = plane;
        ++slanted_count_;
    }

    [[nodiscard]] CAROM_HOST_DEVICE static Real height(const FloatPlane& plane, const Vector& point) {
        return Lanes::fuse(point.x, plane.x,
                           Lanes::fuse(point.y, plane.y, Lanes::fuse(point.z, plane.z, plane.height)));
    }
    [[nodiscard]] constexpr Vec3f narrowed(const Vec3d& point) const { return cast<float>(point - centre_); }
    [[nodiscard]] constexpr Vector spread(const Vec3d& point) const { return cast<Real>(narrowed(point)); }
    [[nodiscard]] constexpr FloatPlane narrowed(const Plane& plane) const {
        return {float(plane.normal.x), float(plane.normal.y), float(plane.normal.z),
                float(signed_distance(plane, centre_))};
    }

    Vec3d centre_;
    bool bounded_;
    Vec3f box_low_ = splat(-endless), box_high_ = splat(endless);
    unsigned slanted_count_ = 0;
    FloatPlane slanted_[kept_planes];

    // The grid.
    Vec3f low_, high_, counts_, last_cell_;
    Vec3f centre_cell_, first_centre_;  ///< Where the centre is in cells, and where the first cell's centre is.
    float skin_, half_per_cell_, side_, level_;
};

}  // namespace carom::engine
