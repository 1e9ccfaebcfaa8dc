#pragma once

#include <span>

#include "carom/parallel/workers.hpp"
#include "sim/src/spawn/fill_domain.hpp"

namespace carom::engine {

/// For each of some balls that move a little at a time, a list of those near it (Verlet, 1967). The balls go in tiles
/// of consecutive indices, so they should be in an order that keeps neighbours together.
class NeighbourLists {
public:
    static constexpr std::uint32_t tile_size = 1024;
    /// A gap is sure to be listed if it is under this share of the two radii together.
    static constexpr double gap_fraction = 0.02;

    NeighbourLists(std::span<const IncrementalGrid::Ball> balls, const FillDomain& domain, const Workers& workers);

    /// Renews the lists of those that have strayed. After that, of two near balls at least one lists the other.
    void update(std::span<const IncrementalGrid::Ball> balls);
    /// Renews all. After that, both do.
    void renew(std::span<const IncrementalGrid::Ball> balls);

    [[nodiscard]] std::span<const std::uint32_t> of(std::uint32_t ball) const {
        const Tile& tile = tiles_[ball / tile_size];
        const std::uint32_t place = ball % tile_size;
        return {tile.listed.data() + tile.starts[place], tile.listed.data() + tile.starts[place + 1]};
    }

    /// Calls `visit(first, end)` for each tile. Two of which one lists a ball of the other never run together, and
    /// their order does not depend on the threads.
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
    struct Tile {
        std::vector<std::uint32_t> starts, listed;
        std::vector<std::uint32_t> moved;   ///< The balls whose lists are to be renewed, in order.
        std::vector<std::uint32_t> beside;  ///< The other tiles that it lists balls of.
    };

    void relist(std::span<const IncrementalGrid::Ball> balls, double least_move);
    void relist_tile(std::uint32_t index);
    void colour_tiles();

    const Workers& workers_;
    Vec3d periodic_;
    IncrementalGrid anchors_;  ///< Each ball, made larger, where it was when its list was made.
    std::vector<Tile> tiles_;
    std::vector<std::vector<std::uint32_t>> colours_;  ///< The tiles that may run together.
};

}  // namespace carom::engine
