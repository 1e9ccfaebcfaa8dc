#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "carom/parallel/workers.hpp"

namespace carom::engine {

/// Takes tiles through several passes, in each of which a tile changes its own bodies and those of a few later tiles.
///
/// The tiles are graph-coloured, and get a ticket for each tile whose bodies they change. A tile waits only for its
/// tickets, since a barrier after every pass would cost more than a small pile's whole step.
class TileScheduler {
public:
    /// At one tile's bodies.
    struct Ticket {
        std::uint32_t tile;
        std::uint32_t number, each_pass;

        [[nodiscard]] bool is_first() const { return number == 0; }
        [[nodiscard]] bool is_last() const { return number + 1 == each_pass; }
    };

    /// A tile's work in any one pass.
    struct Task {
        std::uint32_t tile;
        std::span<const Ticket> tickets;
    };

    /// For each tile, those that it touches, in order.
    explicit TileScheduler(std::span<const std::span<const std::uint32_t>> touched);

    using Perform = Callback<const Task&, unsigned>;

    /// Calls `perform(task, pass)`.
    void run(unsigned passes, Perform perform, const Workers& workers) const;

private:
    struct Entry {
        std::uint32_t position, pass, task;

        auto operator<=>(const Entry&) const = default;
    };

    using Plan = std::vector<Entry>;
    struct SharedProgress;

    [[nodiscard]] std::vector<Plan> plan(std::size_t queues, unsigned depth) const;

    std::size_t bands_ = 0;
    std::vector<Ticket> tickets_;
    std::vector<Task> tasks_;  ///< In the order of their tickets.
};

}  // namespace carom::engine
