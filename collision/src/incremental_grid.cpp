#include "collision/src/incremental_grid.hpp"

#include <algorithm>
#include <utility>

namespace carom {

IncrementalGrid::IncrementalGrid(const Bounds& region, const Vec3d& periodic, double usual)
    : region_(region), periodic_(periodic), usual_(usual > 0 ? usual : 1) {
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 || region.size()[axis] <= periodic[axis]) continue;
        region_.low[axis] = 0;
        region_.high[axis] = periodic[axis];
    }
}

void IncrementalGrid::add(const Sphere& sphere) {
    const int octave = sphere.radius > 0 ? std::ilogb(usual_ / sphere.radius) : std::numeric_limits<int>::max();
    const auto level_index = std::uint32_t(std::ranges::find(levels_, octave, &Level::octave) - levels_.begin());
    if (level_index == levels_.size()) levels_.push_back({.octave = octave});

    Level& level = levels_[level_index];
    level.largest = max(level.largest, sphere.radius);
    if (++level.count > level.capacity) refine(level_index);
    entries_.push_back({{image_near(sphere.position, region_.centre(), periodic_), sphere.radius}, none, level_index});
    link(size() - 1);
}

void IncrementalGrid::move(std::uint32_t index, const Vec3d& position) {
    Entry& entry = entries_[index];
    std::uint32_t* reference = &head_of(entry);
    while (*reference != index) reference = &entries_[*reference].next;
    *reference = entry.next;

    entry.sphere.position = image_near(position, region_.centre(), periodic_);
    link(index);
}

std::uint32_t& IncrementalGrid::head_of(const Entry& entry) {
    Level& level = levels_[entry.level];
    const auto cell = cell_of(level, entry.sphere.position);
    return level.heads[(cell.z * level.shape.y + cell.y) * level.shape.x + cell.x];
}

void IncrementalGrid::link(std::uint32_t index) {
    Entry& entry = entries_[index];
    entry.next = std::exchange(head_of(entry), index);
    levels_[entry.level].centres.include(entry.sphere.position);
}

void IncrementalGrid::refine(std::uint32_t level_index) {
    Level& level = levels_[level_index];
    level.capacity = std::max<std::size_t>(4 * level.count, 256);

    // The finest cells that are a ball wide and no more than a few for each ball to come.
    const auto shape_for = [&](double width) {
        const Vec3d cells = region_.size() / width;
        return Vec3d{std::floor(cells.x) + 1, std::floor(cells.y) + 1, std::floor(cells.z) + 1};
    };
    const double most_cells = 4 * double(level.capacity);
    double width =
        max(max(2 * level.largest, max_norm(region_.size()) / most_cells), std::numeric_limits<double>::min());
    for (Vec3d shape = shape_for(width); shape.x * shape.y * shape.z > most_cells; shape = shape_for(width))
        width *= 1.2;

    level.cells_per_length = 1 / width;
    level.shape = cast<std::size_t>(shape_for(width));
    level.heads.assign(level.shape.x * level.shape.y * level.shape.z, none);
    for (std::uint32_t index = 0; index < size(); ++index) {
        if (entries_[index].level == level_index) link(index);
    }
}

bool IncrementalGrid::overlaps(const Sphere& probe) const {
    bool found = false;
    for_each_overlap(probe, [&](std::uint32_t /*index*/, const Vec3d& /*offset*/) { found = true; });
    return found;
}

double IncrementalGrid::free_fraction(const Sphere& sphere, const Vec3d& path) const {
    const double distance = length(path);
    if (levels_.empty() || distance == 0) return 1;

    // Covers the path with probes about a cell wide, and sweeps against what each of them finds.
    const double finest = std::ranges::max_element(levels_, {}, &Level::cells_per_length)->cells_per_length;
    const int pieces = int(clamp(distance * finest, 1.0, 1024.0));
    const double half = distance / pieces / 2;
    const Vec3d heading = path / distance;

    double free = distance;
    for (int piece = 0; piece < pieces && 2 * piece * half < free; ++piece) {
        const double middle = (2 * piece + 1) * half;
        const Sphere probe{sphere.position + heading * middle, sphere.radius + half};
        for_each_overlap(probe, [&](std::uint32_t index, const Vec3d& offset) {
            const double chord = square(sphere.radius + (*this)[index].radius) - length_squared(cross(offset, heading));
            const double abreast = middle - dot(offset, heading);
            if (chord > 0 && abreast > 0) free = min(free, max(abreast - sqrt(chord), 0.0));
        });
    }
    return free / distance;
}

}  // namespace carom
