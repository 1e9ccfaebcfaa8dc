#pragma once

#include <gtest/gtest.h>

#include "carom/math/vec3.hpp"

namespace carom {

/// For `EXPECT_TRUE`: whether two vectors agree on every axis. A failure shows both.
inline ::testing::AssertionResult near(const Vec3d& found, const Vec3d& expected, double tolerance = 1e-12) {
    if (is_finite(found) && max_norm(found - expected) <= tolerance) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << "(" << found.x << ", " << found.y << ", " << found.z << ") is not within "
                                         << tolerance << " of (" << expected.x << ", " << expected.y << ", "
                                         << expected.z << ")";
}

}  // namespace carom
