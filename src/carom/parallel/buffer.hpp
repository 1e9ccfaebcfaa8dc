#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace carom {

/// Scratch memory for plain data. Unlike a vector it is not cleared, so that the threads that fill it are the first to
/// touch it, and what they leave unused costs nothing.
template <typename Item>
class Buffer {
    static_assert(std::is_trivially_copyable_v<Item> && std::is_trivially_destructible_v<Item>);

public:
    /// What it held is lost.
    void reset(std::size_t size) {
        if (size > capacity_) {
            slots_.reset();
            capacity_ = size + size / 4;
            slots_ = std::make_unique_for_overwrite<Slot[]>(capacity_);
        }
        size_ = size;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] Item* data() const { return reinterpret_cast<Item*>(slots_.get()); }
    [[nodiscard]] Item& operator[](std::size_t index) const { return data()[index]; }
    [[nodiscard]] std::span<Item> all() const { return {data(), size_}; }

private:
    struct Slot {
        alignas(Item) std::byte bytes[sizeof(Item)];
    };

    std::unique_ptr<Slot[]> slots_;
    std::size_t size_ = 0, capacity_ = 0;
};

}  // namespace carom
