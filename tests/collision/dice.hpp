#pragma once

#include <random>

#include "collision/src/queries.hpp"

namespace carom {

/// Seeded numbers for property tests.
class Dice {
public:
    explicit Dice(std::uint64_t seed) : bits_(seed) {}

    double between(double low, double high) { return low + (high - low) * double(bits_() >> 11) * 0x1p-53; }
    Vec3d in_cube(double half) { return {between(-half, half), between(-half, half), between(-half, half)}; }

private:
    std::mt19937_64 bits_;
};

inline constexpr auto every_collider = [](std::uint32_t /*collider*/) { return true; };

/// Runs a check once for each instruction set that the processor has.
template <typename Check>
void for_each_simd(const Check& check) {
    const Simd before = active_simd();
    for (const Simd simd : {Simd::baseline, Simd::avx2, Simd::avx512}) {
        limit_simd(simd);
        if (active_simd() == simd) check();
    }
    limit_simd(before);
}

}  // namespace carom
