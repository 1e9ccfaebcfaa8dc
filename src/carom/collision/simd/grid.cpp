#include "carom/collision/grid.hpp"

#include "carom/parallel/lanes.hpp"

// What is found here becomes the solver's contacts, so every instruction set must round alike: nothing is fused.
namespace carom {
namespace {

template <bool periodic>
class Scanner {
public:
    Scanner(const OrbColumns& orbs, const Vec3f& period, const GridOrb& orb, std::uint32_t* found)
        : orbs_(orbs),
          period_(cast<Floats>(period)),
          centre_(cast<Floats>(orb.centre)),
          radius_(orb.radius),
          found_(found) {}

    void scan(std::uint32_t first, std::uint32_t end) {
        for (; first < end; first += group_size) {
            unsigned bits = 0;
            for (unsigned lane = 0; lane < group_size && (lane == 0 || first + lane < end); lane += Floats::size) {
                bits |= bits_of(overlaps(first + lane)) << lane;
            }
            const unsigned left = end - first < group_size ? end - first : group_size;
            count_ += append(found_ + count_, lane_numbers, bits & ((1U << left) - 1), first);
        }
    }

    /// The same for several runs, most of which fit a register. All are tested before any is written, so that the
    /// tests do not wait for each other.
    void scan(const std::uint32_t* firsts, const std::uint32_t* ends, unsigned runs) {
        unsigned bits[9], longest = 0;
        for (unsigned run = 0; run < runs; ++run) {
            const unsigned size = ends[run] > firsts[run] ? ends[run] - firsts[run] : 0;
            longest = size > longest ? size : longest;
            bits[run] = bits_of(overlaps(firsts[run])) & ((1U << (size < group_size ? size : group_size)) - 1);
        }
        for (unsigned run = 0; run < runs; ++run) {
            if (longest <= Floats::size) {
                count_ += append(found_ + count_, lane_numbers, bits[run], firsts[run]);
            } else {
                scan(firsts[run], ends[run]);
            }
        }
    }

    [[nodiscard]] unsigned count() const { return count_; }

private:
    [[nodiscard]] xsimd::batch_bool<float> overlaps(std::uint32_t rank) const {
        Vec3<Floats> apart = Vec3<Floats>{load(orbs_.x + rank), load(orbs_.y + rank), load(orbs_.z + rank)} - centre_;
        if constexpr (periodic) {
            apart = max(apart, -apart);
            apart = min(apart, period_ - apart);
        }
        return length_squared(apart) <= square(load(orbs_.radius + rank) + radius_);
    }

    OrbColumns orbs_;
    Vec3<Floats> period_, centre_;
    Floats radius_;
    std::uint32_t* found_;
    unsigned count_ = 0;
};

/// The cells that a search covers along one axis. They may wrap around.
struct CellRun {
    std::int32_t first, count;

    CellRun(const GridLevel& level, const GridOrb& orb, int axis) {
        const float reach = orb.radius + level.allowance;
        const std::int64_t low = level.cell_at(orb.centre[axis] - reach, axis);
        const std::int64_t span = level.cell_at(orb.centre[axis] + reach, axis) - low + 1;
        const bool all = span >= level.counts[axis];
        first = all ? 0 : level.wrapped(low, axis);
        count = all ? level.counts[axis] : std::int32_t(span);
    }
};

/// The usual search, of the 27 cells around a sphere that fits the level. Returns false if this is not such a one.
template <bool periodic>
bool scan_around(const GridView& grid, const GridLevel& level, const GridOrb& orb, std::uint32_t first,
                 std::uint32_t end, Scanner<periodic>& scanner) {
    const auto [width, rows, layers] = level.counts;
    const Vec3f at{orb.centre.x * level.per_cell.x, orb.centre.y * level.per_cell.y, orb.centre.z * level.per_cell.z};
    const float inside = min(min(min(at.x - 1, at.y), at.z),
                             min(min(float(width - 1) - at.x, float(rows) - at.y), float(layers) - at.z));
    if (!(inside > 0) || orb.radius > level.allowance || rows < 3 || layers < 3) return false;

    const auto around = [](std::int32_t cell, std::int32_t count) {
        return std::array{cell > 0 ? cell - 1 : count - 1, cell, cell + 1 < count ? cell + 1 : 0};
    };
    const std::uint32_t* starts = grid.starts + level.first_cell;
    std::uint32_t firsts[9], ends[9];
    unsigned runs = 0;
    for (const std::int32_t k : around(std::int32_t(at.z), layers)) {
        if (starts[k * rows * width] >= end || starts[(k + 1) * rows * width] <= first) continue;
        for (const std::int32_t j : around(std::int32_t(at.y), rows)) {
            const std::uint32_t* row = starts + (k * rows + j) * width + std::int32_t(at.x) - 1;
            firsts[runs] = row[0] > first ? row[0] : first;
            ends[runs++] = row[3] < end ? row[3] : end;
        }
    }
    scanner.scan(firsts, ends, runs);
    return true;
}

template <bool periodic>
void scan_level(const GridView& grid, const GridLevel& level, const GridOrb& orb, std::uint32_t first,
                std::uint32_t end, Scanner<periodic>& scanner) {
    const auto [width, rows, layers] = level.counts;
    if (width * rows * layers == 1) return scanner.scan(first, end);
    if (scan_around(grid, level, orb, first, end, scanner)) return;
    const auto scan_cells = [&](const std::uint32_t* starts, std::int32_t count) {
        scanner.scan(starts[0] > first ? starts[0] : first, starts[count] < end ? starts[count] : end);
    };

    const CellRun x(level, orb, 0), y(level, orb, 1), z(level, orb, 2);
    const std::int32_t unwrapped = x.first + x.count > width ? width - x.first : x.count;
    for (std::int32_t k = z.first; k < z.first + z.count; ++k) {
        const std::uint32_t* layer =
            grid.starts + level.first_cell + std::size_t(k < layers ? k : k - layers) * rows * width;
        if (layer[0] >= end || layer[rows * width] <= first) continue;
        for (std::int32_t j = y.first; j < y.first + y.count; ++j) {
            const std::uint32_t* row = layer + (j < rows ? j : j - rows) * width;
            scan_cells(row + x.first, unwrapped);
            if (unwrapped < x.count) scan_cells(row, x.count - unwrapped);
        }
    }
}

template <bool periodic>
unsigned scan_levels(const GridView& grid, const GridQuery& query, const RankLimits& limits,
                     Scanner<periodic> scanner) {
    for (std::size_t index = 0; index < grid.levels.size(); ++index) {
        const GridLevel& level = grid.levels.data()[index];
        const std::uint32_t first = limits.first[index] > query.from_rank ? limits.first[index] : query.from_rank;
        if (first < limits.end[index] && !(query.passive && level.passive)) {
            scan_level(grid, level, query.orb, first, limits.end[index], scanner);
        }
    }
    return scanner.count();
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY unsigned scan_grid(const GridView& grid, const GridQuery& query, const RankLimits& limits,
                                    std::uint32_t* found) {
    const bool periodic = min(min(grid.period.x, grid.period.y), grid.period.z) < float(infinity);
    return periodic ? scan_levels<true>(grid, query, limits, {grid.orbs, grid.period, query.orb, found})
                    : scan_levels<false>(grid, query, limits, {grid.orbs, grid.period, query.orb, found});
}

template <Simd>
CAROM_SIMD_ENTRY unsigned scan_list(const OrbColumns& orbs, std::uint32_t count, const Vec3f& period,
                                    const GridOrb& orb, std::uint32_t* found) {
    Scanner<true> scanner(orbs, period, orb, found);
    scanner.scan(0, count);
    return scanner.count();
}

template unsigned scan_grid<built_simd>(const GridView&, const GridQuery&, const RankLimits&, std::uint32_t*);
template unsigned scan_list<built_simd>(const OrbColumns&, std::uint32_t, const Vec3f&, const GridOrb&, std::uint32_t*);

}  // namespace carom
