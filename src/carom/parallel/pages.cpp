#include "carom/parallel/pages.hpp"

#include <atomic>
#include <cstdint>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace carom {
namespace {

constexpr std::size_t huge_page = std::size_t{1} << 21;

constexpr std::size_t most_shift = std::size_t{1} << 17;

}  // namespace

void* allocate_pages(std::size_t bytes) {
    if (bytes < huge_page) return operator new(bytes, std::align_val_t{128});
    auto* memory = static_cast<std::byte*>(operator new(bytes + most_shift, std::align_val_t{huge_page}));
#if defined(__linux__)
    madvise(memory, bytes + most_shift, MADV_HUGEPAGE);  // Only advice, so a refusal is no error.
#endif
    // Arrays that start alike and are read side by side would all compete for the same few sets of the cache.
    static std::atomic<std::size_t> count = 0;
    return memory + count++ * (4096 + 384) % most_shift;
}

void free_pages(void* memory, std::size_t bytes) {
    if (bytes < huge_page) return operator delete(memory, std::align_val_t{128});
    operator delete(static_cast<std::byte*>(memory) - reinterpret_cast<std::uintptr_t>(memory) % huge_page,
                    std::align_val_t{huge_page});
}

}  // namespace carom
