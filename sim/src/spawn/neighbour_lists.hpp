#pragma once

#include <algorithm>
#include <span>

#include "sim/src/spawn/fill_domain.hpp"

namespace carom::engine {

/// Verlet lists: for each of some balls that move a little at a time, a list of those near it (Verlet, 1967). The balls
/// are grouped in tiles of consecutive indices, so they should be in an order that keeps neighbours together.
class NeighbourLists {
public:
    static constexpr std::uint32_t tile_size = 1024;
    /// Two balls are sure to be listed if their gap is under this fraction of the sum of their radii.
    static constexpr double gap_fraction = 0.02;
    /// How far a ball may move before its list is rebuilt, in radii.
    static constexpr double skin = 0.3;

    NeighbourLists(std::span<const Sphere> balls, const FillDomain& domain, const Workers& workers)
        : balls_(balls), workers_(workers), periodic_(domain.periodic()), anchors_(domain.make_grid(growth)) {
        anchors_.reserve(balls.size());
        for (const Sphere& ball : balls) anchors_.add({ball.position, ball.radius * growth});
        update(0);
    }

    /// Rebuilds the lists of the balls that have moved by `least_move` radii. After that, at least one of two near
    /// balls lists the other. With a `least_move` of 0, both do.
    void update(double least_move = skin) {
        workers_.for_ranges(balls_.size(), tile_size, [&](std::size_t first, std::size_t end) {
            std::vector<std::uint32_t>& moved = tiles_[first / tile_size].moved;
            moved.clear();
            for (auto ball = std::uint32_t(first); ball < end; ++ball) {
                const Vec3d move = image_near(balls_[ball].position - anchors_[ball].position, {}, periodic_);
                if (length_squared(move) >= square(least_move * balls_[ball].radius)) moved.push_back(ball);
            }
        });
        for (const Tile& tile : tiles_) {
            for (const std::uint32_t ball : tile.moved) anchors_.move(ball, balls_[ball].position);
        }
        workers_.for_each(tiles_.size(), [&](std::size_t tile) { rebuild_tile(std::uint32_t(tile)); });
        colour_tiles();
    }

    [[nodiscard]] std::span<const std::uint32_t> of(std::uint32_t ball) const {
        const Tile& tile = tiles_[ball / tile_size];
        const std::uint32_t place = ball % tile_size;
        return {tile.listed.data() + tile.starts[place], tile.listed.data() + tile.starts[place + 1]};
    }

    /// Calls `visit(first, end)` for each tile, in parallel. Two tiles never run at once if one lists a ball of the
    /// other, and their order does not depend on the threads.
    template <typename Visit>
    void for_tiles(const Visit& visit) const {
        for (const std::vector<std::uint32_t>& colour : colours_) {
            workers_.for_each(colour.size(), [&](std::size_t index) {
                const std::uint32_t first = colour[index] * tile_size;
                visit(first, std::min(first + tile_size, anchors_.size()));
            });
        }
    }

private:
    static constexpr double growth = 1 + skin + gap_fraction;

    struct Tile {
        std::vector<std::uint32_t> starts, listed;
        std::vector<std::uint32_t> moved;     ///< The balls whose lists are to be rebuilt, in order.
        std::vector<std::uint32_t> adjacent;  ///< The other tiles whose balls it lists.
    };

    void rebuild_tile(std::uint32_t index) {
        Tile& tile = tiles_[index];
        if (tile.moved.empty()) return;
        std::vector<std::uint32_t> starts{0}, listed;
        starts.reserve(tile_size + 1);
        listed.reserve(tile.listed.size() + tile_size);
        auto next_moved = tile.moved.begin();
        const std::uint32_t end = std::min((index + 1) * tile_size, anchors_.size());
        for (std::uint32_t ball = index * tile_size; ball < end; ++ball) {
            if (next_moved != tile.moved.end() && *next_moved == ball) {
                ++next_moved;
                anchors_.for_each_overlap(anchors_[ball], [&](std::uint32_t other, const Vec3d& /*offset*/) {
                    if (other == ball) return;
                    listed.push_back(other);
                    const std::uint32_t its_tile = other / tile_size;
                    if (its_tile != index && std::ranges::find(tile.adjacent, its_tile) == tile.adjacent.end())
                        tile.adjacent.push_back(its_tile);
                });
            } else {
                listed.insert(listed.end(), of(ball).begin(), of(ball).end());
            }
            starts.push_back(std::uint32_t(listed.size()));
        }
        tile.starts = std::move(starts);
        tile.listed = std::move(listed);
    }

    /// Greedy graph colouring: each tile takes the first colour that no earlier adjacent tile has.
    void colour_tiles() {
        std::vector<std::vector<std::uint32_t>> earlier(tiles_.size());
        for (std::uint32_t tile = 0; tile < tiles_.size(); ++tile) {
            for (const std::uint32_t other : tiles_[tile].adjacent)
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

    std::span<const Sphere> balls_;
    const Workers& workers_;
    Vec3d periodic_;
    IncrementalGrid anchors_;  ///< Each ball, enlarged by `growth`, where it was when its list was built.
    std::vector<Tile> tiles_ = std::vector<Tile>((balls_.size() + tile_size - 1) / tile_size);
    std::vector<std::vector<std::uint32_t>> colours_;  ///< The tiles of each colour.
};

}  // namespace carom::engine
