#pragma once

#include <exception>
#include <vector>

#include "carom/parallel/workers.hpp"

namespace carom {

/// Reads the next few pieces of a file side by side, and gives their items one by one. A fault is thrown only when
/// its turn comes, as if one thread had read them.
template <typename Item>
class ReadAhead {
public:
    explicit ReadAhead(Workers workers) : workers_(std::move(workers)) {}

    /// How many pieces keep the threads busy.
    [[nodiscard]] std::size_t width() const { return std::min(2 * std::size_t{workers_.count()}, std::size_t{32}); }

    /// Calls `fill(piece, items)` for each piece below `count`, on any thread, with an empty list of items.
    template <typename Fill>
    void read(std::size_t count, const Fill& fill) {
        pieces_.resize(count);
        piece_ = item_ = 0;
        workers_.for_each(count, [&](std::size_t index) {
            // On this thread's stack, as neighbouring pieces share a cache line.
            Piece piece{std::move(pieces_[index].items), nullptr};
            piece.items.clear();
            try {
                fill(index, piece.items);
            } catch (...) {
                piece.fault = std::current_exception();
            }
            pieces_[index] = std::move(piece);
        });
    }

    /// None if all that were read have been given. It lasts until the next `read`.
    [[nodiscard]] Item* next() {
        for (; piece_ < pieces_.size(); ++piece_, item_ = 0) {
            Piece& piece = pieces_[piece_];
            if (item_ < piece.items.size()) return &piece.items[item_++];
            if (piece.fault) std::rethrow_exception(piece.fault);
        }
        return nullptr;
    }

private:
    struct Piece {
        std::vector<Item> items;
        std::exception_ptr fault;
    };

    Workers workers_;
    std::vector<Piece> pieces_;
    std::size_t piece_ = 0, item_ = 0;
};

}  // namespace carom
