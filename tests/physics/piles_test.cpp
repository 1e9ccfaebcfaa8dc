#include "physics/fixture.hpp"

namespace carom {
namespace {

TEST(Piles, BackspinBringsABallBack) {
    // Angular momentum about the contact is kept, so it ends rolling at (5 v + 2 r w) / 7.
    Lab lab(on_earth(), {ground},
            {{.position = {0, 0.1, 0}, .velocity = {1, 0, 0}, .spin = {0, 0, 60}, .radius = 0.1}});
    lab.run(1);
    EXPECT_TRUE(near(lab.particle(0).velocity, {-1, 0, 0}, 2e-3));
    EXPECT_TRUE(near(lab.particle(0).spin, {0, 0, 10}, 2e-2));
}

TEST(Piles, ABallRollsOnASlopeOnlyIfFrictionAllows) {
    const double sine = 0.6, cosine = 0.8;
    for (const auto& [friction, share] : {std::pair{0.23, 5 * sine / 7}, {0.2, sine - 0.2 * cosine}}) {
        const Vec3d normal{0, cosine, sine};
        Lab lab(on_earth({.friction = friction}), {plane_at({}, normal)}, {{.position = normal * 0.2, .radius = 0.2}});
        lab.run(1);
        EXPECT_NEAR(lab.top_speed(), share * g, 0.02);
    }
}

TEST(Piles, RollingFrictionHoldsABallOnlyOnAGentleSlope) {
    for (const double slope : {0.08, 0.12}) {
        const Vec3d normal = normalized(Vec3d{slope, 1, 0});
        Lab lab(on_earth({.rolling_friction = 0.1}), {plane_at({}, normal)},
                {{.position = normal * 0.05, .radius = 0.05}});
        lab.run(2);
        EXPECT_NEAR(lab.top_speed(), 2 * (5 * g / 7) * normal.y * max(slope - 0.1, 0.0), 2e-3);
    }
}

TEST(Piles, ABallOnThreeOthersStandsOnlyWithEnoughFriction) {
    // Statics asks for sqrt(3) - sqrt(2) = 0.318.
    for (const double friction : {0.28, 0.36}) {
        const double height = 0.1 + 0.2 * sqrt(2.0 / 3);
        Lab lab(on_earth({.friction = friction}), {ground}, {{.position = {0, height, 0}, .radius = 0.1}});
        for (const double angle : {0.0, 2 * pi / 3, 4 * pi / 3}) {
            lab.add_particle(
                {.position = rotate_about<double>({0.2 / sqrt(3.0), 0.1, 0}, {0, 1, 0}, angle), .radius = 0.1});
        }
        lab.run(3);
        EXPECT_NEAR(lab.particle(0).position.y, friction > 0.318 ? height : 0.1, 2e-3);
    }
}

TEST(Piles, EachBallOfAColumnCarriesThoseAboveIt) {
    Lab lab(on_earth(), {ground});
    for (int level = 0; level < 12; ++level)
        lab.add_particle({.position = {0, 0.03 + 0.06 * level, 0}, .radius = 0.03, .mass = 2});
    lab.run(2);
    EXPECT_LT(lab.top_speed(), 1e-3);
    ASSERT_EQ(lab.contacts().size(), 12U);
    for (const Contact& contact : lab.contacts()) {
        const double load = 2 * g * (contact.pair ? 11 - contact.particle : 12);
        EXPECT_NEAR(length(contact.force), load, 0.01 * load);
    }
}

TEST(Piles, ABinOfGrainsOfAnySizeComesToRestAndCarriesTheirWeight) {
    for (const auto& [radius, seconds] : {std::pair{0.0005, 0.75}, {0.02, 3.0}, {0.5, 12.0}}) {
        SCOPED_TRACE(radius);
        const Vec3d size = Vec3d{12, 30, 12} * radius;
        Lab lab(on_earth({.restitution = 0.2, .friction = 0.5, .rolling_friction = 0.02}),
                {{.shape = shape::Box{size, true}}});
        fill(lab, {.box = {-size / 2, size / 2}, .count = 400, .sizes = RadiusRange{0.8 * radius, radius}});
        lab.run_unlogged(seconds);
        lab.run(0.25);
        EXPECT_LT(lab.top_speed(), 0.02 * sqrt(g * radius));
        EXPECT_LT(deepest_overlap(lab), 0.03);
        EXPECT_TRUE(lab.events().empty()) << lab.events().size() << " events in a still pile";

        double weight = 0, support = 0;
        for (const Particle& grain : lab.particles()) weight += grain.mass * g;
        for (const Contact& contact : lab.contacts()) support += contact.pair ? 0 : contact.force.y;
        EXPECT_NEAR(support / weight, 1, 0.01);
    }
}

TEST(Piles, ABoulderRestsOnABedOfPebbles) {
    Lab lab(on_earth(), {{.shape = shape::Box{{0.22, 1, 0.22}, true}, .transform = {.position = {0, 0.5, 0}}}},
            {{.position = {0, 0.2, 0}, .radius = 0.1}});
    fill(lab, {.box = {{-0.11, 0, -0.11}, {0.11, 0.1, 0.11}}, .count = 600, .sizes = RadiusRange{0.008, 0.01}});
    lab.run_unlogged(2);
    EXPECT_LT(length(lab.particle(0).velocity), 1e-3);
    EXPECT_GT(lab.particle(0).position.y, 0.115);
    EXPECT_LT(deepest_overlap(lab), 0.05);
}

TEST(Piles, ASteelBallRestsOnAShallowBedOfGrainsSixtyThousandTimesAsLight) {
    Lab lab(on_earth({.restitution = 0.2, .friction = 0.6, .rolling_friction = 0.1}),
            {{.shape = shape::Box{{0.22, 1, 0.22}, true}, .transform = {.position = {0, 0.5, 0}}}},
            {{.position = {0, 0.14, 0}, .radius = 0.1, .mass = 33}});
    fill(lab, {.box = {{-0.11, 0, -0.11}, {0.11, 0.035, 0.11}}, .count = 1200, .sizes = RadiusRange{0.005, 0.005}});
    lab.run_unlogged(2.5);
    EXPECT_LT(lab.top_speed(), 1e-3);
    EXPECT_LT(deepest_overlap(lab), 0.05);
}

TEST(Piles, NoGrainIsCrushedInAnAvalanche) {
    Lab lab(on_earth(), {{.shape = shape::Tube{0.25, 0.25, 0.1, 5, true},
                          .transform = {.rotation = from_axis_degrees(Vec3d{1, 0, 0}, 90.0)},
                          .motion = {.spin = {0, 0, 3}}}});
    fill(lab, {.inside = 0, .count = 1000, .sizes = RadiusRange{0.009, 0.011}});
    for (int step = 0; step < 360; ++step) {
        lab.run_unlogged(lab.settings().dt);
        ASSERT_LT(deepest_overlap(lab), 0.1) << step;
    }
}

TEST(Piles, AGrainCarriesABallAHundredTimesAsWide) {
    Lab lab(on_earth(), {ground},
            {{.position = {0, 0.005, 0}, .radius = 0.005}, {.position = {0, 0.51, 0}, .radius = 0.5}});
    lab.run(1);
    EXPECT_NEAR(lab.particle(1).position.y, 0.51, 0.1 * 0.005);
    EXPECT_LT(lab.top_speed(), 1e-2);
}

TEST(Piles, AGrainThatCarriesAHeavyBallSlidesOnWithIt) {
    Lab lab(on_earth({.restitution = 0.2, .friction = 0}), {ground},
            {{.position = {0, 0.01, 0}, .velocity = {5, 0, 0}, .radius = 0.01},
             {.position = {0, 0.12, 0}, .velocity = {5, 0, 0}, .radius = 0.1, .mass = 100}});
    lab.run(0.2);
    for (const Particle& ball : lab.particles()) EXPECT_NEAR(ball.velocity.x, 5, 1e-3);
    EXPECT_NEAR(lab.particle(1).position.y, 0.12, 1e-3);
}

TEST(Piles, AStackThatHitsAWallBouncesAndIsLogged) {
    Lab lab(on_earth({.restitution = 0.9, .friction = 0}), {ground, plane_at({}, {-1, 0, 0})},
            {{.position = {-1.01, 0.05, 0}, .velocity = {5, 0, 0}, .radius = 0.05},
             {.position = {-1.01, 0.15, 0}, .velocity = {5, 0, 0}, .radius = 0.05}});
    lab.run(0.25);
    ASSERT_EQ(lab.log().size(), 2U);
    EXPECT_NEAR(lab.log()[0].time, 0.96 / 5, 1e-6);
    for (const Particle& ball : lab.particles()) EXPECT_NEAR(ball.velocity.x, -4.5, 1e-3);
}

TEST(Piles, ABulletGivesUpItsSpeedToABedAndGainsNoEnergy) {
    Lab lab(on_earth(), {{.shape = shape::Box{{0.16, 100, 0.16}, true}, .transform = {.position = {0, 50, 0}}}});
    fill(lab, {.box = {{-0.08, 0, -0.08}, {0.08, 0.25, 0.08}}, .count = 500, .sizes = RadiusRange{0.009, 0.011}});
    lab.run_unlogged(0.6);
    const ParticleId bullet = lab.add_particle({.position = {0, 1, 0}, .velocity = {0, -250, 0}, .radius = 0.01});
    const double before = lab.energy();
    lab.run_unlogged(0.05);
    EXPECT_LT(length(lab.particle(bullet).velocity), 25);
    EXPECT_LT(lab.energy(), before / 10);
}

TEST(Piles, BallsThatStartAtOnePointPartGently) {
    Lab lab(in_space(sand), {}, std::vector<Particle>(20, {.radius = 0.05}));
    lab.run_unlogged(2);
    EXPECT_LT(deepest_overlap(lab), 0.03);
    EXPECT_LT(lab.top_speed(), 1);
}

}  // namespace
}  // namespace carom
