#include "sim/src/spawn/neighbour_lists.hpp"

#include <algorithm>

namespace carom::engine {
namespace {

/// How far a ball may move before its list is renewed, in radii.
constexpr double skin_fraction = 0.3;
constexpr double swelling = 1 + skin_fraction + NeighbourLists::gap_fraction;

}  // namespace

NeighbourLists::NeighbourLists(std::span<const IncrementalGrid::Ball> balls, const FillDomain& domain,
                               const Workers& workers)
    : workers_(workers),
      periodic_(domain.periodic()),
      anchors_(domain.region(), periodic_, domain.largest() * swelling),
      tiles_((balls.size() + tile_size - 1) / tile_size) {
    anchors_.reserve(balls.size());
    for (const IncrementalGrid::Ball& ball : balls) anchors_.add({ball.position, ball.radius * swelling});
    renew(balls);
}

void NeighbourLists::update(std::span<const IncrementalGrid::Ball> balls) { relist(balls, skin_fraction); }
void NeighbourLists::renew(std::span<const IncrementalGrid::Ball> balls) { relist(balls, 0); }

void NeighbourLists::relist(std::span<const IncrementalGrid::Ball> balls, double least_move) {
    workers_.for_ranges(balls.size(), tile_size, [&](std::size_t first, std::size_t end) {
        std::vector<std::uint32_t>& moved = tiles_[first / tile_size].moved;
        moved.clear();
        for (auto ball = std::uint32_t(first); ball < end; ++ball) {
            const Vec3d move = image_near(balls[ball].position - anchors_[ball].position, {}, periodic_);
            if (length_squared(move) >= square(least_move * balls[ball].radius)) moved.push_back(ball);
        }
    });
    for (const Tile& tile : tiles_) {
        for (const std::uint32_t ball : tile.moved) anchors_.move(ball, balls[ball].position);
    }
    workers_.for_each(tiles_.size(), [&](std::size_t tile) { relist_tile(std::uint32_t(tile)); });
    colour_tiles();
}

void NeighbourLists::relist_tile(std::uint32_t index) {
    Tile& tile = tiles_[index];
    if (tile.moved.empty()) return;
    std::vector<std::uint32_t> starts{0}, listed;
    starts.reserve(tile_size + 1);
    listed.reserve(tile.listed.size() + tile_size);
    auto next_moved = tile.moved.begin();
    for (std::uint32_t ball = index * tile_size; ball < std::min((index + 1) * tile_size, anchors_.size()); ++ball) {
        if (next_moved != tile.moved.end() && *next_moved == ball) {
            ++next_moved;
            anchors_.for_each_overlap(anchors_[ball], [&](std::uint32_t other, const Vec3d& /*offset*/) {
                if (other == ball) return;
                listed.push_back(other);
                const std::uint32_t home = other / tile_size;
                if (home != index && std::ranges::find(tile.beside, home) == tile.beside.end())
                    tile.beside.push_back(home);
            });
        } else {
            listed.insert(listed.end(), of(ball).begin(), of(ball).end());
        }
        starts.push_back(std::uint32_t(listed.size()));
    }
    tile.starts = std::move(starts);
    tile.listed = std::move(listed);
}

/// Gives each tile the first shift that none of its earlier neighbours has.
void NeighbourLists::colour_tiles() {
    std::vector<std::vector<std::uint32_t>> earlier(tiles_.size());
    for (std::uint32_t tile = 0; tile < tiles_.size(); ++tile) {
        for (const std::uint32_t other : tiles_[tile].beside)
            earlier[std::max(tile, other)].push_back(std::min(tile, other));
    }
    colours_.clear();
    std::vector<std::size_t> colour_of(tiles_.size());
    std::vector<bool> taken;
    for (std::uint32_t tile = 0; tile < tiles_.size(); ++tile) {
        taken.assign(colours_.size(), false);
        for (const std::uint32_t other : earlier[tile]) taken[colour_of[other]] = true;
        colour_of[tile] = std::size_t(std::ranges::find(taken, false) - taken.begin());
        if (colour_of[tile] == colours_.size()) colours_.emplace_back();
        colours_[colour_of[tile]].push_back(tile);
    }
}

}  // namespace carom::engine
