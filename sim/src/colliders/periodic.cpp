#include "sim/src/colliders/periodic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "carom/sim/error.hpp"
#include "carom/sim/limits.hpp"
#include "sim/src/colliders/stage.hpp"

namespace carom::engine {
namespace {

/// A collider that passes a face by less than this many periods ends on it. A mesh's corners are often floats.
constexpr double flush = 1e-6;
/// A sensor this near to a face lies on it.
constexpr double on_face = beyond_face / 4;

/// An extent along one axis, in periods.
struct Interval {
    double low = infinity, high = -infinity;

    [[nodiscard]] bool is_endless() const { return !std::isfinite(high - low); }
};

Interval along(const Bounds& bounds, int axis, const Vec3d& periodic) {
    return {bounds.low[axis] / periodic[axis], bounds.high[axis] / periodic[axis]};
}

/// The same for a box that has been moved and turned. It may be endless along other axes.
Interval along(const Bounds& box, const Transformd& pose, int axis, const Vec3d& periodic) {
    double low = pose.position[axis], high = low;
    for (int side = 0; const Vec3d& direction : axes(pose.rotation)) {
        const double one = direction[axis] * box.low[side], other = direction[axis] * box.high[side];
        if (abs(direction[axis]) >= negligible_tilt) low += min(one, other), high += max(one, other);
        ++side;
    }
    return {low / periodic[axis], high / periodic[axis]};
}

/// The shift that makes an extent overhang both faces, if any does. An endless one is never shifted.
std::optional<double> overhanging_shift(const Interval& extent) {
    const auto overhangs = [&](double shift) { return extent.low + shift < -flush && extent.high + shift > 1 + flush; };
    if (extent.is_endless() || overhangs(0)) return 0;
    const double shift = std::ceil(-flush - extent.low) - 1;
    return overhangs(shift) ? std::optional(shift) : std::nullopt;
}

/// Where a collider's images must reach to be kept. A sensor sees only centres, so it has no margin. Of the two faces
/// of an axis it gets only the lower, so that a lap counts once.
Interval window(double margin) { return margin == 0 ? Interval{-on_face, 1 - on_face} : Interval{-margin, 1 + margin}; }

/// The first and the last shift of the images that are kept.
Interval shifts_of(const Interval& extent, double margin, bool is_cropped) {
    Interval kept = window(margin);
    // A sensor with some depth that only touches the lower face has just been met at the upper one. Of a mesh, the
    // crop decides that for each triangle.
    if (margin == 0 && !is_cropped && extent.high - extent.low > 4 * on_face) kept.low = on_face;
    return {std::ceil(kept.low - extent.high), std::floor(kept.high - extent.low)};
}

/// Every combination of the shifts along the three axes, in metres.
std::vector<Vec3d> combined(const std::array<Interval, 3>& shifts, const Vec3d& periodic) {
    constexpr double most = 4096;
    Vec3d first, counts;
    for (int axis = 0; const Interval& range : shifts) {
        first[axis] = range.low;
        counts[axis++] = max(range.high - range.low + 1, 1.0);
    }
    if (!(counts.x * counts.y * counts.z <= most)) {
        throw Error(fmt::format("colliders that move together span more than {} periodic boxes in one step", most));
    }
    std::vector<Vec3d> all;
    for (int z = 0; z < counts.z; ++z) {
        for (int y = 0; y < counts.y; ++y) {
            for (int x = 0; x < counts.x; ++x)
                all.push_back({(first.x + x) * periodic.x, (first.y + y) * periodic.y, (first.z + z) * periodic.z});
        }
    }
    return all;
}

/// Whether some of the periodic box lies in front of a plane.
bool leaves_room(const Plane& plane, const Vec3d& periodic) {
    double highest = -plane.offset;
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 && abs(plane.normal[axis]) >= negligible_tilt) return true;
        highest += max(plane.normal[axis], 0.0) * periodic[axis];
    }
    return highest > 0;
}

/// One collider on its way to a `PeriodicPart`.
class PartRepeater {
public:
    /// `extent` is in the world, at time 0.
    PartRepeater(ColliderId id, const Collider& collider, const Hierarchy& hierarchy, const Bounds& extent,
                 const Vec3d& periodic)
        : name_(collider.name),
          part_{id, collider.shape, hierarchy.in_moving_frame(id)},
          pose_(hierarchy.pose(id, 0)),
          moves_(hierarchy.moving_frame_of(id).has_value()),
          senses_(collider.response == Response::sense),
          extent_(extent),
          periodic_(periodic) {
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic[axis] > 0) overhang_[axis] = overhanging_shift(along(extent, axis, periodic));
        }
    }

    [[nodiscard]] PeriodicPart repeat() {
        if (!senses_ && !is_hollow(part_.shape)) cut_at_faces();
        const bool encloses = !senses_ && is_hollow(part_.shape) && (moves_ || !fits_once());
        return moves_ || encloses ? PeriodicPart{{part_}, {}, overhang_, encloses} : copies();
    }

private:
    /// A plane or a convex solid that overhangs an axis may still be thicker at one face than at the other. A particle
    /// would then wrap into it. So it is cut off at both faces, and what is left repeats. Such a cut would turn with a
    /// moving collider, and change its shape unless it is a plane that faces along the axis.
    void cut_at_faces() {
        std::vector<Plane> planes = planes_of(part_.shape, pose_);
        const std::size_t own = planes.size();
        for (int axis = 0; axis < 3; ++axis) {
            if (!overhang_[axis]) continue;
            const double period = periodic_[axis], start = -*overhang_[axis] * period;
            const auto crosses_axis = [&](Plane plane) {
                plane.offset -= plane.normal[axis] * start;
                const double part = abs(plane.normal[axis]);
                return (moves_ ? own == 1 && part > 1 - negligible_tilt : part >= negligible_tilt) &&
                       leaves_room(plane, periodic_);
            };
            if (extent_.high[axis] < start - flush * period || extent_.low[axis] > start + (1 + flush) * period ||
                std::ranges::none_of(std::span(planes).first(own), crosses_axis))
                continue;

            // Of a plane on a face, a sheet is left that is thicker than the rounding errors.
            const double sheet = 0x1p-36 * period;
            const Vec3d normal = axes(Quatd{})[axis];
            planes.push_back({-normal, -min(start, extent_.high[axis] - sheet)});
            planes.push_back({normal, max(start + period, extent_.low[axis] + sheet)});
            overhang_[axis].reset();
        }
        if (planes.size() == own) return;

        shape::Convex cut;
        for (const auto& [normal, offset] : planes) cut.planes.push_back({normal.x, normal.y, normal.z, offset});
        part_.shape = std::move(cut);
        part_.transform = moves_ ? part_.transform * inverse(pose_) : Transformd{};
        extent_ = bounds_of(part_.shape, {}, false);
    }

    /// Whether one image of a static hollow shape is enough, because it overhangs the box or stays inside it. If so,
    /// this notes the shift to that image.
    bool fits_once() {
        Overhang shifts = overhang_;
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic_[axis] == 0 || shifts[axis]) continue;
            const Interval cavity = along(extent_, axis, periodic_);
            shifts[axis] = -std::floor(cavity.low + flush);
            if (cavity.high + *shifts[axis] > 1 + flush) return false;
        }
        overhang_ = shifts;
        return true;
    }

    [[nodiscard]] PeriodicPart copies() const {
        const double margin = senses_ ? 0 : image_margin;
        std::array<Interval, 3> shifts;
        Bounds crop{splat(-infinity), splat(infinity)};
        for (int axis = 0; axis < 3; ++axis) {
            const double only = overhang_[axis].value_or(0);
            shifts[axis] = {only, only};
            if (periodic_[axis] == 0 || overhang_[axis]) continue;
            shifts[axis] = shifts_of(along(extent_, axis, periodic_), margin, triangle_count(part_.shape) > 0);
            crop.low[axis] = window(margin).low * periodic_[axis];
            crop.high[axis] = window(margin).high * periodic_[axis];
        }

        PeriodicPart result{.parts = {}, .shifts = combined(shifts, periodic_)};
        if (result.shifts.size() * feature_count(part_.shape) > 16 * limits::triangles)
            throw Error(fmt::format("collider '{}' has too many triangles to repeat across the periodic faces", name_));
        for (std::uint32_t image = 0; const Vec3d& shift : result.shifts) {
            CompoundPart& copy = result.parts.emplace_back(part_);
            copy.transform.position += shift;
            copy.image = image++;
            copy.crop = crop;
        }
        return result;
    }

    std::string_view name_;
    CompoundPart part_;
    Transformd pose_;
    bool moves_, senses_;
    Bounds extent_;
    Vec3d periodic_;
    Overhang overhang_;
};

/// Whether a collider holds some of the triangles of its parent's mesh.
bool is_region(const Collider& collider) {
    const auto* surface = std::get_if<shape::Surface>(&collider.shape);
    return surface != nullptr && !surface->mesh->numbers.empty() && collider.parent &&
           collider.transform == Transformd{} && !moves(collider.motion);
}

}  // namespace

std::vector<PeriodicPart> periodic_parts(std::span<const Collider> colliders, const Hierarchy& hierarchy,
                                         const Vec3d& periodic) {
    // A mesh and its regions overhang or repeat as one. Otherwise the cap of a long pipe would appear inside the box.
    std::vector<ColliderId> wholes(colliders.size());
    std::iota(wholes.begin(), wholes.end(), 0);
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (!is_region(colliders[id])) continue;
        const ColliderId parent = colliders[id].parent.value_or(id);
        const bool has_rest = feature_count(colliders[parent].shape) > 0;
        if (has_rest || std::holds_alternative<shape::Group>(colliders[parent].shape)) wholes[id] = parent;
    }
    std::vector<Bounds> extents(colliders.size());
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        const bool senses = colliders[id].response == Response::sense;
        extents[wholes[id]].include(bounds_of(colliders[id].shape, hierarchy.pose(id, 0), senses));
    }

    std::vector<PeriodicPart> parts(colliders.size());
    for (ColliderId id = 0; id < colliders.size(); ++id) {
        if (std::holds_alternative<shape::Group>(colliders[id].shape)) continue;
        parts[id] = PartRepeater(id, colliders[id], hierarchy, extents[wholes[id]], periodic).repeat();
    }
    return parts;
}

std::vector<Vec3d> image_shifts(const Bounds& bounds, std::span<const Trajectories::Point> trajectory,
                                const Overhang& overhang, double margin, const Vec3d& periodic) {
    std::array<Interval, 3> shifts{{{0, 0}, {0, 0}, {0, 0}}};
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0) continue;
        Interval ever, always{-infinity, infinity};
        for (const Trajectories::Point& point : trajectory) {
            const Interval now = along(bounds, point.pose, axis, periodic);
            ever = {min(ever.low, now.low), max(ever.high, now.high)};
            always = {max(always.low, now.low), min(always.high, now.high)};
        }
        if (ever.is_endless()) continue;
        // Small colliders that move together repeat, however far they are spread.
        const std::optional<double> only = overhang[axis] ? overhanging_shift(always) : std::nullopt;
        shifts[axis] = only ? Interval{*only, *only} : shifts_of(ever, margin, false);
    }
    return combined(shifts, periodic);
}

}  // namespace carom::engine
