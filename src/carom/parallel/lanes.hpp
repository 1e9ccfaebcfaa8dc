#pragma once

#include <array>
#include <xsimd/xsimd.hpp>

#include "carom/math/vec3.hpp"
#include "carom/parallel/simd.hpp"

// The vector types of the instruction set that this file is being compiled for, and the few operations that xsimd
// lacks. Only files in a simd/ folder may include it, and no other file holds an intrinsic.

/// Marks a kernel's entry. With every callee inlined, the linker cannot hand its wide code to a narrower caller.
#define CAROM_SIMD_ENTRY [[gnu::flatten]]

namespace carom {
namespace {  // Each set has its own copy of these, under one name.

#if defined(__AVX512F__)
inline constexpr Simd built_simd = Simd::avx512;
#elif defined(__AVX2__)
inline constexpr Simd built_simd = Simd::avx2;
#else
inline constexpr Simd built_simd = Simd::baseline;
#endif

using Floats = xsimd::batch<float>;
using Doubles = xsimd::batch<double>;

inline Floats load(const float* from) { return Floats::load_unaligned(from); }
inline Doubles load(const double* from) { return Doubles::load_unaligned(from); }

inline Vec3<Doubles> load(const std::array<double*, 3>& columns, std::size_t at) {
    return {load(columns[0] + at), load(columns[1] + at), load(columns[2] + at)};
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

/// Within a few thousandths of 1 / sqrt(x), and several times sooner. Only for culling.
inline Floats rough_inverse_root(Floats x) {
#if defined(__AVX512F__)
    return _mm512_rsqrt14_ps(x);
#elif defined(__AVX2__)
    return _mm256_rsqrt_ps(x);
#else
    return 1.0F / sqrt(x);
#endif
}

/// One bit a lane, the first lane lowest.
template <typename Real>
unsigned bits_of(const xsimd::batch_bool<Real>& condition) {
    constexpr bool single = std::is_same_v<Real, float>;
#if defined(__AVX512F__)
    static_cast<void>(single);
    return condition.data;
#elif defined(__AVX2__)
    if constexpr (single) return unsigned(_mm256_movemask_ps(condition));
    if constexpr (!single) return unsigned(_mm256_movemask_pd(condition));
#elif defined(__SSE2__)
    if constexpr (single) return unsigned(_mm_movemask_ps(condition));
    if constexpr (!single) return unsigned(_mm_movemask_pd(condition));
#else
    static_cast<void>(single);
    bool lanes[xsimd::batch<Real>::size];
    condition.store_unaligned(lanes);
    unsigned bits = 0;
    for (unsigned lane = 0; lane < std::size(lanes); ++lane) bits |= unsigned(lanes[lane]) << lane;
    return bits;
#endif
}

/// The bits of the first `count` lanes of a register of doubles.
inline unsigned lanes_below(unsigned count) { return (1U << (count < Doubles::size ? count : Doubles::size)) - 1; }

/// Likewise of a group.
inline unsigned group_below(unsigned count) { return (1U << (count < group_size ? count : group_size)) - 1; }

/// Calls `test(first)` for each register's worth of a group, and joins the conditions that it returns.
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

/// Reads four doubles that lie together at `record(lane)`, for each lane.
template <typename Record>
std::array<Doubles, 4> gather_fours(const Record& record) {
#if defined(__AVX512F__)
    const auto row = [&](unsigned lane) {
        return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(record(lane))),
                                  _mm256_loadu_pd(record(lane + 2)), 1);
    };
    const __m512d a = row(0), b = row(1), c = row(4), d = row(5);
    const __m512d even_ab = _mm512_unpacklo_pd(a, b), odd_ab = _mm512_unpackhi_pd(a, b);
    const __m512d even_cd = _mm512_unpacklo_pd(c, d), odd_cd = _mm512_unpackhi_pd(c, d);
    return {_mm512_shuffle_f64x2(even_ab, even_cd, 0x88), _mm512_shuffle_f64x2(odd_ab, odd_cd, 0x88),
            _mm512_shuffle_f64x2(even_ab, even_cd, 0xdd), _mm512_shuffle_f64x2(odd_ab, odd_cd, 0xdd)};
#elif defined(__AVX2__)
    const auto row = [&](unsigned lane, unsigned at) {
        return _mm256_loadu2_m128d(record(lane + 2) + at, record(lane) + at);
    };
    const __m256d a = row(0, 0), b = row(1, 0), c = row(0, 2), d = row(1, 2);
    return {_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b), _mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d)};
#else
    const auto column = [&](unsigned at) { return Doubles{record(0)[at], record(1)[at]}; };
    return {column(0), column(1), column(2), column(3)};
#endif
}

/// Reads the first `fours` times four doubles of the record at `record(lane)`, for each lane.
template <unsigned fours, typename Record>
std::array<std::array<Doubles, 4>, fours> gather_records(const Record& record) {
    const double* starts[Doubles::size];
    for (unsigned lane = 0; lane < Doubles::size; ++lane) starts[lane] = reinterpret_cast<const double*>(record(lane));
    std::array<std::array<Doubles, 4>, fours> parts;
    for (std::size_t part = 0; part < fours; ++part)
        parts[part] = gather_fours([&](unsigned lane) { return starts[lane] + 4 * part; });
    return parts;
}

/// Writes a structure of eight registers as one structure of eight doubles for each lane.
template <typename Record, typename Registers>
void store_records(Record* to, const Registers& registers) {
    static_assert(sizeof(Record) == 8 * sizeof(double) && sizeof(Registers) == 8 * sizeof(Doubles));
    const auto* columns = reinterpret_cast<const Doubles*>(&registers);
    auto* rows = reinterpret_cast<double*>(to);
#if defined(__AVX512F__)
    for (const std::size_t odd : {0, 1}) {
        const auto pair = [&](std::size_t at) {
            return odd != 0 ? _mm512_unpackhi_pd(columns[at], columns[at + 1])
                            : _mm512_unpacklo_pd(columns[at], columns[at + 1]);
        };
        const __m512d a = _mm512_shuffle_f64x2(pair(0), pair(2), 0x88),
                      b = _mm512_shuffle_f64x2(pair(4), pair(6), 0x88);
        const __m512d c = _mm512_shuffle_f64x2(pair(0), pair(2), 0xdd),
                      d = _mm512_shuffle_f64x2(pair(4), pair(6), 0xdd);
        _mm512_storeu_pd(rows + 8 * odd, _mm512_shuffle_f64x2(a, b, 0x88));
        _mm512_storeu_pd(rows + 8 * (odd + 2), _mm512_shuffle_f64x2(c, d, 0x88));
        _mm512_storeu_pd(rows + 8 * (odd + 4), _mm512_shuffle_f64x2(a, b, 0xdd));
        _mm512_storeu_pd(rows + 8 * (odd + 6), _mm512_shuffle_f64x2(c, d, 0xdd));
    }
#else
    for (std::size_t column = 0; column < 8; ++column) {
        double lanes[Doubles::size];
        columns[column].store_unaligned(lanes);
        for (std::size_t lane = 0; lane < Doubles::size; ++lane) rows[8 * lane + column] = lanes[lane];
    }
#endif
}

inline Doubles load_widened(const float* from) {
#if defined(__AVX512F__)
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif defined(__AVX2__)
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    double lanes[Doubles::size];
    for (unsigned lane = 0; lane < Doubles::size; ++lane) lanes[lane] = from[lane];
    return load(lanes);
#endif
}

inline void store_narrowed(float* to, Doubles values) {
#if defined(__AVX512F__)
    _mm256_storeu_ps(to, _mm512_cvtpd_ps(values));
#elif defined(__AVX2__)
    _mm_storeu_ps(to, _mm256_cvtpd_ps(values));
#else
    double lanes[Doubles::size];
    values.store_unaligned(lanes);
    for (const double lane : lanes) *to++ = float(lane);
#endif
}

/// Which of the words in a register of floats' worth equal a value.
inline unsigned bits_equal(const std::uint32_t* words, std::uint32_t value) {
#if defined(__AVX512F__)
    return _mm512_cmpeq_epi32_mask(_mm512_loadu_si512(words), _mm512_set1_epi32(int(value)));
#else
    using Words = xsimd::batch<std::int32_t>;
    const Words differences =
        Words::load_unaligned(reinterpret_cast<const std::int32_t*>(words)) ^ Words(std::int32_t(value));
    return bits_of(xsimd::to_float(differences) == 0.0F);
#endif
}

/// Which of a group of bytes have any of some flags.
inline unsigned flagged(const std::uint8_t* bytes, std::uint8_t flags) {
#if defined(__SSE2__)
    const __m128i masked =
        _mm_and_si128(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes)), _mm_set1_epi8(char(flags)));
    return unsigned(_mm_movemask_epi8(_mm_cmpeq_epi8(masked, _mm_setzero_si128()))) ^ 0xffff;
#else
    unsigned bits = 0;
    for (unsigned lane = 0; lane < group_size; ++lane) bits |= unsigned((bytes[lane] & flags) != 0) << lane;
    return bits;
#endif
}

/// The same for words.
inline unsigned flagged(const std::uint32_t* words, std::uint32_t flags) {
    using Words = xsimd::batch<std::int32_t>;
    return test_group([&](unsigned lane) {
        return xsimd::to_float(Words::load_unaligned(reinterpret_cast<const std::int32_t*>(words + lane)) &
                               Words(std::int32_t(flags))) != 0.0F;
    });
}

/// The reverse of `bits_of`. Higher bits are ignored.
inline xsimd::batch_bool<double> conditions_of(unsigned bits) {
#if defined(__AVX512F__)
    return xsimd::batch_bool<double>(
        __mmask8(bits));  // NOLINT(modernize-return-braced-init-list): braces would set one lane.
#else
    using Words = xsimd::batch<std::int64_t>;
    static constexpr std::int64_t lanes[] = {1, 2, 4, 8};
    // Under the bits of 1.0, so that no denormal is compared.
    const Words ones = (Words(std::int64_t{bits}) & Words::load_unaligned(lanes)) | Words(0x3ff0000000000000);
    return xsimd::bitwise_cast<Doubles>(ones) != 1.0;
#endif
}

/// Four floats that lie together in memory.
using Quad [[gnu::vector_size(16), gnu::may_alias]] = float;

/// The same, for each lane.
struct Quads {
    Vec3<Floats> vector;
    Floats rest;
};

/// Swaps rows and columns within each 128 bits. It is its own inverse.
inline Quads transposed(const Quads& rows) {
    const auto& [a, b, c] = rows.vector;
    const Floats& d = rows.rest;
#if defined(__AVX512F__)
    const auto low = [](Floats x, Floats y) -> Floats { return _mm512_unpacklo_ps(x, y); };
    const auto high = [](Floats x, Floats y) -> Floats { return _mm512_unpackhi_ps(x, y); };
#elif defined(__AVX2__)
    const auto low = [](Floats x, Floats y) -> Floats { return _mm256_unpacklo_ps(x, y); };
    const auto high = [](Floats x, Floats y) -> Floats { return _mm256_unpackhi_ps(x, y); };
#else
    const auto low = [](Floats x, Floats y) { return xsimd::zip_lo(x, y); };
    const auto high = [](Floats x, Floats y) { return xsimd::zip_hi(x, y); };
#endif
    const Floats ac = low(a, c), bd = low(b, d), ac_high = high(a, c), bd_high = high(b, d);
    return {{low(ac, bd), high(ac, bd), low(ac_high, bd_high)}, high(ac_high, bd_high)};
}

/// Reads four floats at `base + at[lane]` for each lane.
inline Quads gather_quads(const float* base, const std::uint32_t* at) {
    const auto row = [&](unsigned lane) -> Floats {
#if defined(__AVX512F__)
        __m512 quads = _mm512_castps128_ps512(_mm_load_ps(base + at[lane]));
        quads = _mm512_mask_broadcast_f32x4(quads, 0x00f0, _mm_load_ps(base + at[lane + 4]));
        quads = _mm512_mask_broadcast_f32x4(quads, 0x0f00, _mm_load_ps(base + at[lane + 8]));
        return _mm512_mask_broadcast_f32x4(quads, 0xf000, _mm_load_ps(base + at[lane + 12]));
#elif defined(__AVX2__)
        return _mm256_loadu2_m128(base + at[lane + 4], base + at[lane]);
#else
        return load(base + at[lane]);
#endif
    };
    return transposed({{row(0), row(1), row(2)}, row(3)});
}

#if !defined(__AVX512F__)
/// The reverse of `gather_quads`.
inline void scatter_quads(float* base, const std::uint32_t* at, const Quads& quads) {
    const auto row = [&](unsigned lane, Floats values) {
#if defined(__AVX2__)
        _mm256_storeu2_m128(base + at[lane + 4], base + at[lane], values);
#else
        values.store_unaligned(base + at[lane]);
#endif
    };
    const Quads rows = transposed(quads);
    row(0, rows.vector.x);
    row(1, rows.vector.y);
    row(2, rows.vector.z);
    row(3, rows.rest);
}

#endif

/// Two quads that follow each other.
struct Eights {
    Quads first, second;
};

inline Eights gather_eights(const float* base, const std::uint32_t* at) {
#if defined(__AVX512F__)
    Floats first[4], second[4];
    for (unsigned lane = 0; lane < 4; ++lane) {
        const auto two = [&](unsigned from) {
            return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_load_ps(base + at[from])),
                                      _mm256_load_ps(base + at[from + 4]), 1);
        };
        first[lane] = _mm512_shuffle_f32x4(two(lane), two(lane + 8), 0x88);
        second[lane] = _mm512_shuffle_f32x4(two(lane), two(lane + 8), 0xdd);
    }
    return {transposed({{first[0], first[1], first[2]}, first[3]}),
            transposed({{second[0], second[1], second[2]}, second[3]})};
#else
    return {gather_quads(base, at), gather_quads(base + 4, at)};
#endif
}

inline void scatter_eights(float* base, const std::uint32_t* at, const Eights& eights) {
#if defined(__AVX512F__)
    const auto row = [&](unsigned lane, Floats first, Floats second) {
        for (const int half : {0, 1}) {
            const __m512i order =
                _mm512_add_epi64(_mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), _mm512_set1_epi64(4 * half));
            const __m512 two =
                _mm512_castpd_ps(_mm512_permutex2var_pd(_mm512_castps_pd(first), order, _mm512_castps_pd(second)));
            _mm256_store_ps(base + at[lane + 8 * half], _mm512_castps512_ps256(two));
            _mm256_store_ps(base + at[lane + 8 * half + 4], _mm512_extractf32x8_ps(two, 1));
        }
    };
    const Quads first = transposed(eights.first), second = transposed(eights.second);
    row(0, first.vector.x, second.vector.x);
    row(1, first.vector.y, second.vector.y);
    row(2, first.vector.z, second.vector.z);
    row(3, first.rest, second.rest);
#else
    scatter_quads(base, at, eights.first);
    scatter_quads(base + 4, at, eights.second);
#endif
}

}  // namespace
}  // namespace carom
