#pragma once

#include <vector>

#include "parallel/src/buffer.hpp"

namespace carom {

/// Hands out items that keep their addresses until it is cleared.
template <typename Item>
class Pool {
public:
    /// `make()` builds the item in its place.
    template <typename Make>
    Item& add(const Make& make) {
        if (size_ == chunks_.size() * chunk) chunks_.emplace_back().reset(chunk);
        Item* place = &chunks_[size_ / chunk][size_ % chunk];
        ++size_;
        return *new (place) Item(make());
    }
    /// It keeps no more memory than it is likely to need again.
    void clear() {
        chunks_.resize(std::min(chunks_.size(), size_ * 3 / 2 / chunk + 2));
        size_ = 0;
    }
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    static constexpr std::size_t chunk = 256;

    std::vector<Buffer<Item>> chunks_;
    std::size_t size_ = 0;
};

}  // namespace carom
