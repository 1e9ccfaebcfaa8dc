#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

// One portable binary holds a copy of each SIMD kernel for every instruction set. A kernel is a function template over
// `Simd`. It is defined in a folder named simd/, which is compiled once for each set, and called through `with_simd`.
namespace carom {

enum class Simd : std::uint8_t { baseline, avx2, avx512 };

/// The widest set that the processor has. The environment variable CAROM_SIMD (sse2, avx2 or avx512) caps it.
[[nodiscard]] Simd active_simd();

/// Caps the set from now on, for the whole process. No result depends on it.
void limit_simd(Simd widest);

[[nodiscard]] std::string_view name_of(Simd simd);

/// Calls `call(simd)` with the active set as a compile-time constant.
template <typename Call>
auto with_simd(const Call& call) {
#if defined(__x86_64__)
    const Simd simd = active_simd();
    if (simd == Simd::avx512) return call(std::integral_constant<Simd, Simd::avx512>{});
    if (simd == Simd::avx2) return call(std::integral_constant<Simd, Simd::avx2>{});
#endif
    return call(std::integral_constant<Simd, Simd::baseline>{});
}

/// Data is laid out in groups of this many lanes, whatever the registers hold, so no order depends on the processor.
inline constexpr unsigned group_size = 16;

}  // namespace carom
