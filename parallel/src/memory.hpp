#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "carom/parallel/workers.hpp"

// Memory for the engine's large arrays of plain data.
namespace carom {

/// Memory aligned to two cache lines. A large block asks for huge pages, because random reads of a large BVH otherwise
/// spend more time on TLB misses than on the reads themselves.
[[nodiscard]] void* allocate_pages(std::size_t bytes);
void free_pages(void* memory, std::size_t bytes);

template <typename Item>
struct PageAllocator {
    using value_type = Item;

    PageAllocator() = default;
    template <typename Other>
    explicit PageAllocator(const PageAllocator<Other>& /*other*/) {}

    [[nodiscard]] Item* allocate(std::size_t count) { return static_cast<Item*>(allocate_pages(count * sizeof(Item))); }
    void deallocate(Item* items, std::size_t count) { free_pages(items, count * sizeof(Item)); }
    bool operator==(const PageAllocator&) const = default;
};

template <typename Item>
using PagedVector = std::vector<Item, PageAllocator<Item>>;

/// Prefetches some items that will be used in an order that the processor cannot predict. Unless it is inlined, GCC
/// finds that it has no effect and drops it.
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

/// Scratch memory for plain data. Unlike a vector, it is not cleared, so the threads that fill it are the first to
/// touch its pages, and unused pages cost nothing.
template <typename Item>
class Buffer {
    static_assert(std::is_trivially_copyable_v<Item> && std::is_trivially_destructible_v<Item>);

public:
    /// Sets the size, and loses the contents.
    void reset(std::size_t size) {
        if (size * item_size > items_.get_deleter().bytes) {
            const std::size_t bytes = (size + size / 4) * item_size;
            items_ = {nullptr, {}};
            items_ = {static_cast<Item*>(allocate_pages(bytes)), {bytes}};
        }
        size_ = size;
    }

    /// Sets the size, and keeps the contents that fit.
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

/// An arena whose items keep their addresses until it is cleared.
template <typename Item>
class Pool {
public:
    /// `make()` returns the item, which is constructed in place.
    template <typename Make>
    Item& add(const Make& make) {
        if (size_ == chunks_.size() * chunk) chunks_.emplace_back().reset(chunk);
        Item* place = &chunks_[size_ / chunk][size_ % chunk];
        ++size_;
        return *new (place) Item(make());
    }
    /// Keeps only as much memory as is likely to be needed again.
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

/// Applies one permutation to several arrays. They share one scratch copy, because fresh memory is slow to touch.
class Reordering {
public:
    Reordering(std::span<const std::uint32_t> order, const Workers& workers) : order_(order), workers_(workers) {}

    /// Puts `part(item)` of the item that was at `order[k]` at k.
    template <typename Items, typename Part = std::identity>
    void apply(Items& items, const Part& part = {}) {
        using Moved = std::remove_cvref_t<decltype(part(items[0]))>;
        static_assert(std::is_trivially_copyable_v<Moved>);
        constexpr std::size_t grain = 1 << 13;
        scratch_.reset(order_.size() * sizeof(Moved));
        auto* const moved = reinterpret_cast<Moved*>(scratch_.data());
        const std::uint32_t* const order = order_.data();
        auto* const all = items.data();
        workers_.for_ranges(order_.size(), grain, [=](std::size_t first, std::size_t end) {
            for (std::size_t at = first; at < end; ++at) moved[at] = part(all[order[at]]);
        });
        workers_.for_ranges(order_.size(), grain, [=](std::size_t first, std::size_t end) {
            for (std::size_t at = first; at < end; ++at) part(all[at]) = moved[at];
        });
    }

private:
    std::span<const std::uint32_t> order_;
    const Workers& workers_;
    Buffer<std::byte> scratch_;
};

}  // namespace carom
