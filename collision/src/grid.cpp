#include "collision/src/grid.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

namespace carom {
namespace {

constexpr float open_period = std::numeric_limits<float>::infinity();

/// The 2nd percentile of some values in the given order.
template <typename Order>
double percentile(std::span<const double> values, const Order& order) {
    std::vector<double> first(values.size() / 50 + 1);
    std::ranges::partial_sort_copy(values, first, order);
    return first.back();
}

}  // namespace

/// About 256 items, chosen by their ids so that their order does not matter.
std::vector<std::uint32_t> Grid::sample_of(std::span<const std::uint32_t> ids, const Workers& workers) {
    constexpr std::size_t range = 1 << 13;
    const std::uint64_t below = (std::uint64_t{256} << 32) / std::max<std::size_t>(ids.size(), 1);
    std::vector<std::vector<std::uint32_t>> parts(ids.size() / range + 1);
    workers.for_ranges(ids.size(), range, [&](std::size_t first, std::size_t end) {
        for (std::size_t item = first; item < end; ++item) {
            if (ids[item] * 0x9e3779b9U < below) parts[first / range].push_back(std::uint32_t(item));
        }
    });
    std::vector<std::uint32_t> sample;
    for (const auto& part : parts) sample.insert(sample.end(), part.begin(), part.end());
    if (sample.empty() && !ids.empty()) sample.push_back(std::uint32_t(std::ranges::min_element(ids) - ids.begin()));
    return sample;
}

void Grid::fit_frame(std::vector<BoundingSphere>& sample, const Vec3d& periodic) {
    if (sample.empty()) sample.emplace_back();
    const bool has_active = !std::ranges::all_of(sample, &BoundingSphere::passive);
    std::vector<double> values;
    for (const BoundingSphere& sphere : sample) {
        if (!sphere.passive || !has_active) values.push_back(sphere.radius);
    }
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    const double typical = values[values.size() / 2];
    auto limit = float(typical * 1.8 / 9);
    for (unsigned size = 1; size < sizes; ++size) size_limits_[size] = std::exchange(limit, 3 * limit);
    size_limits_.front() = -1;
    size_limits_.back() = float(infinity);

    values.resize(sample.size());
    Vec3d extent = periodic;
    origin_ = {};
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] > 0) continue;
        std::ranges::transform(sample, values.begin(), [&](const auto& sphere) { return sphere.centre[axis]; });
        const double low = percentile(values, std::less{}), high = percentile(values, std::greater{});
        const double margin = 0.04 * (high - low) + 4 * typical;
        origin_[axis] = low - margin;
        extent[axis] = high - low + 2 * margin;
    }

    axes_ = {0, 1, 2};
    std::ranges::sort(axes_, {}, [&](int axis) { return std::pair(extent[axis], axis); });
    // Rows run along the middle axis, so that a thin layer still has long ones.
    std::swap(axes_[0], axes_[1]);
    for (int axis = 0; axis < 3; ++axis) {
        extent_[axis] = float(extent[axes_[axis]]);
        period_[axis] = periodic[axes_[axis]] > 0 ? extent_[axis] : open_period;
    }
    longest_period_ = float(max_norm(periodic));
}

double Grid::spacing() const {
    return std::cbrt(double(extent_.x) * extent_.y * extent_.z / double(std::max<std::size_t>(items_.size(), 1)));
}

/// Adds each entry's size class to its kind, and counts the entries of each kind.
Grid::SizeCounts Grid::classify(std::span<Entry> entries) const {
    SizeCounts found;
    for (auto entry = entries.begin(); entry != entries.end();) {
        const std::uint32_t base = entry->cell;
        unsigned size = 0;
        while (entry->sphere.radius > size_limits_[size + 1]) ++size;
        // Most entries are of the same kind as the one before.
        const auto first = entry;
        float largest = found.largest[base + size];
        do {
            largest = max(entry->sphere.radius, largest);
            entry++->cell = base + size;
        } while (entry != entries.end() && entry->cell == base && entry->sphere.radius > size_limits_[size] &&
                 entry->sphere.radius <= size_limits_[size + 1]);
        found.counts[base + size] += std::uint32_t(entry - first);
        found.largest[base + size] = largest;
    }
    return found;
}

/// The search around a large sphere covers many cells of a finer level. So those cells are widened toward the large
/// sphere's size, as long as they hold no more than one sphere each on average.
float Grid::widest_cell(const SizeCounts& all, unsigned kind) const {
    float width = 0;
    for (unsigned other = 0; other < RankLimits::most_levels; ++other) {
        const float rows = float(all.counts[other]) * square(all.largest[other] / (all.largest[kind] + 1e-30F));
        const bool meet = std::max(kind, other) >= sizes;
        if (meet && rows > float(all.counts[kind])) width = max(width, all.largest[other]);
    }
    const auto is_sparse = [&] {
        const Vec3f cells = max(extent_ / width, splat(1.0F));
        return cells.x * cells.y * cells.z >= float(all.counts[kind]);
    };
    while (width > 2 * all.largest[kind] && width > 1e-30F && width < float(infinity) && !is_sparse()) width *= 0.75F;
    return width;
}

/// Returns whether any level's cells are wider than its spheres need.
bool Grid::lay_out_levels(float growth, float widening) {
    SizeCounts all;
    for (const SizeCounts& found : chunk_counts_) {
        for (unsigned kind = 0; kind < RankLimits::most_levels; ++kind) {
            all.counts[kind] += found.counts[kind];
            all.largest[kind] = max(all.largest[kind], found.largest[kind]);
        }
    }
    levels_.clear();
    std::uint32_t ranks = 0;
    std::size_t cells = 0;
    bool widened = false;
    for (unsigned kind = 0; kind < RankLimits::most_levels; ++kind) {
        const std::size_t count = all.counts[kind];
        if (count == 0) continue;
        GridLevel level{.first = ranks,
                        .end = ranks + all.counts[kind],
                        .passive = kind < sizes,
                        .max_radius = growth * all.largest[kind],
                        .per_cell = {},
                        .first_cell = cells};
        ranks = level.end;

        const float least = max(2 * level.max_radius, 1e-30F), wide = widest_cell(all, kind) * widening;
        const float cell = wide > 2 * least ? wide : least;
        widened |= cell > least;
        for (int axis = 0; axis < 3; ++axis) {
            const bool open = period_[axis] == open_period;
            level.counts[axis] = std::int32_t(clamp(extent_[axis] / cell + float(open), 1.0F, 0x1p20F));
        }
        // A few spheres are quickest to search as one list.
        const std::size_t most_cells = count <= 3 * group_size ? 1 : 3 * count;
        const auto product = [&] { return std::size_t(level.counts[0]) * level.counts[1] * level.counts[2]; };
        while (product() > most_cells) {
            std::int32_t& longest = *std::ranges::max_element(level.counts);
            longest -= longest / 4 + 1 - int(longest == 1);
        }
        for (int axis = 0; axis < 3; ++axis) {
            const bool open = period_[axis] == open_period;
            level.per_cell[axis] = open ? 1 / cell : float(level.counts[axis]) / period_[axis];
        }
        cells += product();
        level_of_kind_[kind] = std::uint8_t(levels_.size());
        levels_.push_back(level);
    }
    starts_.reset(cells + 1);
    return widened;
}

/// Turns each cell's count into its first rank, by a parallel prefix sum.
static void prefix_sum(const Buffer<std::uint32_t>& starts, std::size_t grain, const Workers& workers) {
    std::vector<std::uint32_t> sums(starts.size() / grain + 1);
    workers.for_ranges(starts.size(), grain, [&](std::size_t first, std::size_t end) {
        sums[first / grain] = std::reduce(&starts[first], &starts[end]);
    });
    std::exclusive_scan(sums.begin(), sums.end(), sums.begin(), 0U);
    workers.for_ranges(starts.size(), grain, [&](std::size_t first, std::size_t end) {
        std::exclusive_scan(&starts[first], &starts[end], &starts[first], sums[first / grain]);
    });
}

std::uint64_t Grid::count_cells(const Workers& workers) {
    std::atomic<std::uint64_t> pairs = 0;
    workers.for_ranges(starts_.size(), 16 * chunk,
                       [&](std::size_t first, std::size_t end) { std::fill(&starts_[first], &starts_[end], 0U); });
    workers.for_ranges(entries_.size(), chunk, [&](std::size_t first, std::size_t end) {
        const std::span entries = entries_.all().subspan(first, end - first);
        for (Entry& entry : entries) {
            const GridLevel& level = levels_[level_of_kind_[entry.cell]];
            const auto cell = [&](int axis) {
                const float at = entry.sphere.centre[axis] * level.per_cell[axis];
                if (at >= 0 && at < float(level.counts[axis])) [[likely]]
                    return std::int32_t(at);
                return level.wrapped(level.cell_at(entry.sphere.centre[axis], axis), axis);
            };
            entry.cell =
                std::uint32_t(level.first_cell + (cell(2) * level.counts[1] + cell(1)) * level.counts[0] + cell(0));
            __builtin_prefetch(&starts_[entry.cell]);
        }
        std::uint64_t sum = 0;
        for (Entry& entry : entries) {
            sum += entry.rank = std::atomic_ref(starts_[entry.cell]).fetch_add(1, std::memory_order_relaxed);
        }
        pairs += sum;
    });
    prefix_sum(starts_, 4 * chunk, workers);
    return pairs;
}

/// Gives each item its rank. The threads have filled each cell in any order, so with `ids` an item's place in its cell
/// becomes the number of lower ids there.
void Grid::place(std::span<const std::uint32_t> ids, std::uint64_t pairs, const Workers& workers) {
    constexpr std::uint32_t usual = 4;  // A cell seldom holds more, so these are compared without a branch.
    items_.reset(entries_.size());
    for (Buffer<float>& column : columns_) {
        column.reset(entries_.size() + group_size);
        std::fill_n(&column[entries_.size()], group_size, 0.0F);
    }
    cell_ids_.reset(ids.size() + usual);
    std::fill_n(&cell_ids_[ids.size()], usual, 0U);
    workers.for_ranges(ids.size(), chunk, [&](std::size_t first, std::size_t end) {
        for (std::size_t item = first; item < end; ++item) {
            cell_ids_[starts_[entries_[item].cell] + entries_[item].rank] = ids[item];
        }
    });
    // Counting takes one comparison for each pair in a cell, so crowded cells, as after a burst of points, are sorted.
    const bool crowded = !ids.empty() && pairs > 64 * ids.size();
    workers.for_ranges(crowded ? starts_.size() - 1 : 0, chunk, [&](std::size_t first, std::size_t end) {
        for (std::size_t cell = first; cell < end; ++cell)
            std::sort(&cell_ids_[starts_[cell]], &cell_ids_[starts_[cell + 1]]);
    });
    const auto lower_ids = [&](std::uint32_t cell, std::uint32_t id) {
        const std::uint32_t *const others = &cell_ids_[starts_[cell]], count = starts_[cell + 1] - starts_[cell];
        if (crowded) return std::uint32_t(std::lower_bound(others, others + count, id) - others);
        std::uint32_t lower = 0;
        for (std::uint32_t other = 0; other < usual; ++other)
            lower += std::uint32_t(others[other] < id) & std::uint32_t(other < count);
        for (std::uint32_t other = usual; other < count; ++other) lower += std::uint32_t(others[other] < id);
        return lower;
    };
    workers.for_ranges(entries_.size(), chunk, [&](std::size_t first, std::size_t end) {
        for (std::size_t item = first; item < end; ++item) {
            Entry& entry = entries_[item];
            const auto rank = starts_[entry.cell] + (ids.empty() ? entry.rank : lower_ids(entry.cell, ids[item]));
            entry.rank = rank;
            items_[rank] = std::uint32_t(item);
            for (int axis = 0; axis < 3; ++axis) columns_[axis][rank] = entry.sphere.centre[axis];
            columns_[3][rank] = entry.sphere.radius;
        }
    });
    const SphereColumns spheres{columns_[0].data(), columns_[1].data(), columns_[2].data(), columns_[3].data()};
    view_ = {spheres, starts_.data(), levels_, period_};
}

bool Grid::grow(std::uint32_t rank, const GridSphere& other, const RankLimits& own) {
    Vec3f apart = other.centre - sphere(rank).centre;
    for (int axis = 0; axis < 3; ++axis) apart[axis] = min(abs(apart[axis]), abs(period_[axis] - abs(apart[axis])));
    const float radius = (length(apart) + other.radius) * (1 + 0x1p-20F);
    if (radius <= columns_[3][rank]) return true;

    std::size_t level = 0;
    while (rank >= levels_[level].end) ++level;
    // A search reads whole groups, and so up to one group past the end of its own ranks.
    const bool shared = own.first[level] > 0 && rank < own.first[level] + group_size && own != limits();
    if (shared || radius > levels_[level].max_radius) return false;
    columns_[3][rank] = radius;
    return true;
}

RankLimits Grid::limits(unsigned first, unsigned end, unsigned slices) const {
    RankLimits limits;
    for (std::size_t index = 0; const GridLevel& level : levels_) {
        const auto cut = [&](std::uint64_t slice) {
            return level.first + std::uint32_t((level.end - level.first) * slice / slices);
        };
        limits.first[index] = cut(first);
        limits.end[index++] = cut(end);
    }
    return limits;
}

}  // namespace carom
