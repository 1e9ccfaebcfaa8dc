#include "carom/parallel/pages.hpp"

#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace carom {
namespace {

constexpr std::size_t huge_page = std::size_t{1} << 21;

std::align_val_t alignment_for(std::size_t bytes) { return std::align_val_t{bytes >= huge_page ? huge_page : 128}; }

}  // namespace

void* allocate_pages(std::size_t bytes) {
    void* memory = operator new(bytes, alignment_for(bytes));
#if defined(__linux__)
    if (bytes >= huge_page) madvise(memory, bytes, MADV_HUGEPAGE);  // Only advice, so a refusal is no error.
#endif
    return memory;
}

void free_pages(void* memory, std::size_t bytes) { operator delete(memory, alignment_for(bytes)); }

}  // namespace carom
