#include "physics/fixture.hpp"

namespace carom {
namespace {

const shape::Triangle vane{{{{0, -1, 0}, {0, 1, 0}, {0, 0, 4}}}};

TEST(Machines, AThinRacketFasterThanSoundMissesNothing) {
    for (const double radius : {0.0, 0.01}) {
        Lab lab(in_space({.restitution = 0.8}), {{.shape = vane, .motion = {.velocity = {400, 0, 0}}}},
                {{.position = {3 + radius, 0, 1}, .radius = radius}});
        lab.run(0.05);
        EXPECT_NEAR(lab.log().at(0).time, 3.0 / 400, 1e-12);
        EXPECT_TRUE(near(lab.particle(0).velocity, {720, 0, 0}, 1e-8));
    }
}

TEST(Machines, AVaneThatTurnsManyTimesAStepStrikesOnItsFirstPass) {
    Lab lab(in_space(), {{.shape = vane, .motion = {.spin = {0, 5000, 0}}}}, {{.position = {2, 0, 0}, .radius = 0.1}});
    lab.run(1.0 / 240);
    EXPECT_NEAR(lab.log().at(0).time * 5000, std::acos(0.05), 1e-4);
    EXPECT_NEAR(lab.log().at(0).speed / 5000, sqrt(4 - 0.01), 2e-3);
}

TEST(Machines, OppositeSpinsOfParentAndChildLeaveASeatLevel) {
    const Collider wheel{.motion = {.spin = {0, 0, 1}}};
    const Collider seat{
        .shape = shape::Plane{}, .transform = {.position = {2, 0, 0}}, .parent = 0, .motion = {.spin = {0, 0, -1}}};
    Lab lab(in_space(), {wheel, seat}, {{.position = {7, 1.1, 0}, .radius = 0.1}});
    lab.run(0.6);
    EXPECT_NEAR(lab.log().at(0).time, pi / 6, 1e-4);
    EXPECT_TRUE(near(lab.log().at(0).normal, {0, 1, 0}, 1e-9));
}

TEST(Machines, AKeyframeInsideAStepIsNotCutOff) {
    const Motion jab{.keyframes = {{0.001, {}, {}}, {0.002, {0, 1, 0}, {}}, {0.003, {}, {}}}};
    Lab lab(in_space(), {plane_at({}, {0, 1, 0}, jab)}, {{.position = {0, 0.6, 0}, .radius = 0.1}});
    lab.run(1.0 / 240);
    EXPECT_NEAR(lab.log().at(0).time, 0.0015, 1e-12);
    EXPECT_NEAR(lab.particle(0).velocity.y, 2000, 1e-6);
}

TEST(Machines, ManyPistonsEachKeepTheirOwnTime) {
    std::vector<Collider> pistons;
    std::vector<Particle> balls;
    const auto start_of = [](ParticleId piston) { return 1e-4 * (piston + 1); };
    for (ParticleId piston = 0; piston < 100; ++piston) {
        const Vec3d place{double(piston), 0, 0}, stroke{0, 0.2, 0};
        const double start = start_of(piston);
        pistons.push_back({.shape = shape::Sphere{0.1},
                           .motion = {.keyframes = {{start, place, {}}, {start + 0.002, place + stroke, {}}}}});
        balls.push_back({.position = place + stroke});
    }
    Lab lab(in_space(), pistons, balls);
    EXPECT_EQ(lab.nearest({41.3, 0, 0}).value().collider, 41U);
    lab.set_execution({.threads = 3});
    lab.run(0.025);
    ASSERT_EQ(lab.log().size(), balls.size());
    for (const Event& event : lab.log()) EXPECT_NEAR(event.time, start_of(event.particle) + 0.001, 1e-10);
}

TEST(Machines, AFanFarAwayDoesNotCutTheStepsOfAHeapOnATurntable) {
    const auto hash_with = [](double fan_spin) {
        Lab lab(on_earth(),
                {plane_at({}, {0, 1, 0}, {.spin = {0, 1, 0}}),
                 {.shape = vane, .transform = {.position = {0, 3, 0}}, .motion = {.spin = {0, fan_spin, 0}}}});
        fill(lab, {.box = {{}, {0.1, 0.1, 0.1}}, .count = 40, .sizes = RadiusRange{0.01, 0.01}});
        lab.run(0.3);
        return lab.hash();
    };
    EXPECT_EQ(hash_with(600), hash_with(23));  // The second turns by under 0.1 rad a step.
}

TEST(Machines, APoseSetByTheCallerIsSweptTo) {
    Lab lab(in_space(elastic, 0.1), {{.shape = vane}}, {{.position = {0.6, 0, 1}, .radius = 0.1}});
    lab.move_collider(0, {2, 0, 0}, {});
    lab.run(0.2);
    EXPECT_NEAR(lab.log().at(0).time, 0.025, 1e-12);
    EXPECT_TRUE(near(lab.particle(0).velocity, {40, 0, 0}, 1e-9));
    EXPECT_TRUE(near(lab.pose(0).position, {2, 0, 0}));
}

TEST(Machines, AColliderThatWasMovedCanBeSetToAnyNewPosition) {
    for (const double x : {5.0, 0.0}) {
        Lab lab(in_space(), {{.shape = vane}});
        lab.move_collider(0, {2, 0, 0}, {});
        lab.step();
        Collider collider = lab.colliders()[0];
        collider.mask = 1;
        lab.set_collider(0, collider);
        EXPECT_EQ(lab.pose(0).position, (Vec3d{2, 0, 0}));

        collider.transform.position = {x, 0, 0};
        lab.set_collider(0, collider);
        lab.step();
        EXPECT_EQ(lab.pose(0).position, (Vec3d{x, 0, 0}));
    }
}

TEST(Machines, ACopyFromBeforeTheLastMoveCanSetANewPosition) {
    Lab lab(in_space(), {{.shape = vane}});
    lab.move_collider(0, {2, 0, 0}, {});
    lab.step();
    Collider copy = lab.colliders()[0];
    lab.move_collider(0, {3, 0, 0}, {});
    lab.step();
    copy.transform.position = {5, 0, 0};
    lab.set_collider(0, copy);
    lab.step();
    EXPECT_EQ(lab.pose(0).position, (Vec3d{5, 0, 0}));
}

TEST(Machines, AShakenTableThrowsABallOnlyIfItOutrunsGravity) {
    for (const double in_gravities : {0.8, 1.6}) {
        const double amplitude = in_gravities * g / square(4 * pi);
        const Motion shaking{.oscillation = {.amplitude = {0, amplitude, 0}, .frequency = 2, .phase = -pi / 2}};
        Lab lab(on_earth(), {plane_at({0, amplitude, 0}, {0, 1, 0}, shaking)},
                {{.position = {0, 0.05, 0}, .radius = 0.05}});
        lab.run(0.3);
        const double parting = in_gravities > 1 ? std::acos(-1 / in_gravities) / (4 * pi) : 0.3;
        const double expected = amplitude * 4 * pi * std::sin(4 * pi * parting) - g * (0.3 - parting);
        EXPECT_NEAR(lab.particle(0).velocity.y, expected, 0.02);
        EXPECT_EQ(lab.log(EventKind::leave).size(), in_gravities > 1 ? 1U : 0U);
    }
}

TEST(Machines, ABeltBringsABallToItsOwnSpeedOnlyWithRollingFriction) {
    for (const auto& [rolling, speed] : {std::pair{0.0, 0.2}, {0.1, 0.7}}) {
        const Motion belt{.surface_velocity = {0, 0, 0.7}, .start = 0.5};
        Lab lab(on_earth({.rolling_friction = rolling}), {plane_at({}, {0, 1, 0}, belt)},
                {{.position = {0, 0.02, 0}, .radius = 0.02}});
        lab.run(0.4);
        EXPECT_LT(lab.top_speed(), 1e-6);
        lab.run(2);
        EXPECT_TRUE(near(lab.particle(0).velocity, {0, 0, speed}, 2e-3));
    }
}

TEST(Machines, ABallOnATurntableCirclesAtTwoSeventhsOfItsRate) {
    const Motion turning{.spin = {0, 3.5 * pi, 0}};
    Lab lab(on_earth(), {plane_at({}, {0, 1, 0}, turning)},
            {{.position = {0, 0.05, 0}, .velocity = {0.1, 0, 0}, .spin = {0, 0, -2}, .radius = 0.05}});
    lab.run(1);
    EXPECT_TRUE(near(lab.particle(0).velocity, {-0.1, 0, 0}, 0.005));
}

TEST(Machines, AShakenTumblingBoxOfTrianglesLosesNothing) {
    const Motion wild{
        .velocity = {30, 0, 0}, .spin = {20, -9, 13}, .oscillation = {.amplitude = {0, 0.2, 0}, .frequency = 9}};
    for (const double radius : {0.0, 0.01}) {
        const shape::Tube prism{.radius = 0.5, .top_radius = 0.2, .segments = 3, .caps = true};
        Lab lab(on_earth({.restitution = 0.6}), {{.shape = prism, .motion = wild}});
        fill(lab, {.inside = 0,
                   .count = 100,
                   .particle = {.velocity = {30, 0, 0}},
                   .sizes = RadiusRange{radius, radius},
                   .speed = 9});
        lab.run_unlogged(0.5);
        EXPECT_EQ(lab.particle_count(), 100U);
        for (const Particle& p : lab.particles()) EXPECT_LT(length(p.position - lab.pose(0).position), sqrt(0.5));
    }
}

TEST(Machines, APistonCannotPressGrainsThroughAThinWall) {
    const Collider cup{
        .shape = shape::Tube{.radius = 0.05, .top_radius = 0.05, .height = 0.2, .segments = 12, .caps = true}};
    Lab lab(on_earth(), {cup, plane_at({0, 0.1, 0}, {0, -1, 0}, {.velocity = {0, -0.3, 0}})});
    fill(lab, {.inside = 0, .count = 100, .sizes = RadiusRange{0.01, 0.01}});
    lab.run_unlogged(0.55);
    EXPECT_EQ(lab.particle_count() + lab.totals()[EventKind::crush], 100U);
    EXPECT_LT(lab.top_speed(), 5);
    for (const Particle& grain : lab.particles()) {
        EXPECT_LT(std::hypot(grain.position.x, grain.position.z), 0.05);
        EXPECT_NEAR(grain.position.y, -0.0825, 0.0175);
    }
}

TEST(Machines, ASleeperFallsWhenANewMotionTurnsItsShelfAway) {
    Lab lab(on_earth(), {{.shape = shape::Box{{1, 0.02, 1}}, .motion = {.keyframes = {{}}}}},
            {{.position = {0.3, 0.06, 0}, .radius = 0.05}});
    lab.run(0.5);
    lab.set_motion(0, {.keyframes = {{.rotation = from_rotation_vector(Vec3d{0, 0, pi / 2})}}});
    lab.run(1);
    EXPECT_NEAR(lab.particle(0).position.y, 0.06 - g / 2, 1e-9);
}

// A solid ball that rolls on a turntable goes round a circle at 2/7 of the table's rate.
TEST(Machines, ABallOnATurntableKeepsItsOrbitAtAnyStep) {
    constexpr double rate = pi, orbit = 0.1, radius = 0.01;
    for (const double dt : {1.0 / 60, 1.0 / 240}) {
        Lab lab({.dt = dt, .materials = {{.friction = 0.8}}}, {plane_at({}, {0, 1, 0}, {.spin = {0, rate, 0}})},
                {{.position = {orbit, radius, 0},
                  .velocity = {0, 0, -2.0 / 7 * rate * orbit},
                  .spin = {5.0 / 7 * rate * orbit / radius, 0, 0},
                  .radius = radius}});
        lab.run(21);  // Three orbits.
        EXPECT_TRUE(near(lab.particle(0).position, {orbit, radius, 0}, 2e-5)) << dt;
    }
}

}  // namespace
}  // namespace carom
