#include "carom/sim/emitter.hpp"

#include <gmock/gmock.h>

#include "carom/math/geometry.hpp"
#include "carom/sim/world.hpp"
#include "sim/src/spawn/spawn.hpp"
#include "support/near.hpp"
#include "support/overlap.hpp"

namespace carom::emitter_test {

World weightless() { return World(WorldSettings{.dt = 0.01, .gravity = {}}, {.threads = 1}); }

Vec3d mean_of(const World& world, Vec3d Particle::*field) {
    Vec3d sum{};
    for (const Particle& particle : world.particles()) sum += particle.*field;
    return sum / double(world.particle_count());
}

TEST(Emitter, GivesItsRateFromStartToStopAndItsBurstOnce) {
    World world = weightless();
    world.add_emitter({.rate = 70, .burst = 5, .start = 0.205, .stop = 1.205, .speed = 1});
    world.step(20);
    EXPECT_EQ(world.particle_count(), 0U);
    world.step();
    EXPECT_EQ(world.particle_count(), 5U);
    world.step(200);
    EXPECT_EQ(world.particle_count(), 75U);
    const engine::EmitterSet emitters{{world.emitters()[0]}, {}, {world.emitter_states()[0]}};
    EXPECT_FALSE(emitters.may_emit(1'000'000'000, {world.settings(), world.workers(), world.steps()}));
}

TEST(Emitter, AMassRateIsMetToWithinOneGrain) {
    World world = weightless();
    const std::vector<SieveRow> sieve{{0.01, 0}, {0.02, 0.4}, {0.04, 1}};
    world.add_emitter({.source = source::Disc{1}, .mass_rate = 3, .speed = 5, .sizes = sieve});
    world.step(100);
    double mass = 0;
    for (const Particle& grain : world.particles()) mass += grain.mass;
    EXPECT_NEAR(mass, 3, 1000 * ball_volume(0.02));
    EXPECT_NEAR(mass + world.emitter_states()[0].owed, 3, 1e-9);
}

TEST(Emitter, AHeavyStreamIsEvenAndClearOfAnObstacleOnAnyThreads) {
    const auto shower = [](unsigned threads) {
        World world(WorldSettings{.dt = 0.01, .gravity = {}, .particle_collisions = false}, {.threads = threads});
        world.add_collider({.shape = shape::Sphere{0.03}});  // It voids one attempt in 600.
        world.add_emitter({.source = source::Disc{1}, .rate = 600'000, .speed = 1, .sizes = RadiusRange{0.005, 0.015}});
        world.step();
        return world.particles();
    };
    const std::vector<Particle> drops = shower(3);
    EXPECT_EQ(drops, shower(1));
    ASSERT_EQ(drops.size(), 6000U);
    for (const Particle& drop : drops) {
        ASSERT_GE(length(drop.position), (0.03 + drop.radius) * (1 - 1e-9));
        if (length(drop.position) > 0.1) {
            ASSERT_NEAR(drop.born, (drop.id + 1) / 600'000.0, 1e-9);
        }
    }
}

TEST(Emitter, AFastStreamIsEvenlySpaced) {
    World world = weightless();
    world.add_emitter({.rate = 730, .direction = {2, 0, 0}, .speed = 73, .sizes = RadiusRange{0.045, 0.045}});
    world.step(10);
    const std::vector<Particle> stream = world.particles();
    ASSERT_EQ(stream.size(), 73U);
    for (std::size_t index = 1; index < stream.size(); ++index) {
        EXPECT_TRUE(near(stream[index - 1].position - stream[index].position, {0.1, 0, 0}, 1e-9));
    }
}

TEST(Emitter, AStreamKeepsItsRateThroughAPeriodicFaceAndSkipsNothingBeyond) {
    World world(WorldSettings{.dt = 0.01, .gravity = {}, .periodic = {10, 0, 0}}, {.threads = 1});
    world.add_emitter({.rate = 500, .direction = {-1, 0, 0}, .speed = 50, .sizes = RadiusRange{0.04, 0.04}});
    world.step(10);
    ASSERT_EQ(world.particle_count(), 50U);
    for (const Particle& ball : world.particles()) {
        const double age = 0.1 - (ball.id + 1) / 500.0;
        EXPECT_NEAR(std::remainder(ball.position.x + 50 * age, 10), 0, 1e-9);
    }

    World points(world.settings(), {.threads = 1});
    points.add_collider({.shape = shape::Wall{{9.85, -1}, {9.85, 1}}, .response = Response::sense});
    points.add_emitter({.rate = 500, .direction = {-1, 0, 0}, .speed = 50});
    points.step(10);
    EXPECT_EQ(points.totals()[EventKind::cross], 48U);  // The sensor is 3 ms away, and the last two are younger.
}

TEST(Emitter, AStreamLiesOnOneTrajectoryUnderGravityAndDrag) {
    World world(WorldSettings{.dt = 0.1, .drag = 2});
    world.add_emitter({.rate = 95, .direction = {1, 0, 0}, .speed = 6});
    world.step(5);
    for (const Particle& drop : world.particles()) {
        const double age = -std::log(drop.velocity.x / 6) / 2, slowed = (1 - drop.velocity.x / 6) / 2;
        EXPECT_TRUE(near(drop.position, {6 * slowed, -9.81 * (age - slowed) / 2, 0}));
    }
}

TEST(Emitter, AFastStreamSkipsNoWallSensorOrParticle) {
    const Emitter gun{.rate = 1000, .stop = 0.1, .direction = {1, 0, 0}, .speed = 100, .particle = {.mass = 1e-9}};
    const shape::Wall screen{{0.2, -1}, {0.2, 1}};
    for (const auto& [response, kind] :
         {std::pair{Response::absorb, EventKind::absorb}, {Response::sense, EventKind::cross}}) {
        World world = weightless();
        world.add_collider({.shape = screen, .response = response});
        world.add_emitter(gun);
        world.step(20);
        EXPECT_EQ(world.totals()[kind], 100U);
    }
    World world = weightless();
    world.add_particle({.position = {0.2, 0, 0}, .radius = 0.05});
    world.add_emitter(gun);
    world.step(20);
    EXPECT_EQ(world.totals()[EventKind::impact], 100U);
}

TEST(Emitter, SkipsNoSensorThatAHeadStartWouldEndOn) {
    for (const double facing : {1, -1}) {
        World world = weightless();
        world.add_collider({.shape = shape::Wall{{0.1, facing}, {0.1, -facing}}, .response = Response::sense});
        world.add_emitter({.rate = 500, .stop = 0.1, .direction = {1, 0, 0}, .speed = 50});  // 0.1 m apart.
        world.step(15);
        EXPECT_EQ(world.totals()[EventKind::cross], 50U);
    }
}

TEST(Emitter, BlockedParticlesWaitAndComeOutWhenThereIsRoom) {
    World world = weightless();
    Collider plug{.shape = shape::Sphere{0.5}};
    const ColliderId id = world.add_collider(plug);
    world.add_emitter({.rate = 100, .stop = 0.2, .speed = 3, .sizes = RadiusRange{0.02, 0.02}});
    world.step(30);
    EXPECT_EQ(world.emitter_states()[0].waiting, 20U);
    EXPECT_EQ(world.particle_count(), 0U);

    plug.enabled = false;
    world.set_collider(id, plug);
    world.step(60);
    EXPECT_EQ(world.particle_count(), 20U);
    EXPECT_EQ(deepest_overlap(world), 0);
}

TEST(Emitter, HasRoomJustOneRadiusAboveAFloor) {
    World world = weightless();
    world.add_collider({.shape = shape::Plane{}, .transform = {.position = {0, 0.3, 0}}});
    static_assert(0.35 - 0.3 < 0.05);
    world.add_emitter({.transform = {.position = {0, 0.35, 0}},
                       .rate = 10,
                       .direction = {1, 0, 0},
                       .speed = 3,
                       .sizes = RadiusRange{0.05, 0.05}});
    world.step(100);
    EXPECT_EQ(world.particle_count(), 10U);
}

/// 500 balls a second, of 2 mm radius, at 5 m/s and without friction.
void expect_full_rate_and_no_gain(const std::vector<Collider>& floors, const Vec3d& nozzle, const Vec3d& direction) {
    World world({.dt = 0.01, .gravity = {0, -10, 0}, .materials = {{.friction = 0}}}, {.threads = 1});
    world.add_colliders(floors);
    world.add_emitter({.transform = {.position = nozzle},
                       .rate = 500,
                       .direction = direction,
                       .speed = 5,
                       .sizes = RadiusRange{0.002, 0.002}});
    world.step(10);
    EXPECT_EQ(world.particle_count(), 50U);
    // Coming to rest on the floor takes a little, and nothing may add any.
    for (const Particle& ball : world.particles()) {
        const double energy = length_squared(ball.velocity) / 2 + 10 * (ball.position.y - nozzle.y);
        EXPECT_THAT(energy, testing::AllOf(testing::Gt(12.5 - 1e-3), testing::Lt(12.5 + 1e-9)));
    }
}

TEST(Emitter, AStreamAlongTheFloorThatItLiesOnKeepsItsRateAndEnergy) {
    for (const double slope : {0.0, 0.3, -0.3}) {
        const Vec3d along = normalized(Vec3d{1, slope, 0}), up{-along.y, along.x, 0}, across{0, 0, 1};
        const auto ramp = std::make_shared<Mesh>(Mesh{{across - along, along * 9.0, -across - along}, {{0, 1, 2}}});
        for (const double gap : {0.0, 1e-5}) {
            for (const double tilt : {0.0, -1e-6, 0.005}) {
                SCOPED_TRACE(testing::Message() << slope << ' ' << gap << ' ' << tilt);
                expect_full_rate_and_no_gain({{.shape = shape::Plane{up}}}, up * (0.002 + gap), along + up * tilt);
                expect_full_rate_and_no_gain({{.shape = shape::Surface{ramp}}}, up * (0.002 + gap), along + up * tilt);
            }
        }
    }
    const std::vector<Collider> groove{{.shape = shape::Plane{{0, 0.8, 0.6}}}, {.shape = shape::Plane{{0, 0.8, -0.6}}}};
    expect_full_rate_and_no_gain(groove, {0, 0.002 / 0.8, 0}, {1, 0, 0});
}

TEST(Emitter, AFloodedSourceNeverOverlapsEvenAcrossPeriodicFaces) {
    World world(WorldSettings{.gravity = {}, .periodic = {1, 1, 1}}, {.threads = 1});
    world.add_emitter({.source = source::Box{{0.5, 0.5, 0.5}}, .rate = 1e9, .sizes = RadiusRange{0.02, 0.06}});
    world.step(5);
    EXPECT_GT(world.particle_count(), 100U);
    EXPECT_EQ(world.particle_count() + world.emitter_states()[0].waiting, 20'833'333U);
    EXPECT_EQ(deepest_overlap(world), 0);
}

TEST(Emitter, IsBlockedByABallOnTheFarSideOfAPeriodicFace) {
    World world(WorldSettings{.gravity = {}, .periodic = {1, 0, 0}}, {.threads = 1});
    world.add_particle({.position = {0.95, 0, 0}, .radius = 0.1});
    for (const double x : {0.02, -0.05, 7.02, 0.1})
        world.add_emitter({.transform = {.position = {x, 0, 0}}, .burst = 1, .particle = {.mass = 1}});
    world.step();
    ASSERT_EQ(world.particle_count(), 2U);
    EXPECT_EQ(world.emitter_states()[3].emitted, 1U);
}

TEST(Emitter, ADiscIsEvenAndAConeHoldsItsDirections) {
    World world = weightless();
    world.add_emitter({.source = source::Disc{2}, .burst = 4000, .spread = Spread::cone, .cone = 0.3, .speed = 1});
    world.step();
    int inner = 0;
    for (const Particle& point : world.particles()) {
        const Vec3d origin = point.position - point.velocity * 0.01;
        ASSERT_NEAR(origin.y, 0, 1e-12);
        ASSERT_LE(length(origin), 2);
        ASSERT_LE(angle_between(point.velocity, {0, -1, 0}), 0.3);
        inner += length(origin) < 1 ? 1 : 0;
    }
    EXPECT_NEAR(inner, 1000, 100);
    EXPECT_TRUE(near(mean_of(world, &Particle::velocity), {0, -(1 + std::cos(0.3)) / 2, 0}, 0.01));
}

TEST(Emitter, ASurfaceEmitsByAreaFromItsOutwardSide) {
    // A floor of area 3 that faces up, and a wall of area 1 that faces along x.
    const auto mesh = std::make_shared<const Mesh>(
        Mesh{{{0, 0, 0}, {0, 0, 3}, {2, 0, 0}, {-9, 0, 0}, {-9, 1, 0}, {-9, 0, 2}}, {{0, 0, 0}, {0, 1, 2}, {3, 4, 5}}});
    World world = weightless();
    world.add_collider({.shape = shape::Surface{mesh}, .response = Response::absorb});
    world.add_emitter({.source = source::Surface{mesh}, .burst = 4000, .spread = Spread::cosine, .speed = 3});
    world.step();
    ASSERT_EQ(world.particle_count(), 4000U);
    EXPECT_TRUE(near(mean_of(world, &Particle::velocity), {0.5, 1.5, 0}, 0.08));
    EXPECT_NEAR(mean_of(world, &Particle::position).z, 0.75 + 0.25 * 2 / 3, 0.04);
}

TEST(Emitter, RidesItsParentAndPassesOnItsVelocity) {
    World world = weightless();
    const Transformd turned{.rotation = from_axis_degrees<double>({0, 0, 1}, 90)};
    const ColliderId cart = world.add_collider({.transform = turned, .motion = {.velocity = {0, 0, 2}}});
    world.add_emitter({.transform = {.position = {1, 0, 0}}, .parent = cart, .burst = 1, .start = 0.5, .speed = 3});
    world.step(100);
    EXPECT_TRUE(near(world.particle(0).position, {1.5, 1, 2}, 1e-9));
}

TEST(Emitter, IsOffWhileItsParentIs) {
    World world = weightless();
    const ColliderId parent = world.add_collider({.enabled = false});
    world.add_emitter({.parent = parent, .rate = 100});
    world.step(10);
    world.set_collider(parent, {});
    world.step(10);
    EXPECT_EQ(world.particle_count(), 10U);
}

TEST(Emitter, ALifetimeKeepsTheCountSteady) {
    World world = weightless();
    world.add_emitter({.rate = 500, .speed = 1, .lifetime = 0.2});
    world.step(100);
    EXPECT_NEAR(double(world.particle_count()), 100, 5);
    EXPECT_EQ(world.totals().expired + world.particle_count(), 500U);
}

TEST(Emitter, ARestoredWorldGoesOnWithTheSameBits) {
    World world;
    world.add_emitter({.source = source::Disc{0.05}, .mass_rate = 9, .speed = 1, .sizes = RadiusRange{0.01, 0.02}});
    world.step(20);
    World restored(world.snapshot());
    world.step(20);
    for (int step = 0; step < 20; ++step) restored.step();
    EXPECT_EQ(restored.hash(), world.hash());
}

}  // namespace carom::emitter_test
