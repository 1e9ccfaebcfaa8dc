#include "carom/parallel/simd.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

namespace carom {
namespace {

Simd widest_available() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq")) {
        return Simd::avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        return Simd::avx2;
    }
#endif
    return Simd::baseline;
}

Simd widest_allowed() {
    const char* name = std::getenv("CAROM_SIMD");
    for (const Simd simd : {Simd::baseline, Simd::avx2}) {
        if (name != nullptr && name == name_of(simd)) return simd;
    }
    return Simd::avx512;
}

std::atomic<Simd> active{std::min(widest_available(), widest_allowed())};

}  // namespace

Simd active_simd() { return active.load(std::memory_order_relaxed); }

void limit_simd(Simd widest) { active = std::min(widest_available(), widest); }

std::string_view name_of(Simd simd) { return simd == Simd::avx512 ? "avx512" : simd == Simd::avx2 ? "avx2" : "sse2"; }

}  // namespace carom
