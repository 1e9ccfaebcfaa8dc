#include "carom/collision/mesh.hpp"

#include <gtest/gtest.h>

namespace carom {
namespace {

/// Each triangle has vertices of its own, as in an STL file.
Mesh loose_tetrahedron(const Vec3d& origin = {}) {
    const Vec3d x = origin + Vec3d{1, 0, 0}, y = origin + Vec3d{0, 1, 0}, z = origin + Vec3d{0, 0, 1};
    return {{origin, y, x, origin, x, z, origin, z, y, x, y, z}, {{0, 1, 2}, {3, 4, 5}, {6, 7, 8}, {9, 10, 11}}};
}

TEST(MeshMeasures, ATetrahedronKeepsItsVolumeFarFromTheOrigin) {
    const MeshMeasures measures = measure(loose_tetrahedron(splat(1e9)));
    EXPECT_TRUE(measures.encloses_volume());
    EXPECT_NEAR(measures.volume, 1.0 / 6, 1e-15);
    EXPECT_NEAR(measures.area, 1.5 + sqrt(3.0) / 2, 1e-15);
    EXPECT_EQ(measures.degenerate_triangles, 0U);
}

TEST(MeshMeasures, NegativeZeroIsTheSamePosition) {
    Mesh mesh = loose_tetrahedron();
    mesh.vertices[0] = splat(-0.0);
    EXPECT_TRUE(measure(mesh).closed());
}

TEST(MeshMeasures, ACollapsedTriangleDoesNotHideAHole) {
    Mesh mesh = loose_tetrahedron();
    mesh.triangles.back() = {9, 10, 10};
    mesh.vertices.back() = splat(7.0);
    const MeshMeasures measures = measure(mesh);
    EXPECT_EQ(measures.free_edges, 3U);
    EXPECT_EQ(measures.degenerate_triangles, 1U);
    EXPECT_EQ(measures.bounds, (Bounds{splat(0.0), splat(1.0)}));
}

TEST(MeshMeasures, AFlippedTriangleLeavesItClosedButWithoutAVolume) {
    Mesh mesh = loose_tetrahedron();
    mesh.triangles.back() = {9, 11, 10};
    const MeshMeasures measures = measure(mesh);
    EXPECT_TRUE(measures.closed());
    EXPECT_EQ(measures.unbalanced_edges, 3U);
    EXPECT_FALSE(measures.encloses_volume());
}

}  // namespace
}  // namespace carom
