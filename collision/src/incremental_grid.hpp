#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "carom/math/bounds.hpp"
#include "parallel/src/pages.hpp"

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
    /// The grids cover `region`; balls outside it are still found. An octave ends at the radius `usual`.
    IncrementalGrid(const Bounds& region, const Vec3d& periodic, double usual);

    void reserve(std::size_t count) { entries_.reserve(count); }
    /// Indices count from 0.
    void add(const Sphere& sphere);
    void move(std::uint32_t index, const Vec3d& position);

    [[nodiscard]] std::uint32_t size() const { return std::uint32_t(entries_.size()); }
    [[nodiscard]] const Sphere& operator[](std::uint32_t index) const { return entries_[index].sphere; }

    /// Calls `visit(index, offset)` for every ball that `probe` overlaps, where `offset` leads from it to the probe.
    template <typename Visit>
    void for_each_overlap(const Sphere& probe, const Visit& visit) const;

    [[nodiscard]] bool overlaps(const Sphere& probe) const;
    /// The share of `path` that `sphere` can travel before it touches one of these.
    [[nodiscard]] double free_fraction(const Sphere& sphere, const Vec3d& path) const;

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

    /// A member, or none, in each of several cells.
    using Chains = std::array<std::uint32_t, 32>;

    template <typename Visit>
    void search(Chains& chains, unsigned count, const Sphere& probe, const Visit& visit) const;

    [[nodiscard]] std::uint32_t& head_of(const Entry& entry);
    void link(std::uint32_t index);
    void refine(std::uint32_t level_index);

    Bounds region_;
    Vec3d periodic_;
    double usual_;
    PagedVector<Entry> entries_;
    std::vector<Level> levels_;
};

/// Follows the cells side by side, which leaves few branches to mispredict. The members are read in a loop of their
/// own, where one miss of the cache does not hold up the next.
template <typename Visit>
void IncrementalGrid::search(Chains& chains, unsigned count, const Sphere& probe, const Visit& visit) const {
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
            const double reach = probe.radius + entry.sphere.radius;
            hits |= std::uint32_t(length_squared(probe.position - entry.sphere.position) < square(reach)) << chain;
            chains[chain] = entry.next;
        }
        for (; hits != 0; hits &= hits - 1) {
            const std::uint32_t index = found[std::size_t(std::countr_zero(hits))];
            visit(index, probe.position - entries_[index].sphere.position);
        }
    }
}

template <typename Visit>
void IncrementalGrid::for_each_overlap(const Sphere& probe, const Visit& visit) const {
    const Vec3d centre = image_near(probe.position, region_.centre(), periodic_);
    for (const Level& level : levels_) {
        const double reach = probe.radius + level.largest;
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
                            search(chains, std::exchange(count, 0), {image, probe.radius}, visit);
                    }
                }
            }
            search(chains, count, {image, probe.radius}, visit);
        });
    }
}

}  // namespace carom
