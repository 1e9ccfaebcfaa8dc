// Particles that ignore each other, against static colliders.
#include "physics/fixture.hpp"

namespace carom {
namespace {

const Collider pentagonal_can{.shape = shape::Tube{.radius = 1, .top_radius = 0.4, .segments = 5, .caps = true}};

TEST(StaticColliders, ADroppedBallBouncesOnTimeAndComesToRestOnTime) {
    Lab lab(on_earth({.restitution = 0.7}), {ground}, {{.position = {0, 2.1, 0}, .radius = 0.1}});
    lab.run(5);
    const double fall = std::sqrt(4 / g);
    EXPECT_NEAR(lab.log()[0].time, fall, 1e-5);
    EXPECT_NEAR(lab.log()[1].time, fall * (1 + 2 * 0.7), 1e-5);
    ASSERT_EQ(lab.log(EventKind::rest).size(), 1U);
    EXPECT_NEAR(lab.log(EventKind::rest)[0].time, fall * 1.7 / 0.3, 0.06);
    EXPECT_EQ(lab.top_speed(), 0);
}

TEST(StaticColliders, AnElasticBallKeepsItsEnergy) {
    Lab lab(on_earth(elastic), {pentagonal_can}, {{.velocity = {3, 1, 2}, .radius = 0.1}});
    const double before = lab.energy();
    lab.run(20);
    EXPECT_GT(lab.log().size(), 60U);
    EXPECT_NEAR(lab.energy(), before, 1e-9 * before);
}

TEST(StaticColliders, DragGivesTheExactFallAtAnyStep) {
    Lab lab({.dt = 0.25, .drag = 3}, {}, {{.velocity = {6, 0, 0}}});
    lab.run(1);
    const double slowed = (1 - std::exp(-3.0)) / 3;
    EXPECT_TRUE(near(lab.particle(0).position, {6 * slowed, -g * (1 - slowed) / 3, 0}, 1e-13));
    EXPECT_TRUE(near(lab.particle(0).velocity, {6 * std::exp(-3.0), -g * slowed, 0}, 1e-13));
}

TEST(StaticColliders, PointsAimedAtSeamsAndCornersStayInsideAtAnyScaleAndPlace) {
    const Mesh can = triangulate(std::get<shape::Tube>(pentagonal_can.shape));
    for (const Transformd& place : {Transformd{}, Transformd{.scale = 1e-5}, Transformd{.position = splat(1e5)}}) {
        std::vector<Particle> shots;
        for (const auto& [a, b, c] : can.triangles) {
            for (const Vec3d& target : {can.vertices[a], lerp(can.vertices[a], can.vertices[b], 0.5),
                                        lerp(can.vertices[b], can.vertices[c], 0.25)}) {
                shots.push_back({.position = place.position, .velocity = target * (300 * place.scale)});
            }
        }
        Collider placed = pentagonal_can;
        placed.transform = place;
        Lab lab(in_space(), {placed}, shots);
        lab.run_unlogged(0.5);
        EXPECT_GT(lab.totals()[EventKind::impact], 50 * shots.size());
        for (const Particle& shot : lab.particles())
            EXPECT_LT(length(shot.position - place.position), 1.12 * place.scale);
    }
}

TEST(StaticColliders, ASensorOnAPeriodicFaceCountsEachLapOnce) {
    WorldSettings settings = in_space();
    settings.periodic = {10, 0, 0};
    for (const double face : {0, 10}) {
        for (const double speed : {-30, 30}) {
            for (const double radius : {0.0, 0.01}) {  // Balls collide, and so take another path through the step.
                // Half of them land on the face at the end of a step. All make three laps.
                std::vector<Particle> particles(40);
                for (int k = 0; k < 40; ++k)
                    particles[k] = {{0.125 + k * 0.25 + k % 2 * 0.0137, k * 0.1, 0}, {speed, 0, 0}, {}, radius};
                Collider gate = plane_at({face, 0, 0}, {1, 0, 0});
                gate.response = Response::sense;
                Lab lab(settings, {gate}, particles);
                lab.run(1);
                EXPECT_EQ(lab.log(EventKind::cross).size(), 3 * 40U) << face << ' ' << speed << ' ' << radius;
                for (const Event& event : lab.log(EventKind::cross)) EXPECT_EQ(event.speed, speed);
            }
        }
    }
}

TEST(StaticColliders, MasksSensorsAbsorbersAndBoundsEachTakeTheirOwn) {
    WorldSettings settings = in_space();
    settings.bounds = Bounds{splat(-5.0), splat(5.0)};
    Collider gate = plane_at({1, 0, 0}, {1, 0, 0}), trap = plane_at({2, 0, 0}, {-1, 0, 0});
    gate.response = Response::sense;
    trap.response = Response::absorb;
    trap.mask = 1;
    Lab lab(settings, {gate, trap},
            {{.velocity = {4, 0, 0}, .mask = 1}, {.velocity = {4, 0, 0}, .mask = 2}, {.expiry = 0.3}});
    lab.run(2);
    ASSERT_EQ(lab.log(EventKind::cross).size(), 2U);
    EXPECT_NEAR(lab.log(EventKind::cross)[1].time, 0.25, 1e-12);
    ASSERT_EQ(lab.log(EventKind::absorb).size(), 1U);
    EXPECT_NEAR(lab.log(EventKind::absorb)[0].time, 0.5, 1e-11);
    EXPECT_EQ(lab.totals().escaped, 1U);
    EXPECT_EQ(lab.totals().expired, 1U);
    EXPECT_EQ(lab.particle_count(), 0U);
}

TEST(StaticColliders, AGameCanSweepAndAskForTheNearestPoint) {
    const Lab lab({}, {ground, {.shape = shape::Sphere{0.5}, .transform = {.position = {0, 2, 0}}}});
    const std::optional<Touch> swept = lab.sweep({0, 5, 0}, {0, -5, 0}, 0.25);
    ASSERT_TRUE(swept);
    EXPECT_EQ(swept->collider, 1U);
    EXPECT_NEAR(swept->distance, 2.25, 1e-14);
    EXPECT_NEAR(lab.nearest({3, 0.75, 0})->distance, 0.75, 1e-15);
    EXPECT_FALSE(lab.nearest({3, 0.75, 0}, 0.5));
    EXPECT_EQ(lab.solid_at({0, 2.1, 0}), 1U);
    EXPECT_FALSE(lab.solid_at({0, 1, 0}));
}

TEST(StaticColliders, ASleepingBallFallsWhenItsTableIsSwitchedOff) {
    Lab lab(on_earth(), {ground}, {{.position = {0, 0.1, 0}, .radius = 0.1}});
    lab.run(1);
    Collider off = ground;
    off.enabled = false;
    lab.set_collider(0, off);
    lab.run(1);
    EXPECT_NEAR(lab.particle(0).position.y, 0.1 - g / 2, 1e-10);
    EXPECT_EQ(lab.log(EventKind::leave).size(), 1U);
}

}  // namespace
}  // namespace carom
