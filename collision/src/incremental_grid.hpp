#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "carom/math/bounds.hpp"
#include "parallel/src/memory.hpp"

namespace carom {

/// The image of `point` that lies within half a period of `centre`, on each axis that has a period.
[[nodiscard]] inline Vec3d image_near(Vec3d point, const Vec3d& centre, const Vec3d& periodic) {
    for (int axis = 0; axis < 3; ++axis) {
        const double period = periodic[axis], offset = point[axis] - centre[axis];
        if (period > 0 && abs(offset) >= period / 2) point[axis] -= period * std::floor(offset / period + 0.5);
    }
    return point;
}

/// Calls `visit(image)` for `point` and for those of its images, one period away, that lie in `box`.
template <typename Visit>
void for_each_image(const Vec3d& point, const Bounds& box, const Vec3d& periodic, const Visit& visit) {
    if (periodic == Vec3d{}) return visit(point);

    const auto first = [&](int axis) {
        return -int(periodic[axis] > 0 && point[axis] - periodic[axis] >= box.low[axis]);
    };
    const auto last = [&](int axis) {
        return int(periodic[axis] > 0 && point[axis] + periodic[axis] <= box.high[axis]);
    };
    for (int z = first(2); z <= last(2); ++z) {
        for (int y = first(1); y <= last(1); ++y) {
            for (int x = first(0); x <= last(0); ++x) {
                visit(point + Vec3d{x * periodic.x, y * periodic.y, z * periodic.z});
            }
        }
    }
}

struct Sphere {
    Vec3d position;
    double radius = 0;
};

/// A hierarchical grid in which spheres are added, moved and found one at a time, for placing new particles. Each
/// octave of radii has its own level, which is refined as it fills, so it suits any mix of sizes and any region.
class IncrementalGrid {
public:
    /// The cells cover `region`, but spheres outside it are still found. One octave ends at the radius `usual`.
    IncrementalGrid(const Bounds& region, const Vec3d& periodic, double usual)
        : region_(region), periodic_(periodic), usual_(usual > 0 ? usual : 1) {
        for (int axis = 0; axis < 3; ++axis) {
            if (periodic[axis] == 0 || region.size()[axis] <= periodic[axis]) continue;
            region_.low[axis] = 0;
            region_.high[axis] = periodic[axis];
        }
    }

    void reserve(std::size_t count) { entries_.reserve(count); }

    /// The spheres get their indices in the order in which they are added.
    void add(const Sphere& sphere) {
        const int octave = sphere.radius > 0 ? std::ilogb(usual_ / sphere.radius) : std::numeric_limits<int>::max();
        const auto level_index = std::uint32_t(std::ranges::find(levels_, octave, &Level::octave) - levels_.begin());
        if (level_index == levels_.size()) levels_.push_back({.octave = octave});

        Level& level = levels_[level_index];
        level.largest = max(level.largest, sphere.radius);
        if (++level.count > level.capacity) refine(level_index);
        const Vec3d position = image_near(sphere.position, region_.centre(), periodic_);
        entries_.push_back({{position, sphere.radius}, none, level_index});
        link(size() - 1);
    }

    void move(std::uint32_t index, const Vec3d& position) {
        Entry& entry = entries_[index];
        std::uint32_t* reference = &head_of(entry);
        while (*reference != index) reference = &entries_[*reference].next;
        *reference = entry.next;

        entry.sphere.position = image_near(position, region_.centre(), periodic_);
        link(index);
    }

    [[nodiscard]] std::uint32_t size() const { return std::uint32_t(entries_.size()); }
    [[nodiscard]] const Sphere& operator[](std::uint32_t index) const { return entries_[index].sphere; }

    /// Calls `visit(index, offset)` for every sphere that `query` overlaps. `offset` leads from it to the query.
    template <typename Visit>
    void for_each_overlap(const Sphere& query, const Visit& visit) const {
        const Vec3d centre = image_near(query.position, region_.centre(), periodic_);
        for (const Level& level : levels_) {
            const double reach = query.radius + level.largest;
            const Bounds reachable = level.centres.grown(reach);
            for_each_image(centre, reachable, periodic_, [&](const Vec3d& image) {
                if (!reachable.contains(image)) return;
                const auto low = cell_of(level, image - splat(reach)), high = cell_of(level, image + splat(reach));
                Chains chains{};
                unsigned count = 0;
                for (std::size_t z = low.z; z <= high.z; ++z) {
                    for (std::size_t y = low.y; y <= high.y; ++y) {
                        const std::uint32_t* row = &level.heads[(z * level.shape.y + y) * level.shape.x];
                        for (std::size_t x = low.x; x <= high.x; ++x) {
                            chains[count++] = row[x];
                            if (count == chains.size())
                                search(chains, std::exchange(count, 0), {image, query.radius}, visit);
                        }
                    }
                }
                search(chains, count, {image, query.radius}, visit);
            });
        }
    }

    [[nodiscard]] bool overlaps(const Sphere& query) const {
        bool found = false;
        for_each_overlap(query, [&](std::uint32_t /*index*/, const Vec3d& /*offset*/) { found = true; });
        return found;
    }

    /// The fraction of `path` that a sphere can travel before it touches one of these.
    [[nodiscard]] double free_fraction(const Sphere& sphere, const Vec3d& path) const {
        const double distance = length(path);
        if (levels_.empty() || distance == 0) return 1;

        // Covers the path with queries about a cell wide, and sweeps against what each of them finds.
        const double finest = std::ranges::max_element(levels_, {}, &Level::cells_per_length)->cells_per_length;
        const int pieces = int(clamp(distance * finest, 1.0, 1024.0));
        const double half = distance / pieces / 2;
        const Vec3d direction = path / distance;

        double free = distance;
        for (int piece = 0; piece < pieces && 2 * piece * half < free; ++piece) {
            const double middle = (2 * piece + 1) * half;
            const Sphere query{sphere.position + direction * middle, sphere.radius + half};
            for_each_overlap(query, [&](std::uint32_t index, const Vec3d& offset) {
                const double reach = sphere.radius + (*this)[index].radius;
                const double discriminant = square(reach) - length_squared(cross(offset, direction));
                const double closest = middle - dot(offset, direction);
                if (discriminant > 0 && closest > 0) free = min(free, max(closest - sqrt(discriminant), 0.0));
            });
        }
        return free / distance;
    }

private:
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    struct Entry {
        Sphere sphere;
        std::uint32_t next = none;  ///< In its cell.
        std::uint32_t level = 0;
    };

    struct Level {
        int octave = 0;
        std::size_t count = 0, capacity = 0;
        double largest = 0;
        Bounds centres{};
        double cells_per_length = 0;
        Vec3<std::size_t> shape{};
        PagedVector<std::uint32_t> heads{};
    };

    [[nodiscard]] Vec3<std::size_t> cell_of(const Level& level, const Vec3d& position) const {
        const Vec3d last = cast<double>(level.shape) - splat(1.0);
        return cast<std::size_t>(cast<int>(min(max((position - region_.low) * level.cells_per_length, {}), last)));
    }

    /// The next entry, or `none`, in the linked lists of several cells.
    using Chains = std::array<std::uint32_t, 32>;

    /// Follows the lists of several cells in turn, which leaves few branches to mispredict. The entries are read in a
    /// loop of their own, so that their cache misses overlap.
    template <typename Visit>
    void search(Chains& chains, unsigned count, const Sphere& query, const Visit& visit) const {
        while (true) {
            unsigned left = 0;
            for (unsigned chain = 0; chain < count; ++chain) {
                const std::uint32_t index = chains[chain];
                chains[left] = index;
                left += unsigned(index != none);
            }
            count = left;
            if (count == 0) return;

            const Chains found = chains;
            std::uint32_t hits = 0;
            for (unsigned chain = 0; chain < count; ++chain) {
                const Entry& entry = entries_[found[chain]];
                const double reach = query.radius + entry.sphere.radius;
                hits |= std::uint32_t(length_squared(query.position - entry.sphere.position) < square(reach)) << chain;
                chains[chain] = entry.next;
            }
            for (; hits != 0; hits &= hits - 1) {
                const std::uint32_t index = found[std::size_t(std::countr_zero(hits))];
                visit(index, query.position - entries_[index].sphere.position);
            }
        }
    }

    [[nodiscard]] std::uint32_t& head_of(const Entry& entry) {
        Level& level = levels_[entry.level];
        const auto cell = cell_of(level, entry.sphere.position);
        return level.heads[(cell.z * level.shape.y + cell.y) * level.shape.x + cell.x];
    }

    void link(std::uint32_t index) {
        Entry& entry = entries_[index];
        entry.next = std::exchange(head_of(entry), index);
        levels_[entry.level].centres.include(entry.sphere.position);
    }

    void refine(std::uint32_t level_index) {
        Level& level = levels_[level_index];
        level.capacity = std::max<std::size_t>(4 * level.count, 256);

        // The finest cells that are as wide as a sphere, and number at most four for each sphere of the capacity.
        const auto shape_for = [&](double width) {
            const Vec3d cells = region_.size() / width;
            return Vec3d{std::floor(cells.x) + 1, std::floor(cells.y) + 1, std::floor(cells.z) + 1};
        };
        const double most_cells = 4 * double(level.capacity);
        const double least_width = max(2 * level.largest, std::numeric_limits<double>::min());
        double width = max(least_width, max_norm(region_.size()) / most_cells);
        for (Vec3d shape = shape_for(width); shape.x * shape.y * shape.z > most_cells;) shape = shape_for(width *= 1.2);

        level.cells_per_length = 1 / width;
        level.shape = cast<std::size_t>(shape_for(width));
        level.heads.assign(level.shape.x * level.shape.y * level.shape.z, none);
        for (std::uint32_t index = 0; index < size(); ++index) {
            if (entries_[index].level == level_index) link(index);
        }
    }

    Bounds region_;
    Vec3d periodic_;
    double usual_;
    PagedVector<Entry> entries_;
    std::vector<Level> levels_;
};

}  // namespace carom
