#pragma once

#include <exception>
#include <vector>

#include "carom/parallel/workers.hpp"

namespace carom {

/// Parses the next few pieces of a file in parallel, and returns their items one by one. An error is thrown only after
/// all the items before it have been returned, just as if one thread had read the file.
template <typename Item>
class ReadAhead {
public:
    explicit ReadAhead(Workers workers) : workers_(std::move(workers)) {}

    /// How many pieces to read at once to keep the threads busy.
    [[nodiscard]] std::size_t width() const { return std::min(2 * std::size_t{workers_.count()}, std::size_t{32}); }

    /// Calls `fill(piece, items)` for each piece below `count`, on any thread, with an empty list of items.
    template <typename Fill>
    void read(std::size_t count, const Fill& fill) {
        pieces_.resize(count);
        piece_ = item_ = 0;
        workers_.for_each(count, [&](std::size_t index) {
            // Neighbouring pieces share a cache line, so each is moved to its thread's stack while it is filled.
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

    /// The next item, which is valid until the next `read`, or null once all have been returned.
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
