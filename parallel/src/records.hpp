#pragma once

#include "parallel/src/lanes.hpp"

// Transposes between records in memory (an array of structures) and registers with a lane for each record.
namespace carom {
namespace {  // See lanes.hpp.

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
        const __m512d p0 = pair(0), p2 = pair(2), p4 = pair(4), p6 = pair(6);
        const __m512d a = _mm512_shuffle_f64x2(p0, p2, 0x88), b = _mm512_shuffle_f64x2(p4, p6, 0x88);
        const __m512d c = _mm512_shuffle_f64x2(p0, p2, 0xdd), d = _mm512_shuffle_f64x2(p4, p6, 0xdd);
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

/// Four floats that lie together in memory.
using Quad [[gnu::vector_size(16), gnu::may_alias]] = float;

/// A `Quad` for each lane.
struct Quads {
    Vec3<Floats> vector;
    Floats rest;
};

/// Transposes the 4x4 matrix in each 128 bits of the four registers.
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

/// The reverse of `gather_quads`.
inline void scatter_quads(float* base, const std::uint32_t* at, const Quads& quads) {
    const auto row = [&](unsigned lane, Floats values) {
#if defined(__AVX512F__)
        _mm_store_ps(base + at[lane], _mm512_castps512_ps128(values));
        _mm_store_ps(base + at[lane + 4], _mm512_extractf32x4_ps(values, 1));
        _mm_store_ps(base + at[lane + 8], _mm512_extractf32x4_ps(values, 2));
        _mm_store_ps(base + at[lane + 12], _mm512_extractf32x4_ps(values, 3));
#elif defined(__AVX2__)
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

/// Eight floats that lie together in memory, for each lane.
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

/// The reverse of `gather_eights`.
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
