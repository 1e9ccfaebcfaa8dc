#include "parallel/src/memory.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <new>

namespace carom {
namespace {

constexpr std::size_t huge_page = std::size_t{1} << 21, most_shift = std::size_t{1} << 17;

/// Includes room to align and shift the block, and to store the address of the mapping before it.
constexpr std::size_t mapped_size(std::size_t bytes) { return bytes + most_shift + huge_page; }

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < huge_page) return operator new(bytes, std::align_val_t{128});
    // The heap would keep such a block after it is freed, so it is mapped instead.
    void* mapped = mmap(nullptr, mapped_size(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    // Arrays with equal alignment would compete for the same sets of the cache, so each is shifted by another amount.
    static std::atomic<std::size_t> count = 0;
    const std::size_t to_boundary = -(reinterpret_cast<std::uintptr_t>(mapped) + sizeof mapped) % huge_page;
    std::byte* const first_page = static_cast<std::byte*>(mapped) + sizeof mapped + to_boundary;
#if defined(MADV_HUGEPAGE)
    madvise(first_page, bytes + most_shift, MADV_HUGEPAGE);  // Only advice, so a refusal is no error.
#endif
    std::byte* const memory = first_page + count++ * (4096 + 384) % most_shift;
    std::memcpy(memory - sizeof mapped, &mapped, sizeof mapped);
    return memory;
}

void free_pages(void* memory, std::size_t bytes) {
    if (bytes < huge_page) return operator delete(memory, std::align_val_t{128});
    void* mapped = nullptr;
    std::memcpy(&mapped, static_cast<std::byte*>(memory) - sizeof mapped, sizeof mapped);
    munmap(mapped, mapped_size(bytes));
}

}  // namespace carom
