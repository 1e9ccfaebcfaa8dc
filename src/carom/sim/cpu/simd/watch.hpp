#pragma once

#include "carom/parallel/lanes.hpp"
#include "carom/sim/cpu/coast.hpp"

// The cheap tests that show, for whole registers of moves, that they meet nothing.
namespace carom::engine {
namespace {  // See lanes.hpp.

using Points = Vec3<Doubles>;
using Conditions = xsimd::batch_bool<double>;

inline Doubles least(const Points& values) { return min(min(values.x, values.y), values.z); }

inline Doubles height_above(const Plane& plane, const Points& point) {
    return fused(point.x, plane.normal.x,
                 fused(point.y, plane.normal.y, fused(point.z, plane.normal.z, -plane.offset)));
}

/// A sweep finds a touch only if its move ends within reach of a plane or a bowl, or starts within reach of a bowl.
inline Doubles room_at_ends(const BodyView& body, const Points& from, const Points& to) {
    Doubles room(infinity);
    for (const Tagged<Plane>& plane : body.planes) room = min(room, height_above(plane.shape, to));
    for (const Tagged<Bowl>& bowl : body.bowls) {
        const Points centre = cast<Doubles>(bowl.shape.centre);
        room = min(room, bowl.shape.radius - sqrt(max(length_squared(from - centre), length_squared(to - centre))));
    }
    return room;
}

/// Whether a ball of radius `reach` may come near something watched on its way between two points.
inline Conditions may_meet(const Watch& watch, const Points& from, const Points& to, Doubles reach) {
    if (!watch.has_region && watch.box_count == 0 && watch.gate_count == 0) return Conditions(false);
    const Points low = min(from, to), high = max(from, to);
    Doubles room(infinity);
    if (watch.has_region) {
        room = reach + least(min(low - cast<Doubles>(watch.region.low), cast<Doubles>(watch.region.high) - high));
    }
    for (unsigned box = 0; box < watch.box_count; ++box) {
        const Bounds& bounds = watch.boxes[box];
        room = min(room, -least(min(high - cast<Doubles>(bounds.low), cast<Doubles>(bounds.high) - low)));
    }
    for (unsigned gate = 0; gate < watch.gate_count; ++gate) {
        const Doubles start = height_above(watch.gates[gate], from), end = height_above(watch.gates[gate], to);
        room = min(room, max(min(start, end), -max(start, end)));
    }
    return room <= reach;
}

/// Asks a grid of clearances about many moves. The cells are fetched in a loop of their own, where one miss of the
/// cache does not hold up the next.
template <unsigned capacity>
class ClearanceCheck {
public:
    explicit ClearanceCheck(const ClearanceView& grid) : grid_(grid) {}

    void ask(unsigned lane, const Points& from, const Points& move, Doubles reach) {
        const Points middle{fused(move.x, 0.5, from.x), fused(move.y, 0.5, from.y), fused(move.z, 0.5, from.z)};
        const Doubles needed = fused(sqrt(length_squared(move)), 0.5, reach);
        select(grid_.from_box(middle) > needed, Doubles(-1.0), needed).store_aligned(&needed_[lane]);
        if (!grid_.cells.empty()) store_whole(&cells_[lane], grid_.cell_of(middle));
    }

    void fetch(unsigned count) {
        if (grid_.cells.empty()) return;
        const std::uint8_t* cells = grid_.cells.data();
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < count; ++lane) levels_[lane] = cells[cells_[lane]];
    }

    [[nodiscard]] Conditions may_touch(unsigned lane) const {
        return (grid_.cells.empty() ? Doubles(0.0) : load_bytes(&levels_[lane]) * grid_.level) <= load(&needed_[lane]);
    }

private:
    const ClearanceView grid_;
    alignas(64) double needed_[capacity];
    alignas(64) std::int32_t cells_[capacity];
    alignas(64) std::uint8_t levels_[capacity];
};

}  // namespace
}  // namespace carom::engine
