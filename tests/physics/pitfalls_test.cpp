#include "physics/fixture.hpp"

// Situations that trip up many engines, although their mechanics is simple.
namespace carom {
namespace {

TEST(Pitfalls, ABallBouncesToRestInTheTimeThatTheSeriesGives) {
    Lab lab(on_earth({.restitution = 0.6}), {ground}, {{.position = {0, 0.55, 0}, .radius = 0.05}});
    lab.run(2);
    const double fall = sqrt(1 / g);
    EXPECT_NEAR(lab.log().at(2).time, fall * (1 + 1.2 + 0.72), 1e-4);
    ASSERT_EQ(lab.log(EventKind::rest).size(), 1U);
    EXPECT_NEAR(lab.log(EventKind::rest)[0].time, 4 * fall, 0.04);
    EXPECT_TRUE(near(lab.particle(0).position, {0, 0.05, 0}, 1e-4));
}

TEST(Pitfalls, SeamsInAMeshAndBetweenCollidersGiveNoBump) {
    const Collider slab{.shape = shape::Box{{2, 1, 2}}, .transform = {.position = {2, -0.5, 0}}};
    const Particle roller{
        .position = {-0.9, 0.04, -0.4}, .velocity = {2, 0, 0.4}, .spin = {10, 0, -50}, .radius = 0.04};
    Lab lab(on_earth(), {{.shape = tiled_square(2, 16)}, slab}, {roller});
    lab.run(1.5);
    EXPECT_TRUE(lab.log().empty());
    EXPECT_TRUE(near(lab.particle(0).velocity, roller.velocity, 1e-3));
}

TEST(Pitfalls, ASharedEdgeOrCornerIsOneImpactLikeAnyOther) {
    for (const double radius : {0.0, 0.05}) {
        for (const Vec3d target : {Vec3d{0.1, 0, 0.2}, Vec3d{0.25, 0, 0.25}, Vec3d{0.5, 0, 0.5}}) {
            const Particle shot{
                .position = target + Vec3d{-1, 1 + radius, 0}, .velocity = {4, -4, 0}, .radius = radius};
            Lab lab(in_space(), {{.shape = tiled_square(2, 4)}}, {shot});
            lab.run(0.5);
            EXPECT_EQ(lab.log().size(), 1U);
            EXPECT_TRUE(near(lab.particle(0).velocity, {4, 4, 0}, 1e-9));
        }
    }
}

TEST(Pitfalls, AShotIntoACornerComesStraightBack) {
    Lab lab(in_space(), {{.shape = shape::Box{{2, 2, 2}, true}}}, {{.velocity = {3, 3, 3}, .radius = 0.25}});
    lab.run(0.4);
    EXPECT_EQ(lab.log().size(), 3U);
    EXPECT_TRUE(near(lab.particle(0).velocity, {-3, -3, -3}));
}

TEST(Pitfalls, AThousandBouncesInOneStepAreAllThere) {
    Lab lab(in_space(elastic, 1), {ground, plane_at({0, 0.003, 0}, {0, -1, 0})},
            {{.position = {0, 0.0015, 0}, .velocity = {2, 1, 0}, .radius = 0.001}});
    lab.run(1);
    ASSERT_EQ(lab.log().size(), 1000U);
    EXPECT_NEAR(lab.log().back().time, 0.9995, 1e-9);
}

TEST(Pitfalls, NoLengthOrPlaceIsSpecial) {
    for (const auto& [unit, far] : {std::pair{1e-9, 0.0}, {1e9, 0.0}, {1.0, 1e6}}) {
        const Vec3d origin = splat(far);
        Lab lab(in_space(), {{.shape = tiled_square(9 * unit, 3), .transform = {.position = origin}}},
                {{.position = origin + Vec3d{0, 4 * unit, 0}, .velocity = {0, -5 * unit, 0}, .radius = unit / 2},
                 {.position = origin + Vec3d{0, 2 * unit, 0}, .radius = unit / 2}});
        lab.run(0.9);
        ASSERT_EQ(lab.log().size(), 3U);
        EXPECT_NEAR(lab.log()[2].time, 0.8, 1e-5);
    }
}

TEST(Pitfalls, AnImpactAtTheEndOfAStepIsLoggedOnce) {
    Lab lab(in_space(elastic, 0.25), {ground},
            {{.position = {0, 1, 0}, .velocity = {0, -1, 0}, .radius = 0.5}, {.position = {0, 2.5, 0}, .radius = 0.5}});
    for (int step = 0; step < 8; ++step) lab.run(0.25);
    ASSERT_EQ(lab.log().size(), 2U);
    EXPECT_EQ(lab.log()[0].time, 0.5);
    EXPECT_EQ(lab.log()[1].time, 1.5);
}

TEST(Pitfalls, AnElasticBallReachesItsHeightAfterAHundredBounces) {
    Lab lab(on_earth(elastic), {ground}, {{.position = {0, 0.3, 0}, .radius = 0.1}});
    const double before = lab.energy();
    lab.run(41);
    EXPECT_GT(lab.log().size(), 100U);
    EXPECT_NEAR(lab.energy() / before, 1, 1e-6);
}

TEST(Pitfalls, ABallAtRestDoesNotCreepAndWakesWhenItsFloorGoes) {
    Lab lab(on_earth(), {ground}, {{.position = {3, 0.01, 4}, .radius = 0.01}});
    lab.run(100);
    EXPECT_TRUE(near(lab.particle(0).position, {3, 0.01, 4}, 1e-5));
    lab.set_collider(0, {.shape = shape::Plane{}, .enabled = false});
    lab.run(0.5);
    EXPECT_NEAR(lab.particle(0).velocity.y, -g / 2, 1e-4);
    EXPECT_EQ(lab.log(EventKind::rest).size(), 1U);
    EXPECT_EQ(lab.log(EventKind::leave).size(), 1U);
}

TEST(Pitfalls, APairMeetsThroughAPeriodicCorner) {
    WorldSettings settings = in_space();
    settings.periodic = {1, 2, 3};
    Lab lab(settings, {},
            {{.position = {0.1, 0.2, 0.2}, .velocity = {-1, -2, -2}, .radius = 0.15},
             {.position = {0.9, 1.8, 2.8}, .radius = 0.15}});
    lab.run(0.125);
    EXPECT_NEAR(lab.log().at(0).time, 0.1, 1e-12);
    EXPECT_TRUE(near(lab.particle(1).velocity, {-1, -2, -2}));
}

}  // namespace
}  // namespace carom
