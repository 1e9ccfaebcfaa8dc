#pragma once

#include "carom/parallel/lanes.hpp"
#include "carom/sim/cpu/coast.hpp"

namespace carom::engine {
namespace {  // See lanes.hpp.

using Points = Vec3<Doubles>;
using Conditions = xsimd::batch_bool<double>;

/// The cheap tests that show, for many moves, that they meet nothing of a body. They only cull, so they work in float,
/// from the body's middle. Each answers for a group of lanes, with one bit for each that may meet something.
template <unsigned capacity>
class Screen {
public:
    /// `reach` is the stage's.
    Screen(const BodyView& body, double reach) : body_(body), grid_(body.clearance), bounded_(!grid_.contents.empty()) {
        if (bounded_ && is_finite(grid_.contents.size())) centre_ = grid_.contents.centre();
        skin_ = float((reach + max_norm(centre_)) * (8 * tolerance::skin));
        for (std::size_t plane = 0; plane < body.planes.size() && plane < kept_planes; ++plane)
            planes_[plane] = narrowed(body.planes[plane].shape);
    }

    void put(unsigned lane, const Points& from, const Points& move, Doubles radius) {
        for (int axis = 0; axis < 3; ++axis) {
            store_narrowed(&from_[axis][lane], from[axis] - centre_[axis]);
            store_narrowed(&move_[axis][lane], move[axis]);
        }
        store_narrowed(&radius_[lane], radius);
    }

    /// A sweep finds a touch only if its move ends within reach of a plane or a bowl, or starts within reach of a bowl.
    [[nodiscard]] unsigned near_endless(unsigned first) const {
        return test_moves(first, [&](const Move& move) {
            Floats room(endless);
            const std::size_t planes = body_.planes.size();
            for (std::size_t plane = 0; plane < planes && plane < kept_planes; ++plane)
                room = min(room, height(planes_[plane], move.to));
            for (std::size_t plane = kept_planes; plane < planes; ++plane)
                room = min(room, height(narrowed(body_.planes[plane].shape), move.to));
            for (const Tagged<Bowl>& bowl : body_.bowls) {
                const Vectors centre = narrowed(bowl.shape.centre);
                const Floats furthest = sqrt(max(length_squared(move.from - centre), length_squared(move.to - centre)));
                room = min(room, float(bowl.shape.radius) * (1 - rounding) - furthest);
            }
            return room;
        });
    }

    [[nodiscard]] unsigned near_watched(const Watch& watch, unsigned first) const {
        if (watch.empty()) return 0;
        return test_moves(first, [&](const Move& move) {
            const Vectors low = min(move.from, move.to), high = max(move.from, move.to);
            Floats room(endless);
            if (watch.has_region)
                room = least(min(low - narrowed(watch.region.low), narrowed(watch.region.high) - high)) + move.radius;
            for (const Bounds& box : std::span(watch.boxes, watch.box_count))
                room = min(room, -least(min(high - narrowed(box.low), narrowed(box.high) - low)));
            for (const Plane& gate : std::span(watch.gates, watch.gate_count)) {
                const Floats start = height(narrowed(gate), move.from), end = height(narrowed(gate), move.to);
                room = min(room, max(min(start, end), -max(start, end)));
            }
            return room;
        });
    }

    /// Asks the grid of clearances about all the moves. The cells are fetched in a loop of their own, where one miss of
    /// the cache does not hold up the next.
    void look_up(unsigned count) {
        if (!bounded_) return;
        count = (count + group_size - 1) / group_size * group_size;
        const Vectors low = narrowed(grid_.contents.low), high = narrowed(grid_.contents.high),
                      origin = narrowed(grid_.origin);
        const Vectors counts = cast<Floats>(cast<float>(grid_.counts)), last = counts - splat(Floats(1.0F));
        const Floats per_cell(float(grid_.per_cell)), side(float(1 / grid_.per_cell));
        for (unsigned lane = 0; lane < count; lane += Floats::size) {
            const Move move = move_at(lane);
            const Vectors middle = (move.from + move.to) * Floats(0.5F) - origin;
            const Vectors at = min(positive(middle * per_cell), last), cell{floor(at.x), floor(at.y), floor(at.z)};
            xsimd::to_int(fused(fused(cell.z, counts.y, cell.y), counts.x, cell.x)).store_aligned(&cells_[lane]);

            // A cell with any clearance has an empty ball around its centre, which is half a diagonal wider.
            const Vectors centre = cell * side + (origin + splat(side * 0.5F));
            const Floats squared = max(length_squared(move.from - centre), length_squared(move.to - centre)) + 1e-36F;
            const Floats needed = fused(squared * rough_inverse_root(squared), 1.002F, move.reach - side * 0.866F);
            const Floats outside = -least(min(max(move.from, move.to) - low, high - min(move.from, move.to)));
            select(outside > move.reach, Floats(-1.0F), select(needed < 0.0F, Floats(0.0F), needed))
                .store_aligned(&needed_[lane]);
        }
        if (grid_.cells.empty()) return;
        const std::uint8_t* cells = grid_.cells.data();
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < count; ++lane) cells_[lane] = cells[std::uint32_t(cells_[lane])];
    }

    /// After `look_up`: the solids and the triangles.
    [[nodiscard]] unsigned near_bounded(unsigned first) const {
        if (!bounded_) return 0;
        const float level = float(grid_.level) * (1 - rounding);
        return whole_group ^ test_group([&](unsigned lane) {
                   return xsimd::to_float(xsimd::batch<std::int32_t>::load_aligned(&cells_[first + lane])) * level >
                          load(&needed_[first + lane]);
               });
    }

private:
    using Vectors = Vec3<Floats>;

    static constexpr std::size_t kept_planes = 16;
    static constexpr float endless = std::numeric_limits<float>::infinity(), rounding = 0x1p-19F;
    static constexpr unsigned whole_group = (1U << group_size) - 1;

    struct Move {
        Vectors from, to;
        Floats radius, reach;  ///< The second covers the rounding and `Margins::touch`.
    };

    struct FloatPlane {
        float x, y, z, height;  ///< The normal, and the height of the centre.
    };

    [[nodiscard]] static Floats least(const Vectors& values) { return min(min(values.x, values.y), values.z); }
    /// Zero also where it is no number, after an overflow or in a lane that was not put.
    [[nodiscard]] static Vectors positive(Vectors values) {
        for (int axis = 0; axis < 3; ++axis) values[axis] = select(values[axis] > 0.0F, values[axis], Floats(0.0F));
        return values;
    }
    [[nodiscard]] static Floats height(const FloatPlane& plane, const Vectors& point) {
        return fused(point.x, plane.x, fused(point.y, plane.y, fused(point.z, plane.z, plane.height)));
    }
    [[nodiscard]] Vectors narrowed(const Vec3d& point) const { return cast<Floats>(cast<float>(point - centre_)); }
    [[nodiscard]] FloatPlane narrowed(const Plane& plane) const {
        return {float(plane.normal.x), float(plane.normal.y), float(plane.normal.z),
                float(signed_distance(plane, centre_))};
    }

    [[nodiscard]] Move move_at(unsigned lane) const {
        const Vectors from{load(&from_[0][lane]), load(&from_[1][lane]), load(&from_[2][lane])};
        const Vectors to = from + Vectors{load(&move_[0][lane]), load(&move_[1][lane]), load(&move_[2][lane])};
        const Floats radius = load(&radius_[lane]);
        return {
            from, to, radius,
            fused(max(max_norm(from), max_norm(to)), rounding, fused(radius, float(1 + 2 * tolerance::touch), skin_))};
    }

    /// `room_of(move)` is how far it stays from something. Where a float has overflowed, it may meet it.
    template <typename RoomOf>
    [[nodiscard]] unsigned test_moves(unsigned first, const RoomOf& room_of) const {
        return whole_group ^ test_group([&](unsigned lane) {
                   const Move move = move_at(first + lane);
                   return room_of(move) > move.reach;
               });
    }

    const BodyView& body_;
    const ClearanceView& grid_;
    const bool bounded_;
    Vec3d centre_;
    float skin_;
    FloatPlane planes_[kept_planes];
    alignas(64) float from_[3][capacity], move_[3][capacity], radius_[capacity], needed_[capacity];
    alignas(64) std::int32_t cells_[capacity];  ///< At first their indices.
};

}  // namespace
}  // namespace carom::engine
