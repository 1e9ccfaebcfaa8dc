#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "parallel/src/pages.hpp"

namespace carom {

/// Asks for all of some items, which are about to be used in an order that the processor cannot foresee.
/// Unless it is inlined, GCC finds that it has no effect and drops it.
template <typename Item>
[[gnu::always_inline]] inline void prefetch(const Item* items, std::size_t count = 1) {
    for (std::size_t byte = 0; byte < count * sizeof(Item); byte += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(items) + byte);
}

/// Calls `visit(lane)` for each bit that is set, the lowest first.
template <typename Visit>
void for_lanes(std::uint32_t lanes, const Visit& visit) {
    for (; lanes != 0; lanes &= lanes - 1) visit(unsigned(std::countr_zero(lanes)));
}

/// Scratch memory for plain data. Unlike a vector it is not cleared, so that the threads that fill it are the first to
/// touch it, and what they leave unused costs nothing.
template <typename Item>
class Buffer {
    static_assert(std::is_trivially_copyable_v<Item> && std::is_trivially_destructible_v<Item>);

public:
    /// What it held is lost.
    void reset(std::size_t size) {
        if (size * item_size > items_.get_deleter().bytes) {
            const std::size_t bytes = (size + size / 4) * item_size;
            items_ = {nullptr, {}};
            items_ = {static_cast<Item*>(allocate_pages(bytes)), {bytes}};
        }
        size_ = size;
    }

    /// Keeps what it held, as far as that fits.
    void resize(std::size_t size) {
        if (size * item_size > items_.get_deleter().bytes) {
            const Buffer old = std::exchange(*this, {});
            reset(size);
            std::copy_n(old.data(), old.size(), data());
        }
        size_ = size;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] Item* data() const { return items_.get(); }
    [[nodiscard]] Item& operator[](std::size_t index) const { return data()[index]; }
    [[nodiscard]] std::span<Item> all() const { return {data(), size_}; }

private:
    static constexpr std::size_t item_size = sizeof(Item);  // NOLINT(bugprone-sizeof-expression): it may be a pointer.

    struct Release {
        std::size_t bytes;
        void operator()(Item* items) const { free_pages(items, bytes); }
    };

    std::unique_ptr<Item, Release> items_{nullptr, Release{0}};
    std::size_t size_ = 0;
};

}  // namespace carom
