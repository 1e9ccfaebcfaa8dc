#include "physics/fixture.hpp"

namespace carom {
namespace {

TEST(Pairs, ABulletHitsAGrainOnTimeWhateverTheStep) {
    for (const double dt : {1e-4, 0.01, 1.0}) {
        Lab lab(in_space({.restitution = 0.5, .friction = 0}, dt), {},
                {{.velocity = {500, 0, 0}, .radius = 0.002, .mass = 3},
                 {.position = {2.003, 0, 0}, .radius = 0.001, .mass = 1}});
        lab.run(max(dt, 0.01));
        ASSERT_EQ(lab.log().size(), 1U);
        EXPECT_NEAR(lab.log()[0].time, 0.004, 1e-14);
        EXPECT_NEAR(lab.log()[0].impulse, 1.5 * 0.75 * 500, 1e-9);
        EXPECT_TRUE(near(lab.particle(1).velocity, {562.5, 0, 0}, 1e-9));
    }
}

TEST(Pairs, AGlancingBlowSendsEqualBallsOffAtRightAngles) {
    Lab lab(in_space(), {}, {{.velocity = {1, 0, 0}, .radius = 0.5}, {.position = {2, 0.6, 0}, .radius = 0.5}});
    lab.run(2);
    EXPECT_NEAR(lab.log().at(0).time, 1.2, 1e-12);
    EXPECT_TRUE(near(lab.particle(0).velocity, {0.36, -0.48, 0}));
    EXPECT_TRUE(near(lab.particle(1).velocity, {0.64, 0.48, 0}));
}

TEST(Pairs, FrictionPassesOnSpinUpToCoulombsLimit) {
    // The contact slips at 7 m/s. An impulse of 1 stops that; friction allows 2 mu.
    for (const auto& [friction, impulse] : {std::pair{0.1, 0.2}, {0.9, 1.0}}) {
        Lab lab(in_space({.restitution = 1, .friction = friction}), {},
                {{.velocity = {2, 0, 0}, .spin = {0, 0, 14}, .radius = 0.5, .mass = 1},
                 {.position = {1.5, 0, 0}, .radius = 0.5, .mass = 1}});
        lab.run(0.5);
        EXPECT_TRUE(near(lab.particle(1).velocity, {2, impulse, 0}));
        EXPECT_TRUE(near(lab.particle(1).spin, {0, 0, -5 * impulse}));
    }
}

TEST(Pairs, ALightBallDroppedOnAHeavyOneLeavesAtThreeTimesTheSpeed) {
    Lab lab(in_space(), {ground},
            {{.position = {0, 1.5, 0}, .velocity = {0, -1, 0}, .radius = 1, .mass = 1e6},
             {.position = {0, 2.52, 0}, .velocity = {0, -1, 0}, .radius = 0.01, .mass = 1}});
    lab.run(1);
    EXPECT_NEAR(lab.particle(1).velocity.y, 3, 1e-5);
}

TEST(Pairs, TwoMassesAndAWallCountOutPi) {
    Lab lab(in_space(), {ground},
            {{.position = {0, 0.5, 0}, .radius = 0.2, .mass = 1},
             {.position = {0, 1.5, 0}, .velocity = {0, -3, 0}, .radius = 0.3, .mass = 1e6}});
    lab.run(20);
    EXPECT_EQ(lab.log().size(), 3141U);
}

TEST(Pairs, TheOrderOfImpactsDoesNotDependOnTheStep) {
    const auto impacts = [](double dt) {
        Lab lab(in_space(elastic, dt), {{.shape = shape::Box{{2, 2, 2}, true}}});
        fill(lab, {.box = {splat(-1.0), splat(1.0)}, .count = 300, .sizes = RadiusRange{0.02, 0.15}, .speed = 2});
        lab.run(0.125);
        return lab.log();
    };
    const std::vector<Event> fine = impacts(1.0 / 1024), coarse = impacts(0.125);
    ASSERT_GT(fine.size(), 200U);
    ASSERT_EQ(coarse.size(), fine.size());
    for (std::size_t index = 0; index < fine.size(); ++index) {
        ASSERT_EQ(std::pair(coarse[index].particle, coarse[index].other),
                  std::pair(fine[index].particle, fine[index].other));
        ASSERT_NEAR(coarse[index].time, fine[index].time, 1e-7);
    }
}

TEST(Pairs, APeriodicGasKeepsItsEnergyAndHasTheCarnahanStarlingPressure) {
    WorldSettings settings = in_space(elastic, 0.02);
    settings.periodic = splat(12.0);
    Lab lab(settings, {});
    fill(lab,
         {.box = {{}, splat(12.0)}, .count = 660, .particle = {.mass = 1}, .sizes = RadiusRange{0.5, 0.5}, .speed = 1});
    const Vec3d momentum = lab.momentum();
    lab.run_unlogged(4);
    lab.run(30);
    EXPECT_NEAR(lab.energy(), 330, 1e-9);
    EXPECT_TRUE(near(lab.momentum(), momentum, 1e-10));
    EXPECT_LT(deepest_overlap(lab), 1e-9);

    double impulse = 0;
    for (const Event& event : lab.log()) impulse += event.impulse;
    const double packing = 660 * ball_volume(0.5) / 1728;
    const double expected = (1 + packing + square(packing) - std::pow(packing, 3)) / std::pow(1 - packing, 3);
    EXPECT_NEAR(1 + impulse / (2 * lab.energy() * 30), expected, 0.02 * expected);
}

TEST(Pairs, AnElasticGasUnderGravityKeepsItsEnergy) {
    Lab lab(on_earth(elastic), {{.shape = shape::Box{{1, 1, 1}, true}, .transform = {.position = splat(0.5)}}});
    fill(lab, {.box = {{}, {1, 1, 1}}, .count = 150, .sizes = RadiusRange{0.03, 0.05}, .speed = 1});
    const double before = lab.energy();
    lab.run_unlogged(5);
    EXPECT_NEAR(lab.energy() / before, 1, 1e-3);
}

TEST(Pairs, ThreadsChangeNoBitOfACollapsingCloud) {
    Lab one(on_earth(), {{.shape = shape::Sphere{0.3, true}}});
    fill(one, {.box = {splat(-0.3), splat(0.3)}, .count = 3000, .sizes = RadiusRange{0.01, 0.016}, .speed = 1});
    Lab three = one;
    three.set_execution({.threads = 3});
    one.run(0.3);
    three.run(0.3);
    EXPECT_EQ(one.hash(), three.hash());
    EXPECT_TRUE(one.log() == three.log());
}

TEST(Pairs, InelasticCollapseEndsWithTheRowMovingAsOne) {
    Lab lab(in_space({.restitution = 0.05, .friction = 0}), {},
            {{.position = {-0.3, 0, 0}, .velocity = {12, 0, 0}, .radius = 0.1, .mass = 1}});
    for (int index = 0; index < 11; ++index)
        lab.add_particle({.position = {0.201 * index, 0, 0}, .radius = 0.1, .mass = 1});
    lab.run(0.5);
    EXPECT_TRUE(near(lab.momentum(), {12, 0, 0}, 1e-4));
    for (const Particle& ball : lab.particles()) EXPECT_NEAR(ball.velocity.x, 1, 0.15);
    EXPECT_LT(deepest_overlap(lab), 0.03);
}

}  // namespace
}  // namespace carom
