#pragma once

#include "parallel/src/lanes.hpp"
#include "sim/src/colliders/broad_phase.hpp"

namespace carom::engine {
namespace {  // See lanes.hpp.

using Points = Vec3<Doubles>;
using Conditions = xsimd::batch_bool<double>;

/// A `BroadPhase` for many moves. Each test answers for a group of lanes, with one bit for each that may meet
/// something.
template <unsigned capacity>
class BatchBroadPhase {
public:
    /// `reach` is the stage's.
    BatchBroadPhase(const CompoundView& body, double reach) : body_(body), broad_phase_(body, reach) {}

    void put(unsigned lane, const Points& from, const Points& move, Doubles radius) {
        for (int axis = 0; axis < 3; ++axis) {
            store_narrowed(&from_[axis][lane], from[axis] - broad_phase_.centre()[axis]);
            store_narrowed(&move_[axis][lane], move[axis]);
        }
        store_narrowed(&radius_[lane], radius);
    }

    [[nodiscard]] unsigned near_unbounded(unsigned first) const {
        return unless([&](unsigned lane) { return broad_phase_.clears_unbounded(body_, move_at(first + lane)); });
    }

    [[nodiscard]] unsigned near_watched(const WatchedVolumes& watch, unsigned first) const {
        if (watch.empty()) return 0;
        return unless([&](unsigned lane) { return broad_phase_.clears(watch, move_at(first + lane)); });
    }

    /// Asks the distance field about all the moves. The cells are fetched in a loop of their own, where one miss of
    /// the cache does not hold up the next.
    void look_up(unsigned count) {
        if (!broad_phase_.bounded()) return;
        count = (count + group_size - 1) / group_size * group_size;
        for (unsigned lane = 0; lane < count; lane += Floats::size) {
            const auto [cell, needed] = broad_phase_.query(move_at(lane));
            xsimd::to_int(cell).store_aligned(&cells_[lane]);
            needed.store_aligned(&needed_[lane]);
        }
        if (body_.distance_field.cells.empty()) return;
        const std::uint8_t* cells = body_.distance_field.cells.data();
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < count; ++lane) cells_[lane] = cells[std::uint32_t(cells_[lane])];
    }

    /// After `look_up`: the solids and the triangles.
    [[nodiscard]] unsigned near_bounded(unsigned first) const {
        if (!broad_phase_.bounded()) return 0;
        return unless([&](unsigned lane) {
            const Floats values = xsimd::to_float(xsimd::batch<std::int32_t>::load_aligned(&cells_[first + lane]));
            return broad_phase_.clears_bounded(values, load(&needed_[first + lane]));
        });
    }

private:
    struct Lanes {
        using Real = Floats;

        static Floats fuse(Floats a, Floats b, Floats c) { return fused(a, b, c); }
        static Floats inverse_root(Floats value) { return rough_inverse_root(value); }
    };

    template <typename Clears>
    [[nodiscard]] static unsigned unless(const Clears& clears) {
        return group_below(group_size) ^ test_group(clears);
    }

    [[nodiscard]] auto move_at(unsigned lane) const {
        return broad_phase_.move({load(&from_[0][lane]), load(&from_[1][lane]), load(&from_[2][lane])},
                                 {load(&move_[0][lane]), load(&move_[1][lane]), load(&move_[2][lane])},
                                 load(&radius_[lane]));
    }

    const CompoundView& body_;
    const BroadPhase<Lanes> broad_phase_;
    alignas(64) float from_[3][capacity], move_[3][capacity], radius_[capacity], needed_[capacity];
    alignas(64) std::int32_t cells_[capacity];  ///< At first their indices.
};

}  // namespace
}  // namespace carom::engine
