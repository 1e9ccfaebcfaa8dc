#include "physics/fixture.hpp"

namespace carom {
namespace {

const Collider end_wall{.shape = shape::Plane{{-1, 0, 0}}, .transform = {{1, 0, 0}}};
const Collider pump{.shape = shape::Plane{{1, 0, 0}},
                    .transform = {{-1, 0, 0}},
                    .response = Response::absorb,
                    .gauges = {.flow = true}};

TEST(Stream, AStayShorterThanAStepHasItsTrueCountAndAge) {
    // Each point goes 1 m to the wall and 2 m back to the pump.
    constexpr double rate = 1000, speed = 400, stay = 3 / speed;
    for (const double dt : {0.1, 1.0 / 240, 1e-4}) {
        Lab lab(in_space(elastic, dt), {end_wall, pump});
        lab.add_emitter({.rate = rate, .start = 0.0123, .direction = {1, 0, 0}, .speed = speed});
        lab.run(0.2);
        EXPECT_NEAR(double(lab.particle_count()), rate * stay, 0.5) << dt;
        EXPECT_NEAR(lab.tally(1).age / lab.tally(1).arrivals, stay, 1e-12) << dt;
        for (const Event& impact : lab.log())
            EXPECT_NEAR(impact.time, 0.0123 + (impact.particle + 1) / rate + 1 / speed, 1e-12) << dt;
    }
}

TEST(Stream, IsWhereItsBirthTimesPutItWhetherOrNotItCanCollide) {
    for (const bool collide : {false, true}) {
        Lab lab({.dt = 0.1, .particle_collisions = collide}, {});
        lab.add_emitter(
            {.rate = 50, .stop = 0.25, .direction = {1, 0, 0}, .speed = 3, .sizes = RadiusRange{0.01, 0.01}});
        lab.run(0.3);
        ASSERT_EQ(lab.particle_count(), 12U);
        for (const Particle& ball : lab.particles()) {
            const double age = 0.3 - (ball.id + 1) / 50.0;
            EXPECT_NEAR(ball.born, 0.3 - age, 1e-12);
            EXPECT_TRUE(near(ball.position, {3 * age, -g / 2 * age * age, 0}));
        }
    }
}

TEST(Stream, KeepsItsBirthTimesInAStepBeforeWhichTheCollidersChanged) {
    Lab lab(in_space(elastic, 0.1), {});
    lab.add_emitter({.rate = 45, .direction = {1, 0, 0}, .speed = 1});
    lab.run(0.1);
    lab.add_colliders({end_wall});
    lab.run(0.1);
    ASSERT_EQ(lab.particle_count(), 9U);
    for (const Particle& point : lab.particles()) EXPECT_NEAR(point.position.x, 0.2 - (point.id + 1) / 45.0, 1e-12);
}

TEST(Stream, StartsFromWhereATurningWallIsAtEachBirth) {
    Mesh inside = triangulate({.radius = 0.5, .top_radius = 0.5, .segments = 8, .caps = true});
    for (auto& corners : inside.triangles) std::swap(corners[1], corners[2]);
    const auto mesh = std::make_shared<const Mesh>(std::move(inside));
    Lab lab(in_space(elastic, 0.05),
            {{.shape = shape::Surface{mesh}, .motion = {.velocity = {3, 0, 0}, .spin = {7, 20, 0}}}});
    lab.add_emitter(
        {.source = source::Surface{mesh}, .parent = 0, .rate = 2000, .spread = Spread::cosine, .speed = 30});
    lab.run_unlogged(0.2);
    EXPECT_EQ(lab.particle_count(), 400U);
    for (const Particle& point : lab.particles()) {
        const Vec3d own = apply(inverse(lab.pose(0)), point.position);
        EXPECT_LT(max(std::hypot(own.x, own.z), abs(own.y)), 0.5 + 1e-9);
    }
}

}  // namespace
}  // namespace carom
