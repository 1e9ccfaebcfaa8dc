#include <gtest/gtest.h>

#include "collision/dice.hpp"
#include "support/near.hpp"

namespace carom {
namespace {

const std::array<Plane, 6> cube_planes{
    {{{1, 0, 0}, 1}, {{-1, 0, 0}, 1}, {{0, 1, 0}, 1}, {{0, -1, 0}, 1}, {{0, 0, 1}, 1}, {{0, 0, -1}, 1}}};
const std::vector<Edge> cube_edges = edges_of(cube_planes);
const Polytope unit_cube{cube_planes, cube_edges};
const Triangle right_triangle = make_triangle({0, 0, 0}, {0, 0, 1}, {1, 0, 0});

TEST(Sweep, MeetsAFaceAnEdgeAndACornerWhenGeometrySays) {
    // A ball of radius 0.1 that passes 0.06 from a rim touches it 0.08 above.
    const Hit face = sweep(Cast{{0.2, 1.1, 0.2}, {0, -2, 0}, 0.1}, right_triangle);
    const Hit edge = sweep(Cast{{-0.06, 1.08, 0.5}, {0, -2, 0}, 0.1}, right_triangle);
    const Hit corner = sweep(Cast{{1.036, 2.08, 1.048}, {0, -2, 0}, 0.1}, unit_cube);
    for (const Hit& hit : {face, edge, corner}) EXPECT_NEAR(hit.fraction, 0.5, 1e-14);
    EXPECT_TRUE(near(face.normal, {0, 1, 0}, 1e-14));
    EXPECT_TRUE(near(edge.normal, {-0.6, 0.8, 0}, 1e-14));
    EXPECT_TRUE(near(corner.normal, {0.36, 0.8, 0.48}, 1e-14));
}

TEST(Sweep, KeepsASmallSphereFarAway) {
    const Hit hit = sweep(Cast{{6e-7, 1e3, 0}, {0, -2e3, 0}}, Capsule{{}, 1e-6});
    EXPECT_NEAR(hit.fraction, (1e3 - 8e-7) / 2e3, 1e-15);
    EXPECT_TRUE(near(hit.normal, {0.6, 0.8, 0}, 1e-6));
}

TEST(Sweep, IgnoresWhatABallIsLeavingAndCatchesWhatItSinksInto) {
    EXPECT_FALSE(sweep(Cast{{0.2, 0.05, 0.2}, {0, 1, 0}, 0.1}, right_triangle).found());
    EXPECT_EQ(sweep(Cast{{0.2, 0.05, 0.2}, {0, -1, 0}, 0.1}, right_triangle).fraction, 0);
}

TEST(Sweep, AlongAWallMeetsOnlyItsEnd) {
    const Strip wall{{0, 0, 0}, {2, 0, 0}, {0, 1, 0}};
    EXPECT_FALSE(sweep(Cast{{-1, 5, 0.2}, {4, 0, 0}, 0.1}, wall).found());
    EXPECT_NEAR(sweep(Cast{{-1.1, 5, 0}, {4, 0, 0}, 0.1}, wall).fraction, 0.25, 1e-15);
}

TEST(Sweep, AMoveAlongTheWallOfAHollowSphereStopsAtOnce) {
    Dice dice(5);
    for (int trial = 0; trial < 20'000; ++trial) {
        const Vec3d outward = normalized(dice.in_cube(1));
        const Hit hit = sweep(Cast{outward * 0.7, cross(outward, dice.in_cube(1)), 0.1}, HollowSphere{{}, 0.8});
        ASSERT_LT(hit.fraction, 1e-4) << trial;
    }
}

TEST(Sweep, ASliversPlaneHoldsItsCorners) {
    const Vec3d far{0.731, 0.377, 0.519};
    const Triangle sliver = make_triangle({}, far, far * 0.7 + Vec3d{1e-9, -2e-9, 1e-9});
    for (const Vec3d& corner : sliver.corners) EXPECT_NEAR(dot(sliver.normal, corner), 0, 1e-15);
}

/// Conservative advancement: moves a ball on by its distance to the shape. It shares no formula with the sweeps.
template <typename Primitive>
double share_by_distance(const Cast& cast, const Primitive& primitive) {
    double fraction = 0;
    for (int stride = 0; stride < 20'000 && fraction < 1; ++stride) {
        const double gap = nearest(cast.at(fraction), primitive).distance - cast.radius;
        if (gap < 1e-11) return fraction;
        fraction += gap / length(cast.move);
    }
    return infinity;
}

template <typename Primitive>
void expect_sweeps_agree_with_distances(const Primitive& primitive) {
    Dice dice(7);
    int hits = 0;
    for (int trial = 0; trial < 400; ++trial) {
        const Vec3d from = dice.in_cube(2.5);
        const Cast cast{from, dice.in_cube(1.5) - from * 1.5, dice.between(0.01, 0.5)};
        if (nearest(from, primitive).distance <= cast.radius) continue;
        const Hit hit = sweep(cast, primitive);
        const double expected = share_by_distance(cast, primitive);
        ASSERT_EQ(hit.found(), expected < 1) << trial;
        if (!hit.found()) continue;
        ++hits;
        EXPECT_NEAR(hit.fraction, expected, 1e-8) << trial;
        EXPECT_TRUE(near(hit.normal, nearest(cast.at(hit.fraction), primitive).normal, 1e-9)) << trial;
    }
    EXPECT_GT(hits, 20);
}

TEST(Sweep, AgreesWithConservativeAdvancementOnEveryPrimitive) {
    expect_sweeps_agree_with_distances(Plane{{0.6, 0.8, 0}, -0.3});
    expect_sweeps_agree_with_distances(Capsule{{{-0.5, 0, 0.2}, {1, 0.4, 0}}, 0.3});
    expect_sweeps_agree_with_distances(Capsule{{{0.1, 0, 0.2}, {}}, 0.7});
    expect_sweeps_agree_with_distances(HollowSphere{{0.7, 0, 0}, 2.2});
    expect_sweeps_agree_with_distances(make_triangle({-1, 0, 0.3}, {1, 0.5, -1}, {0.2, -0.7, 1}));
    expect_sweeps_agree_with_distances(Strip{{-0.6, 0, -0.2}, {1.3, 0, 0.7}, {0, 1, 0}});
    expect_sweeps_agree_with_distances(unit_cube);

    const std::array<Plane, 2> wedge{{{{0.6, 0.8, 0}, 0}, {{-0.6, 0.8, 0}, 0}}};
    expect_sweeps_agree_with_distances(Polytope{wedge, edges_of(wedge)});
}

TEST(Crossing, ALineThroughASeamOrACornerOfAFanIsCountedOnce) {
    const std::array<Vec3d, 5> ring{{{1, 0, 0}, {0, 0, -1}, {-1, 0, 0}, {0, 0, 1}, {1, 0, 0}}};
    for (const Vec3d& target : {Vec3d{}, Vec3d{0.5, 0, 0}, Vec3d{0, 0, -0.25}, Vec3d{0.25, 0, 0.25}}) {
        // In two pieces, which meet exactly on the surface.
        const std::array<Vec3d, 3> path{target + Vec3d{0.5, 1, 0}, target, target - Vec3d{0.5, 1, 0}};
        int count = 0;
        for (std::size_t side = 0; side < 4; ++side) {
            for (std::size_t piece = 0; piece < 2; ++piece) {
                crossings(path[piece], path[piece + 1], make_triangle({}, ring[side], ring[side + 1]),
                          [&](const Hit&) { ++count; });
            }
        }
        EXPECT_EQ(count, 1);
    }
}

TEST(Crossing, APathThroughASolidEntersAndThenLeaves) {
    std::vector<double> fractions;
    crossings({-2, 0, 0}, {2, 0, 0}, unit_cube, [&](const Hit& hit) { fractions.push_back(hit.fraction); });
    EXPECT_EQ(fractions, (std::vector{0.25, 0.75}));
}

}  // namespace
}  // namespace carom
