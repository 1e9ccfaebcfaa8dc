#include "carom/sim/shape.hpp"

#include <gtest/gtest.h>

#include "carom/math/trig.hpp"

namespace carom {

TEST(Tube, WithCapsEnclosesAFrustumAndFacesOutward) {
    for (const auto& [bottom, top] : {std::pair{2.0, 1.0}, {0, 1}, {2, 0}}) {
        const MeshMeasures measures = measure(triangulate({bottom, top, 3, 7, true}));
        const double polygon = 3.5 * std::sin(2 * pi / 7);
        EXPECT_TRUE(measures.encloses_volume());
        EXPECT_EQ(measures.degenerate_triangles, 0U);
        EXPECT_NEAR(measures.volume, polygon * (square(bottom) + bottom * top + square(top)), 1e-12);
    }
}

TEST(Tube, WithoutCapsIsOpenAtBothRimsAndCentred) {
    const MeshMeasures measures = measure(triangulate({.radius = 2, .top_radius = 2, .height = 3, .segments = 8}));
    EXPECT_EQ(measures.free_edges, 16U);
    EXPECT_EQ(measures.bounds, (Bounds{{-2, -1.5, -2}, {2, 1.5, 2}}));
}

}  // namespace carom
