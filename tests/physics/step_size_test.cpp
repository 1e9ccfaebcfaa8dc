// The step sets how often the world is seen, and not what happens in it.
#include "physics/fixture.hpp"

namespace carom::step_size_test {

class AnyStep : public testing::TestWithParam<double> {
protected:
    [[nodiscard]] static WorldSettings settings(const Material& material) {
        return {.dt = GetParam(), .materials = {material}};
    }
};

TEST_P(AnyStep, GivesAGrainTheSameBounces) {
    // Each bounce lands half as fast as the last: at 0.8, 0.4, 0.2, 0.1 and 0.05 m/s.
    Lab lab(settings({.restitution = 0.5}), {ground},
            {{.position = {0, 0.002 + square(0.8) / (2 * g), 0}, .radius = 0.002}});
    lab.run(0.5);
    const auto is_fast = [](const Event& impact) { return impact.speed > 0.04; };
    EXPECT_EQ(std::ranges::count_if(lab.log(), is_fast), 5);
}

TEST_P(AnyStep, WearsASlideByItsLoadTimesItsLength) {
    Collider slide{.shape = tiled_square(4, 4), .gauges = {.map = true}};
    Lab lab(settings({.restitution = 0, .friction = 0}), {slide},
            {{.position = {-1, 0.01, 0.1}, .velocity = {2, 0, 0}, .radius = 0.01, .mass = 1},
             {.position = {-1, 0.03, 0.1}, .velocity = {2, 0, 0}, .radius = 0.01, .mass = 2}});
    lab.run(0.5);
    EXPECT_NEAR(lab.tally(0).sliding, 3 * g, 0.03 * 3 * g);
}

TEST_P(AnyStep, WearsAWallUnderAStackAsUnderItsBallsAlone) {
    const auto wear_of = [](std::initializer_list<double> heights) {
        Collider wall{.shape = tiled_square(1, 1),
                      .transform = {{0.1, 0, 0}, from_rotation_vector(Vec3d{0, 0, pi / 2})},
                      .gauges = {.map = true}};
        Lab lab(settings({.restitution = 0.5, .friction = 0}), {wall, ground});
        for (const double height : heights)
            lab.add_particle({.position = {0, height, 0}, .velocity = {1, 0, 2}, .radius = 0.01, .mass = 1});
        lab.run(0.1);
        return lab.tally(0).cutting;
    };
    EXPECT_NEAR(wear_of({0.01, 0.03}) / wear_of({0.01}), 2, 0.02);
}

TEST_P(AnyStep, LetsAStackSlideRoundAFacetedBendWithoutTripping) {
    // Each facet turns the path by this angle, and the stack passes under three in a stage.
    constexpr double radius = 0.008, bend = 0.3, speed = 3, turn = 2 * pi / 200;
    const Collider tube{.shape = shape::Tube{bend, bend, 0.05, 200},
                        .transform = {{0, bend, 0}, from_rotation_vector(Vec3d{pi / 2, 0, 0})}};
    Lab lab(settings({.restitution = 0.3, .friction = 0}), {tube});
    for (const double height : {1.01 * radius, 3.01 * radius})
        lab.add_particle(
            {.position = {0, height, 0}, .velocity = {speed * (1 - height / bend), 0, 0}, .radius = radius});
    lab.run(1.0 / 30);  // The stack topples later.
    const Vec3d velocity = lab.particle(0).velocity;
    EXPECT_NEAR(std::atan2(velocity.y, velocity.x), speed / bend / 30, 2 * turn);
    for (const Event& impact : lab.log(EventKind::impact)) EXPECT_LT(impact.speed, 3 * speed * turn);
}

TEST_P(AnyStep, LetsAStackPassCloseByAnother) {
    constexpr double radius = 0.01;
    for (const double ahead : {0.050, 0.051, 0.052, 0.053}) {
        Lab lab(settings({.restitution = 0.5, .friction = 0}), {ground});
        for (const double height : {radius, 3 * radius}) {
            lab.add_particle({.position = {0, height, 0}, .velocity = {4, 0, 0}, .radius = radius});
            lab.add_particle({.position = {ahead, height, 2.002 * radius}, .radius = radius});
        }
        lab.run(0.1);
        EXPECT_EQ(lab.log(EventKind::impact).size(), 0U) << ahead;
    }
}

TEST_P(AnyStep, LetsAGrainInAStackStickToAWall) {
    WorldSettings world = settings({.restitution = 0.2, .friction = 0});
    world.materials.push_back({.name = "glue", .sticking = 1});
    Collider wall = plane_at({0.3, 0, 0}, {-1, 0, 0});
    wall.material = 1;
    Lab lab(world, {ground, wall},
            {{.position = {0, 0.01, 0}, .velocity = {1, 0, 0}, .radius = 0.01},
             {.position = {0, 0.03, 0}, .velocity = {1, 0, 0}, .radius = 0.01}});
    lab.run(0.5);
    ASSERT_EQ(lab.log(EventKind::absorb).size(), 2U);
    for (const Event& event : lab.log(EventKind::absorb)) EXPECT_NEAR(event.time, 0.29, 1e-4);
}

TEST_P(AnyStep, PinchesAGrainAsASpringOfOneStiffness) {
    constexpr double radius = 0.05, slop = 0.005 * radius;
    // On this spring, a grain of 1 kg vibrates once while 50 m/s crosses four radii.
    const double stiffness = square(2 * pi * 50 / (4 * radius));
    for (const ParticleId top : {0, 1}) {
        Collider piston = plane_at({0, 2 * radius * (top + 1), 0}, {0, -1, 0}, {.velocity = {0, -0.05, 0}});
        piston.gauges.load = true;
        Lab lab(settings(sand), {ground, piston});
        for (ParticleId level = 0; level <= top; ++level)
            lab.add_particle({.position = {0, radius * (1 + 2 * level), 0}, .radius = radius, .mass = 1});
        lab.run_unlogged(0.1);
        lab.set_motion(1, {});
        lab.run_unlogged(0.1);
        const double before = lab.tally(1).impulse.y;
        lab.run_unlogged(0.1);

        const double depth = lab.particle(top).position.y + radius - lab.pose(1).position.y;
        EXPECT_GT(depth, 0.001);
        // Two grains are two springs in series, so they overlap twice as far as a grain and a wall.
        EXPECT_NEAR(lab.totals().deepest_overlap * radius / depth, top + 1, 0.2) << top;
        EXPECT_NEAR((lab.tally(1).impulse.y - before) / 0.1 / (stiffness * (depth - slop)), 1, 0.05) << top;
    }
}

TEST_P(AnyStep, WorksOffAnOverlapFromBirthAtOneSpeed) {
    constexpr double radius = 0.02;
    Lab lab(in_space(sand, GetParam()), {}, {{.radius = radius}, {.position = {radius / 2, 0, 0}, .radius = radius}});
    lab.run(0.2);
    EXPECT_NEAR((lab.particle(1).position.x - lab.particle(0).position.x) / radius, 0.5 + 3 * 0.2, 0.06);
    lab.run(0.8);
    EXPECT_NEAR((lab.particle(1).position.x - lab.particle(0).position.x) / radius, 2, 0.01);
    EXPECT_LT(lab.top_speed(), 0.01 * radius);
}

TEST_P(AnyStep, DampsHopsByTheSameDrag) {
    WorldSettings world = settings(elastic);
    world.drag = 20;
    Lab lab(world, {ground}, {{.position = {0, 0.001, 0}, .velocity = {0, 0.05, 0}, .radius = 0.001, .mass = 1}});
    // Over many hops, the kinetic energy is a third of the whole, and drag takes twice its rate of that.
    lab.run(0.1);
    EXPECT_NEAR((lab.energy() - g * 0.001) / (square(0.05) / 2), std::exp(-2 * 20 * 0.1 / 3), 0.02);
}

INSTANTIATE_TEST_SUITE_P(Steps, AnyStep, testing::Values(1.0 / 30, 1.0 / 120, 1.0 / 4000));

}  // namespace carom::step_size_test
