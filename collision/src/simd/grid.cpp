#include "collision/src/grid.hpp"

#include <algorithm>

#include "parallel/src/lanes.hpp"

// What is found here becomes the solver's contacts, so every instruction set must round alike: nothing is fused.
namespace carom {
namespace {

/// Which of up to a group of consecutive ranks overlap a query. They are listed later, so that no test has to wait for
/// the one before.
struct OverlapMask {
    std::uint32_t query, first, bits;
};

struct MaskBuffer {
    static constexpr unsigned capacity = 256;

    OverlapMask items[capacity];
    Callback<const Overlaps&> take;

    [[gnu::noinline]] CAROM_SIMD_ENTRY void flush(unsigned count) const {
        Overlaps found;
        unsigned size = 0;
        for (const OverlapMask& mask : std::span(items, count)) {
            for (unsigned lane = 0; lane < group_size; lane += Words::size)
                xsimd::batch<std::uint32_t>(mask.query).store_unaligned(&found.queries[size + lane]);
            size += append(&found.ranks[size], lane_numbers, mask.bits, mask.first);
            if (size <= Overlaps::capacity - group_size && &mask != &items[count - 1]) continue;
            found.count = size;
            take(found);
            size = 0;
        }
    }
};

template <bool periodic>
class Scanner {
public:
    Scanner(const SphereColumns& spheres, const Vec3f& period, MaskBuffer& masks)
        : spheres_(spheres), period_(cast<Floats>(period)), masks_(masks) {}

    void set_query(std::uint32_t query, const GridSphere& sphere) {
        query_ = query;
        centre_ = cast<Floats>(sphere.centre);
        radius_ = sphere.radius;
        make_room();
    }

    void scan(std::uint32_t first, std::uint32_t end) {
        for (; first < end; first += group_size) {
            scan_group(first, std::min(end - first, group_size));
            make_room();
        }
    }

    /// The same for a range that is seldom long, with fewer branches. At most nine calls may follow a `set_query`.
    void scan_short(std::uint32_t first, std::uint32_t end) {
        const std::uint32_t size = std::max(first, end) - first;
        if (size > group_size) [[unlikely]]
            return scan(first, end);
        scan_group(first, size);
    }

    void finish() { masks_.flush(count_); }

private:
    void scan_group(std::uint32_t first, unsigned size) {
        unsigned bits = 0;
        for (unsigned lane = 0; lane < group_size && (lane == 0 || lane < size); lane += Floats::size)
            bits |= bits_of(overlaps(first + lane)) << lane;
        bits &= (1U << size) - 1;
        masks_.items[count_] = {query_, first, bits};
        count_ += unsigned(bits != 0);
    }

    void make_room() {
        if (count_ <= MaskBuffer::capacity - 9) [[likely]]
            return;
        masks_.flush(count_);
        count_ = 0;
    }

    [[nodiscard]] xsimd::batch_bool<float> overlaps(std::size_t rank) const {
        auto apart = Vec3<Floats>{load(spheres_.x + rank), load(spheres_.y + rank), load(spheres_.z + rank)} - centre_;
        if constexpr (periodic) {
            apart = max(apart, -apart);
            apart = min(apart, period_ - apart);
        }
        return length_squared(apart) <= square(load(spheres_.radius + rank) + radius_);
    }

    SphereColumns spheres_;
    Vec3<Floats> period_, centre_;
    Floats radius_;
    MaskBuffer& masks_;
    std::uint32_t query_ = 0;
    unsigned count_ = 0;
};

/// The cells that a search covers along one axis. They may wrap around.
struct CellRun {
    std::int32_t first, count;

    CellRun(const GridLevel& level, const GridSphere& sphere, int axis) {
        const float reach = sphere.radius + level.max_radius;
        const std::int64_t low = level.cell_at(sphere.centre[axis] - reach, axis);
        const std::int64_t span = level.cell_at(sphere.centre[axis] + reach, axis) - low + 1;
        const bool all = span >= level.counts[axis];
        first = all ? 0 : level.wrapped(low, axis);
        count = all ? level.counts[axis] : std::int32_t(span);
    }
};

/// Searches some of one level's ranks.
template <typename Scanner>
class LevelSearch {
public:
    LevelSearch(const GridView& grid, const GridLevel& level, std::uint32_t end, Scanner& scanner)
        : level_(level), starts_(grid.starts + level.first_cell), end_(end), scanner_(scanner) {}

    void run(const GridSphere& sphere, std::uint32_t first) {
        const auto [width, rows, layers] = level_.counts;
        const Vec3f at{sphere.centre.x * level_.per_cell.x, sphere.centre.y * level_.per_cell.y,
                       sphere.centre.z * level_.per_cell.z};
        const float inside = min(min(min(at.x - 1, at.y), at.z),
                                 min(min(float(width - 1) - at.x, float(rows) - at.y), float(layers) - at.z));
        if (inside > 0 && sphere.radius <= level_.max_radius && rows >= 3 && layers >= 3) [[likely]]
            return scan_around(cast<std::int32_t>(at), first);
        if (width * rows * layers == 1) return scanner_.scan(first, end_);
        scan_box(sphere, first);
    }

private:
    /// The usual search, of the 27 cells around a sphere that fits the level.
    void scan_around(const Vec3<std::int32_t>& cell, std::uint32_t first) {
        const std::ptrdiff_t width = level_.counts[0], rows = level_.counts[1], layers = level_.counts[2];
        const std::ptrdiff_t middle = cell.y * width + cell.x - 1, area = rows * width;
        const std::ptrdiff_t below = middle - width + (cell.y == 0 ? area : 0);
        const std::ptrdiff_t above = middle + width - (cell.y + 1 == rows ? area : 0);
        const auto scan_layer = [&](std::ptrdiff_t index) {
            const std::uint32_t* layer = starts_ + index * area;
            if (layer[0] >= end_ || layer[area] <= first) return;
            const auto scan_row = [&](std::ptrdiff_t row) {
                // Even an empty range is read, so it must not start among the ranks that another thread may grow.
                scanner_.scan_short(std::min(std::max(layer[row], first), end_), std::min(layer[row + 3], end_));
            };
            if (layer[below + 3] > first) scan_row(below);
            scan_row(middle);
            scan_row(above);
        };
        scan_layer(cell.z > 0 ? cell.z - 1 : layers - 1);
        scan_layer(cell.z);
        scan_layer(cell.z + 1 < layers ? cell.z + 1 : 0);
    }

    void scan_box(const GridSphere& sphere, std::uint32_t first) {
        const auto [width, rows, layers] = level_.counts;
        const auto scan_cells = [&](const std::uint32_t* starts, std::int32_t count) {
            scanner_.scan(std::max(starts[0], first), std::min(starts[count], end_));
        };
        const CellRun x(level_, sphere, 0), y(level_, sphere, 1), z(level_, sphere, 2);
        const std::int32_t unwrapped = x.first + x.count > width ? width - x.first : x.count;
        for (std::int32_t k = z.first; k < z.first + z.count; ++k) {
            const std::uint32_t* layer = starts_ + std::size_t(k < layers ? k : k - layers) * rows * width;
            if (layer[0] >= end_ || layer[rows * width] <= first) continue;
            for (std::int32_t j = y.first; j < y.first + y.count; ++j) {
                const std::uint32_t* row = layer + (j < rows ? j : j - rows) * width;
                scan_cells(row + x.first, unwrapped);
                if (unwrapped < x.count) scan_cells(row, x.count - unwrapped);
            }
        }
    }

    const GridLevel level_;
    const std::uint32_t* starts_;
    std::uint32_t end_;
    Scanner& scanner_;
};

/// Calls `search(scanner)`.
template <typename Search>
void with_scanner(const SphereColumns& spheres, const Vec3f& period, Callback<const Overlaps&> take,
                  const Search& search) {
    const auto run = [&](auto scanner) {
        search(scanner);
        scanner.finish();
    };
    MaskBuffer masks;
    masks.take = take;
    if (min(min(period.x, period.y), period.z) < float(infinity)) return run(Scanner<true>(spheres, period, masks));
    run(Scanner<false>(spheres, period, masks));
}

}  // namespace

template <Simd>
CAROM_SIMD_ENTRY void scan_grid(const GridView& grid, std::span<const GridQuery> queries, const RankLimits& limits,
                                Callback<const Overlaps&> take) {
    with_scanner(grid.spheres, grid.period, take, [&](auto& scanner) {
        for (std::size_t index = 0; const GridLevel& level : grid.levels) {
            const std::uint32_t least = limits.first[index], end = limits.end[index++];
            LevelSearch search(grid, level, end, scanner);
            for (std::uint32_t number = 0; number < queries.size(); ++number) {
                const GridQuery& query = queries[number];
                const std::uint32_t first = std::max(least, query.from_rank);
                if (first >= end || (query.passive && level.passive)) continue;
                scanner.set_query(number, query.sphere);
                search.run(query.sphere, first);
            }
        }
    });
}

template <Simd>
CAROM_SIMD_ENTRY void scan_list(const SphereColumns& spheres, std::uint32_t count, const Vec3f& period,
                                std::span<const GridQuery> queries, Callback<const Overlaps&> take) {
    with_scanner(spheres, period, take, [&](auto& scanner) {
        for (std::uint32_t number = 0; number < queries.size(); ++number) {
            scanner.set_query(number, queries[number].sphere);
            scanner.scan(0, count);
        }
    });
}

CAROM_SIMD_KERNEL(scan_grid);
CAROM_SIMD_KERNEL(scan_list);

}  // namespace carom
