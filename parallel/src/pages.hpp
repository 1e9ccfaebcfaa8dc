#pragma once

#include <cstddef>
#include <vector>

namespace carom {

/// Memory aligned to two cache lines. A large block asks for huge pages: reading a mesh's tree at random otherwise
/// spends more time on translating addresses than on fetching from them.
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

}  // namespace carom
