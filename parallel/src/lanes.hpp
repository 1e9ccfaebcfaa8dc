#pragma once

#include <array>
#include <cstring>
#include <xsimd/xsimd.hpp>

#include "carom/math/vec3.hpp"
#include "carom/parallel/simd.hpp"

// The SIMD types of the instruction set that this file is being compiled for, and the few operations that xsimd lacks.
// Only files in a simd/ folder may include it, and only it and records.hpp use intrinsics.

/// Marks a kernel's entry point, and inlines all that it calls. Otherwise the linker could pick a copy of a shared
/// function that uses instructions which the processor lacks.
#define CAROM_SIMD_ENTRY [[gnu::flatten]]
/// Instantiates a kernel for this instruction set.
#define CAROM_SIMD_KERNEL(name) template decltype(name<built_simd>) name<built_simd>  // NOLINT(*-macro-parentheses)

namespace carom {
namespace {  // Each instruction set has its own copy of these.

#if defined(__AVX512F__)
inline constexpr Simd built_simd = Simd::avx512;
#elif defined(__AVX2__)
inline constexpr Simd built_simd = Simd::avx2;
#else
inline constexpr Simd built_simd = Simd::baseline;
#endif

using Floats = xsimd::batch<float>;
using Doubles = xsimd::batch<double>;
using Words = xsimd::batch<std::int32_t>;

inline Floats load(const float* from) { return Floats::load_unaligned(from); }
inline Doubles load(const double* from) { return Doubles::load_unaligned(from); }
inline Words load_words(const void* from) { return Words::load_unaligned(static_cast<const std::int32_t*>(from)); }

template <typename Column>
inline Vec3<Doubles> load(const std::array<Column, 3>& columns, std::size_t at) {
    return {load(&columns[0][at]), load(&columns[1][at]), load(&columns[2][at])};
}

inline void store(const std::array<double*, 3>& columns, std::size_t at, const Vec3<Doubles>& values) {
    for (int axis = 0; axis < 3; ++axis) values[axis].store_unaligned(columns[axis] + at);
}

/// a b + c, rounded once on some processors and twice on others. Only for culling.
template <typename Real>
xsimd::batch<Real> fused(xsimd::batch<Real> a, std::type_identity_t<xsimd::batch<Real>> b,
                         std::type_identity_t<xsimd::batch<Real>> c) {
#if defined(__AVX512F__)
    if constexpr (std::is_same_v<Real, float>) return _mm512_fmadd_ps(a, b, c);
    if constexpr (std::is_same_v<Real, double>) return _mm512_fmadd_pd(a, b, c);
#else
    return fma(a, b, c);
#endif
}

/// Within a few thousandths of 1 / sqrt(x), and several times quicker. Only for culling.
inline Floats rough_inverse_root(Floats x) {
#if defined(__AVX512F__)
    return _mm512_rsqrt14_ps(x);
#elif defined(__AVX2__)
    return _mm256_rsqrt_ps(x);
#else
    return 1.0F / sqrt(x);
#endif
}

/// A mask with one bit for each lane. The first lane's is the lowest.
template <typename Real>
unsigned bits_of(const xsimd::batch_bool<Real>& condition) {
    [[maybe_unused]] constexpr bool single = std::is_same_v<Real, float>;
#if defined(__AVX512F__)
    return condition.data;
#elif defined(__AVX2__)
    if constexpr (single) return unsigned(_mm256_movemask_ps(condition));
    if constexpr (!single) return unsigned(_mm256_movemask_pd(condition));
#elif defined(__SSE2__)
    if constexpr (single) return unsigned(_mm_movemask_ps(condition));
    if constexpr (!single) return unsigned(_mm_movemask_pd(condition));
#else
    bool lanes[xsimd::batch<Real>::size];
    condition.store_unaligned(lanes);
    unsigned bits = 0;
    for (unsigned lane = 0; lane < std::size(lanes); ++lane) bits |= unsigned(lanes[lane]) << lane;
    return bits;
#endif
}

/// The bits of the first `count` lanes of a register of doubles.
inline unsigned lanes_below(unsigned count) { return (1U << (count < Doubles::size ? count : Doubles::size)) - 1; }

/// The bits of the first `count` lanes of a group.
inline unsigned group_below(unsigned count) { return (1U << (count < group_size ? count : group_size)) - 1; }

/// Calls `test(first_lane)` for each register of floats in a group, and joins the conditions into one mask.
template <typename Test>
unsigned test_group(const Test& test) {
    unsigned bits = 0;
    for (unsigned first = 0; first < group_size; first += Floats::size) bits |= bits_of(test(first)) << first;
    return bits;
}

alignas(64) inline constexpr std::uint32_t lane_numbers[group_size] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                       8, 9, 10, 11, 12, 13, 14, 15};

/// Writes those of a group's 32-bit values whose bits are set, each plus `offset`, and returns how many they are.
/// A whole group may be overwritten.
template <typename Word>
unsigned append(Word* to, const Word* values, unsigned bits, std::uint32_t offset = 0) {
    static_assert(sizeof(Word) == 4);
#if defined(__AVX512F__)
    const __m512i shifted = _mm512_add_epi32(_mm512_loadu_si512(values), _mm512_set1_epi32(int(offset)));
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(shifted, __mmask16(bits), shifted));
    return unsigned(__builtin_popcount(bits));
#else
    unsigned count = 0;
    for (; bits != 0; bits &= bits - 1) to[count++] = values[__builtin_ctz(bits)] + Word(offset);
    return count;
#endif
}

/// Writes the lanes whose bits are set. A whole register may be overwritten.
inline void append(double* to, Doubles values, unsigned bits) {
#if defined(__AVX512F__)
    _mm512_storeu_pd(to, _mm512_mask_compress_pd(values, __mmask8(bits), values));
#else
    double lanes[Doubles::size];
    values.store_unaligned(lanes);
    for (const double lane : lanes) {
        *to = lane;
        to += bits & 1;
        bits >>= 1;
    }
#endif
}

inline Doubles load_widened(const float* from) {
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    return Doubles::load_unaligned(from);
#endif
}

inline void store_narrowed(float* to, Doubles values) {
#if defined(__AVX512F__)
    _mm256_storeu_ps(to, _mm512_cvtpd_ps(values));
#elif defined(__AVX2__)
    _mm_storeu_ps(to, _mm256_cvtpd_ps(values));
#else
    values.store_unaligned(to);
#endif
}

/// A mask of the words that equal a value, among as many as a register has floats.
inline unsigned bits_equal(const std::uint32_t* words, std::uint32_t value) {
#if defined(__AVX512F__)
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(words), _mm512_set1_epi32(int(value)));
#else
    return bits_of(xsimd::to_float(load_words(words) ^ Words(std::int32_t(value))) == 0.0F);
#endif
}

/// A mask of the first `count` bytes that have any of the `flags`. It reads no more, since another thread may own
/// those.
template <unsigned count = group_size>
inline unsigned flagged(const std::uint8_t* bytes, std::uint8_t flags) {
#if defined(__SSE2__)
    __m128i loaded = _mm_setzero_si128();
    std::memcpy(&loaded, bytes, count);
    const __m128i masked = _mm_and_si128(loaded, _mm_set1_epi8(char(flags)));
    return unsigned(_mm_movemask_epi8(_mm_cmpeq_epi8(masked, _mm_setzero_si128()))) ^ 0xffff;
#else
    unsigned bits = 0;
    for (unsigned lane = 0; lane < count; ++lane) bits |= unsigned((bytes[lane] & flags) != 0) << lane;
    return bits;
#endif
}

/// The same for words.
inline unsigned flagged(const std::uint32_t* words, std::uint32_t flags) {
    const Words mask = std::int32_t(flags);
    return test_group([&](unsigned lane) { return xsimd::to_float(load_words(words + lane) & mask) != 0.0F; });
}

/// The reverse of `bits_of`. Higher bits are ignored.
inline xsimd::batch_bool<double> conditions_of(unsigned bits) {
#if defined(__AVX512F__)
    return xsimd::batch_bool<double>(__mmask8(bits));  // Braces would set only one lane.
#else
    using Longs = xsimd::batch<std::int64_t>;
    static constexpr std::int64_t lanes[] = {1, 2, 4, 8};
    // The bits go into the mantissa of 1.0, so that no denormal is compared.
    const Longs ones = (Longs(std::int64_t{bits}) & Longs::load_unaligned(lanes)) | Longs(0x3ff0000000000000);
    return xsimd::bitwise_cast<Doubles>(ones) != 1.0;
#endif
}

}  // namespace
}  // namespace carom
