#pragma once

#include "carom/math/scalar.hpp"

namespace carom {

/// Quick, rough arithmetic on one float, for tests that only cull. Vector code offers the same for a register's worth.
struct OneLane {
    using Real = float;

    /// a b + c, rounded once or twice.
    [[nodiscard]] CAROM_HOST_DEVICE static float fuse(float a, float b, float c) {
#ifdef __CUDA_ARCH__
        return fmaf(a, b, c);
#else
        return a * b + c;
#endif
    }

    /// Of a value well inside float's range.
    [[nodiscard]] CAROM_HOST_DEVICE static float inverse(float value) {
#ifdef __CUDA_ARCH__
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
        return value;
#else
        return 1 / value;
#endif
    }

    [[nodiscard]] CAROM_HOST_DEVICE static float inverse_root(float value) {
#ifdef __CUDA_ARCH__
        return rsqrtf(value);
#else
        return 1 / sqrt(value);
#endif
    }
};

}  // namespace carom
