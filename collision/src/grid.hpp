#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "carom/math/vec3.hpp"
#include "carom/parallel/simd.hpp"
#include "carom/parallel/workers.hpp"
#include "parallel/src/memory.hpp"

// A hierarchical grid that finds the spheres that overlap a given one, among many of any mix of sizes.
//
// Spheres of similar size share a level, whose cells are as wide as its largest sphere. Cell indices wrap around, so a
// sparse cloud or a far outlier needs no more cells than a dense heap. A sphere's rank is its index when all are sorted
// by level, cell and id, so it does not depend on the order in which they were given.
namespace carom {

struct BoundingSphere {
    Vec3d centre;
    double radius = 0;
    bool passive = false;  ///< An overlap of two passive spheres is not reported.
};

/// A sphere in float, in the grid's own axes, and enlarged to cover the rounding.
struct GridSphere {
    Vec3f centre;
    float radius;
};

struct GridLevel {
    std::uint32_t first = 0, end = 0;  ///< Its ranks.
    bool passive = false;
    float max_radius = 0;  ///< No sphere of this level may be larger.
    std::array<std::int32_t, 3> counts{};
    Vec3f per_cell;
    std::size_t first_cell = 0;

    /// The cell's index along one axis, before it is wrapped.
    [[nodiscard]] constexpr std::int64_t cell_at(float coordinate, int axis) const {
        const float scaled = clamp(coordinate * per_cell[axis], -0x1p40F, 0x1p40F);
        return std::int64_t(scaled) - std::int64_t(scaled < float(std::int64_t(scaled)));
    }
    [[nodiscard]] constexpr std::int32_t wrapped(std::int64_t cell, int axis) const {
        const std::int64_t count = counts[axis];
        return std::int32_t(cell >= 0 && cell < count ? cell : (cell % count + count) % count);
    }
};

/// The ranks that a search may return, for each level.
struct RankLimits {
    static constexpr unsigned most_levels = 16;

    std::array<std::uint32_t, most_levels> first{}, end{};

    bool operator==(const RankLimits&) const = default;
};

/// Spheres as a structure of arrays. Each array can be read for one group past its end.
struct SphereColumns {
    const float *x, *y, *z, *radius;
};

struct GridView {
    SphereColumns spheres;
    const std::uint32_t* starts;  ///< Each cell's first rank.
    std::span<const GridLevel> levels;
    Vec3f period;  ///< Infinite on an open axis.
};

struct GridQuery {
    GridSphere sphere;
    bool passive = false;
    std::uint32_t from_rank = 0;
};

/// A batch of a search's results: pairs of a query's index and a sphere's rank.
struct Overlaps {
    static constexpr unsigned capacity = 1024;

    std::uint32_t queries[capacity], ranks[capacity];
    unsigned count;
};

/// Passes the spheres that overlap each query to `take`, level by level. Their order depends only on the grid.
template <Simd>
void scan_grid(const GridView& grid, std::span<const GridQuery> queries, const RankLimits& limits,
               Callback<const Overlaps&> take);

/// The same for a plain list, query by query.
template <Simd>
void scan_list(const SphereColumns& spheres, std::uint32_t count, const Vec3f& period,
               std::span<const GridQuery> queries, Callback<const Overlaps&> take);

class Grid {
public:
    struct Options {
        Vec3d periodic{};
        float growth = 1;   ///< Each sphere may later grow to this many times the largest of its level.
        bool by_id = true;  ///< If false, the order within a cell depends on the threads.
    };

    /// Builds the grid over `sphere_of(item)` for each index of `ids`.
    template <typename SphereOf>
    void build(std::span<const std::uint32_t> ids, const SphereOf& sphere_of, const Options& options,
               const Workers& workers) {
        std::vector<BoundingSphere> sample;
        for (const std::uint32_t item : sample_of(ids, workers)) sample.push_back(sphere_of(item));
        fit_frame(sample, options.periodic);
        entries_.reset(ids.size());
        chunk_counts_.assign((ids.size() + chunk - 1) / chunk, {});
        for (int attempt = 0;; ++attempt) {
            workers.for_ranges(ids.size(), chunk, [&](std::size_t first, std::size_t end) {
                for (std::size_t item = first; item < end; ++item) {
                    const BoundingSphere sphere = sphere_of(item);
                    entries_[item] = {convert(sphere), sphere.passive ? 0 : sizes, 0};
                }
                chunk_counts_[first / chunk] = classify(entries_.all().subspan(first, end - first));
            });
            const bool widened = lay_out_levels(options.growth, std::ldexp(1.0F, -2 * attempt));
            const std::uint64_t pairs = count_cells(workers);
            // Widened cells suit a cloud, but not a few dense heaps, so those are sorted again with narrower ones.
            if (pairs > 4 * ids.size() && widened) continue;
            return place(options.by_id ? ids : std::span<const std::uint32_t>(), pairs, workers);
        }
    }

    /// The item of each rank.
    [[nodiscard]] std::span<const std::uint32_t> items() const { return items_.all(); }
    [[nodiscard]] std::uint32_t rank_of(std::uint32_t item) const { return entries_[item].rank; }
    void prefetch(std::uint32_t item) const { __builtin_prefetch(&entries_[item].rank); }
    [[nodiscard]] std::span<const GridLevel> levels() const { return levels_; }
    [[nodiscard]] const Vec3f& period() const { return period_; }
    /// `period` in the world's axes.
    [[nodiscard]] Vec3f world_period() const {
        Vec3f period;
        for (int axis = 0; axis < 3; ++axis) period[axes_[axis]] = period_[axis];
        return period;
    }
    /// The side of a cube that holds one sphere, if they filled their bounding box evenly.
    [[nodiscard]] double spacing() const;

    /// A sphere in float, relative to the grid's origin and enlarged to cover the rounding, but in the world's axes.
    [[nodiscard]] GridSphere near_origin(const BoundingSphere& sphere) const {
        const Vec3f centre = cast<float>(sphere.centre - origin_);
        return {centre, float(sphere.radius) * (1 + 0x1p-20F) + (max_norm(centre) + longest_period_) * 0x1p-21F};
    }
    [[nodiscard]] GridSphere convert(const BoundingSphere& sphere) const {
        const auto [centre, radius] = near_origin(sphere);
        return {{centre[axes_[0]], centre[axes_[1]], centre[axes_[2]]}, radius};
    }
    [[nodiscard]] GridSphere sphere(std::uint32_t rank) const {
        return {{columns_[0][rank], columns_[1][rank], columns_[2][rank]}, columns_[3][rank]};
    }

    /// Enlarges a sphere about its centre to hold another. Returns false and changes nothing if its level allows no
    /// such size, or if another thread may be reading it. Other threads may search all but the caller's `own` ranks.
    bool grow(std::uint32_t rank, const GridSphere& other, const RankLimits& own);

    /// For each level, the ranks of slices `first` to `end` when it is cut into `slices` along the longest axis.
    [[nodiscard]] RankLimits limits(unsigned first = 0, unsigned end = 1, unsigned slices = 1) const;

    /// False if a search around a rank is sure to find nothing within `limits`, all of which must lie above that rank.
    [[nodiscard]] bool reaches(std::uint32_t rank, const RankLimits& limits) const {
        const GridLevel& level = levels_[0];
        const std::int64_t layer = level.cell_at(columns_[2][rank], 2);
        if (levels_.size() > 1 || layer < 1 || layer + 2 > level.counts[2]) return true;
        return starts_[std::size_t(layer + 2) * level.counts[1] * level.counts[0]] > limits.first[0];
    }

    /// Calls `take(overlaps)` as `scan_grid` does.
    template <typename Take>
    void scan_in_batches(std::span<const GridQuery> queries, const RankLimits& limits, const Take& take) const {
        with_simd([&](auto simd) { scan_grid<simd()>(view_, queries, limits, Callback<const Overlaps&>::to(take)); });
    }

    /// Calls `visit(query, rank)` for each overlap.
    template <typename Visit>
    void scan(std::span<const GridQuery> queries, const RankLimits& limits, const Visit& visit) const {
        scan_in_batches(queries, limits, [&](const Overlaps& found) {
            for (unsigned index = 0; index < found.count; ++index) visit(found.queries[index], found.ranks[index]);
        });
    }

private:
    static constexpr std::size_t chunk = 2048;
    static constexpr unsigned sizes = RankLimits::most_levels / 2;

    struct Entry {
        GridSphere sphere;
        std::uint32_t cell;  ///< At first its kind, which is its size class and whether it is passive.
        std::uint32_t rank;  ///< At first, its place in its cell.
    };

    struct SizeCounts {
        std::array<std::uint32_t, RankLimits::most_levels> counts{};
        std::array<float, RankLimits::most_levels> largest{};
    };

    [[nodiscard]] SizeCounts classify(std::span<Entry> entries) const;
    [[nodiscard]] static std::vector<std::uint32_t> sample_of(std::span<const std::uint32_t> ids,
                                                              const Workers& workers);
    void fit_frame(std::vector<BoundingSphere>& sample, const Vec3d& periodic);
    [[nodiscard]] float widest_cell(const SizeCounts& all, unsigned kind) const;
    [[nodiscard]] bool lay_out_levels(float growth, float widening);
    /// Returns how many pairs share a cell.
    [[nodiscard]] std::uint64_t count_cells(const Workers& workers);
    void place(std::span<const std::uint32_t> ids, std::uint64_t pairs, const Workers& workers);

    Vec3d origin_;
    std::array<int, 3> axes_{};  ///< The world's axes, the longest last.
    Vec3f extent_, period_;
    float longest_period_ = 0;
    std::array<float, sizes + 1> size_limits_{};  ///< The bounds of the size classes.
    std::array<std::uint8_t, RankLimits::most_levels> level_of_kind_{};

    std::vector<GridLevel> levels_;
    std::vector<SizeCounts> chunk_counts_;
    Buffer<Entry> entries_;
    Buffer<std::uint32_t> starts_, cell_ids_, items_;
    std::array<Buffer<float>, 4> columns_;
    GridView view_{};
};

}  // namespace carom
