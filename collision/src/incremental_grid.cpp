#include "collision/src/incremental_grid.hpp"

#include <algorithm>
#include <utility>

namespace carom::placing {

Crowd::Crowd(const Bounds& region, const Vec3d& periodic, double usual)
    : region_(region), periodic_(periodic), usual_(usual > 0 ? usual : 1) {
    for (int axis = 0; axis < 3; ++axis) {
        if (periodic[axis] == 0 || region.size()[axis] <= periodic[axis]) continue;
        region_.low[axis] = 0;
        region_.high[axis] = periodic[axis];
    }
}

void Crowd::add(const Ball& ball) {
    const int octave = ball.radius > 0 ? std::ilogb(usual_ / ball.radius) : std::numeric_limits<int>::max();
    const auto grid_index = std::uint32_t(std::ranges::find(grids_, octave, &Grid::octave) - grids_.begin());
    if (grid_index == grids_.size()) grids_.push_back({.octave = octave});

    Grid& grid = grids_[grid_index];
    grid.largest = max(grid.largest, ball.radius);
    if (++grid.count > grid.capacity) refine(grid_index);
    members_.push_back({{image_near(ball.position, region_.centre(), periodic_), ball.radius}, none, grid_index});
    link(size() - 1);
}

void Crowd::move(std::uint32_t index, const Vec3d& position) {
    Member& member = members_[index];
    std::uint32_t* reference = &head_of(member);
    while (*reference != index) reference = &members_[*reference].next;
    *reference = member.next;

    member.ball.position = image_near(position, region_.centre(), periodic_);
    link(index);
}

std::uint32_t& Crowd::head_of(const Member& member) {
    Grid& grid = grids_[member.grid];
    const auto cell = cell_of(grid, member.ball.position);
    return grid.heads[(cell.z * grid.shape.y + cell.y) * grid.shape.x + cell.x];
}

void Crowd::link(std::uint32_t index) {
    Member& member = members_[index];
    member.next = std::exchange(head_of(member), index);
    grids_[member.grid].centres.include(member.ball.position);
}

void Crowd::refine(std::uint32_t grid_index) {
    Grid& grid = grids_[grid_index];
    grid.capacity = std::max<std::size_t>(4 * grid.count, 256);

    // The finest cells that are a ball wide and no more than a few for each ball to come.
    const auto shape_for = [&](double width) {
        const Vec3d cells = region_.size() / width;
        return Vec3d{std::floor(cells.x) + 1, std::floor(cells.y) + 1, std::floor(cells.z) + 1};
    };
    const double most_cells = 4 * double(grid.capacity);
    double width =
        max(max(2 * grid.largest, max_norm(region_.size()) / most_cells), std::numeric_limits<double>::min());
    for (Vec3d shape = shape_for(width); shape.x * shape.y * shape.z > most_cells; shape = shape_for(width))
        width *= 1.2;

    grid.cells_per_length = 1 / width;
    grid.shape = cast<std::size_t>(shape_for(width));
    grid.heads.assign(grid.shape.x * grid.shape.y * grid.shape.z, none);
    for (std::uint32_t index = 0; index < size(); ++index) {
        if (members_[index].grid == grid_index) link(index);
    }
}

bool Crowd::overlaps(const Ball& probe) const {
    bool found = false;
    for_each_overlap(probe, [&](std::uint32_t /*index*/, const Vec3d& /*offset*/) { found = true; });
    return found;
}

double Crowd::free_share(const Ball& ball, const Vec3d& path) const {
    const double distance = length(path);
    if (grids_.empty() || distance == 0) return 1;

    // Covers the path with probes about a cell wide, and sweeps against what each of them finds.
    const double finest = std::ranges::max_element(grids_, {}, &Grid::cells_per_length)->cells_per_length;
    const int pieces = int(clamp(distance * finest, 1.0, 1024.0));
    const double half = distance / pieces / 2;
    const Vec3d heading = path / distance;

    double free = distance;
    for (int piece = 0; piece < pieces && 2 * piece * half < free; ++piece) {
        const double middle = (2 * piece + 1) * half;
        const Ball probe{ball.position + heading * middle, ball.radius + half};
        for_each_overlap(probe, [&](std::uint32_t index, const Vec3d& offset) {
            const double chord = square(ball.radius + (*this)[index].radius) - length_squared(cross(offset, heading));
            const double abreast = middle - dot(offset, heading);
            if (chord > 0 && abreast > 0) free = min(free, max(abreast - sqrt(chord), 0.0));
        });
    }
    return free / distance;
}

}  // namespace carom::placing
