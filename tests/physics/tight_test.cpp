#include "physics/fixture.hpp"

// Pinches, wedges and curved walls, where exact impacts alone would never end.
namespace carom {
namespace {

TEST(Tight, AViceRemovesABallOnceItIsHalfAsWide) {
    for (const Material& material : {elastic, sand}) {
        Lab lab(in_space(material),
                {plane_at({-0.5, 0, 0}, {1, 0, 0}, {.velocity = {0.5, 0, 0}}),
                 plane_at({0.5, 0, 0}, {-1, 0, 0}, {.velocity = {-0.5, 0, 0}})},
                {{.position = {0.1, 0, 0}, .radius = 0.1}});
        lab.run(1.5);
        ASSERT_EQ(lab.log(EventKind::crush).size(), 1U);
        EXPECT_NEAR(lab.log(EventKind::crush)[0].time, 0.9, 0.02);
        EXPECT_EQ(lab.particle_count(), 0U);
    }
}

TEST(Tight, ABallThatJustFitsAChannelSlidesAlongIt) {
    Lab lab(in_space(), {{.shape = shape::Box{{0.2, 0.2, 9}, true}}}, {{.velocity = {3, -2, 1}, .radius = 0.1}});
    lab.run(2);
    EXPECT_TRUE(near(lab.particle(0).position, {0, 0, 2}, 1e-3));
}

TEST(Tight, ASmoothWedgeHoldsABallWithForcesFarAboveItsWeight) {
    const double sine = 0.02, cosine = sqrt(1 - square(sine));
    Lab lab(on_earth({.friction = 0}), {plane_at({}, {0, sine, cosine}), plane_at({}, {0, sine, -cosine})},
            {{.position = {0, 1.1, 0}, .radius = 0.02, .mass = 1}});
    lab.run(3);
    EXPECT_LT(lab.top_speed(), 1e-3);
    EXPECT_NEAR(lab.particle(0).position.y, 1, 0.01);
    ASSERT_EQ(lab.contacts().size(), 2U);
    for (const Contact& contact : lab.contacts())
        EXPECT_NEAR(length(contact.force), g / (2 * sine), 0.01 * g / (2 * sine));
}

TEST(Tight, ABallRestsInTheTipOfAFunnel) {
    const Collider funnel{.shape = shape::Tube{.radius = 0, .top_radius = 0.75, .height = 1, .segments = 200}};
    Lab lab(on_earth({.rolling_friction = 0.05}), {funnel}, {{.position = {0.1, 0.3, 0}, .radius = 0.06}});
    lab.run_unlogged(6);
    EXPECT_LT(lab.top_speed(), 1e-3);
    EXPECT_TRUE(near(lab.particle(0).position, {0, -0.4, 0}, 1e-3));
}

TEST(Tight, ABallCirclesInABowlAsAConicalPendulum) {
    const double speed = sqrt(g * 0.8 * 0.8 / 0.6);
    Lab lab(on_earth({.friction = 0}), {{.shape = shape::Sphere{1.1, true}}},
            {{.position = {0.8, -0.6, 0}, .velocity = {0, 0, speed}, .radius = 0.1}});
    lab.run(3);
    EXPECT_NEAR(lab.top_speed(), speed, 0.02 * speed);
    EXPECT_NEAR(lab.particle(0).position.y, -0.6, 0.02);
    EXPECT_NEAR(length(lab.particle(0).position), 1, 1e-3);
}

TEST(Tight, ABallSlidesOffADomeAtTwoThirdsOfItsHeight) {
    Lab lab(on_earth({.friction = 0}), {{.shape = shape::Sphere{0.9}}},
            {{.position = {0, 1, 0}, .velocity = {0.05, 0, 0}, .radius = 0.1}});
    lab.run(2);
    EXPECT_EQ(lab.log(EventKind::leave).size(), 1U);
    // It keeps the level speed that it left with. Lasting contacts are followed to first order in the step.
    EXPECT_NEAR(lab.particle(0).velocity.x, sqrt(g * 2 / 3) * 2 / 3, g * lab.settings().dt / 2);
}

TEST(Tight, AFastBallHugsACurvedWallAtACoarseStep) {
    Lab lab(in_space({.restitution = 0.3, .friction = 0}, 0.02), {{.shape = shape::Sphere{0.5, true}}},
            {{.position = {0, 0, 0.48}, .velocity = {2, 2, 0}, .radius = 0.02}});
    lab.run(2);
    EXPECT_NEAR(length(lab.particle(0).position), 0.48, 1e-3);
    EXPECT_NEAR(lab.top_speed(), sqrt(8.0), 0.05);
}

}  // namespace
}  // namespace carom
