#include "physics/fixture.hpp"

namespace carom::conservation_test {

/// A closed box that stands on y = 0.
Collider bin(double width, double height) {
    return {.shape = shape::Box{{width, height, width}, true}, .transform = {.position = {0, height / 2, 0}}};
}

Fill grains(double width, double low, double high, std::size_t count, double radius) {
    return {.box = Bounds{{-width / 2, low, -width / 2}, {width / 2, high, width / 2}},
            .count = count,
            .sizes = RadiusRange{radius, radius}};
}

TEST(Conservation, AHeavyBallThatLandsOnLightGrainsAddsNoEnergy) {
    Lab lab(on_earth(), {bin(0.07, 1)}, {{.position = {0, 0.1, 0}, .velocity = {0, -4, 0}, .radius = 0.03, .mass = 1}});
    fill(lab, grains(0.07, 0, 0.02, 300, 0.003));
    const double start = lab.energy();
    // A step may end in the middle of the blow, while pressed grains hold energy. So the baseline is of two steps.
    double earlier = start;
    for (int step = 0; step < 100; ++step) {
        const double baseline = max(lab.energy(), std::exchange(earlier, lab.energy()));
        lab.run_unlogged(lab.settings().dt);
        ASSERT_LT(lab.energy() - baseline, 1e-3 * start) << step;
    }
    lab.run_unlogged(1);
    EXPECT_NEAR(lab.particle(0).velocity.y, 0, 0.01);
    EXPECT_LT(deepest_overlap(lab), 0.04);
}

TEST(Conservation, ALargeBallSharesItsMomentumWithSmallOnes) {
    WorldSettings settings = in_space(sand);
    settings.periodic = splat(0.1);
    Lab lab(settings, {}, {{.position = splat(0.05), .velocity = {0, 2, 1}, .radius = 0.02, .mass = 0.5}});
    fill(lab, {.box = Bounds{{}, splat(0.1)}, .count = 600, .sizes = RadiusRange{0.004, 0.005}});
    lab.run_unlogged(0.2);
    EXPECT_LT(lab.particle(0).velocity.y, 1.8);
    EXPECT_TRUE(near(lab.momentum(), {0, 1, 0.5}, 1e-4));
}

TEST(Conservation, SmoothElasticBallsUnderGravityKeepTheirEnergy) {
    for (WorldSettings settings = on_earth(elastic); settings.seed < 8; ++settings.seed) {
        Lab lab(settings, {bin(0.08, 0.5)});
        fill(lab, grains(0.08, 0, 0.1, 40, 0.01));
        const double start = lab.energy();
        lab.run_unlogged(1.5);
        EXPECT_NEAR(lab.energy() / start, 1, 0.005) << settings.seed;
    }
}

TEST(Conservation, AnElasticBallReboundsFromAStackToItsOwnHeight) {
    Lab lab(on_earth(elastic), {ground});
    for (const double height : {0.02, 0.06, 0.1, 0.34})
        lab.add_particle({.position = {0, height, 0}, .radius = 0.02, .mass = 1});
    lab.run(2 * sqrt(2 * 0.2 / g));
    EXPECT_NEAR(lab.particle(3).position.y, 0.34, 0.004);
}

/// Moves smooth, equal balls on elastic springs whose contacts last `contact_time`.
std::vector<Particle> on_springs(std::vector<Particle> balls, double contact_time, double seconds) {
    const double stiffness = square(pi / contact_time) / 2, step = contact_time / 20;
    for (auto left = std::llround(seconds / step); left > 0; --left) {
        for (auto a = balls.begin(); a != balls.end(); ++a) {
            for (auto b = a + 1; b != balls.end(); ++b) {
                const Vec3d offset = a->position - b->position;
                const double depth = a->radius + b->radius - length(offset);
                if (depth <= 0) continue;
                a->velocity += normalized(offset) * (stiffness * depth * step);
                b->velocity -= normalized(offset) * (stiffness * depth * step);
            }
        }
        for (Particle& ball : balls) ball.position += ball.velocity * step;
    }
    return balls;
}

TEST(Conservation, ARackBreaksAsVeryStiffSpringsDo) {
    std::vector<Particle> balls{{.position = {-0.0605, 0, 0.004}, .velocity = {8, 0, 0}, .radius = 0.03}};
    for (const Vec3d& place : {Vec3d{}, {0.0525, 0, 0.0305}, {0.053, 0, -0.031}, {0.106, 0, 0.001}})
        balls.push_back({.position = place, .radius = 0.03});
    Lab lab(in_space(elastic, 0.002), {}, balls);
    lab.step();
    EXPECT_GE(lab.events().size(), 4U);
    for (ParticleId id = 0; const Particle& ball : on_springs(balls, 2e-6, 0.002))
        EXPECT_TRUE(near(lab.particle(id++).velocity, ball.velocity, 0.05)) << id;
}

TEST(Conservation, FastGrainsAndFinePowderDoNotFuse) {
    for (const auto& [radius, speed] : {std::pair{0.004, 12.0}, {1e-5, 0.05}}) {
        SCOPED_TRACE(radius);
        Lab lab(on_earth(), {bin(8 * radius, 100 * radius)});
        Fill request = grains(8 * radius, 0, 80 * radius, 200, radius);
        request.particle.velocity = {0, -speed, 0};
        fill(lab, request);
        lab.run_unlogged(20 * sqrt(radius / g));
        EXPECT_EQ(lab.particle_count(), 200U);
        EXPECT_LT(deepest_overlap(lab), 0.05);
    }
}

TEST(Conservation, ACapOnWorkIsCounted) {
    // In one stage of the shortest kind, gravity moves these grains by far more than 2% of their radius.
    WorldSettings settings = on_earth();
    settings.dt = 100;
    Lab lab(settings, {ground},
            {{.position = {0, 1e-5, 0}, .radius = 1e-5}, {.position = {0, 3e-5, 0}, .radius = 1e-5}});
    lab.step();
    EXPECT_GT(lab.totals().capped, 0U);
}

TEST(Conservation, GrainsThatAPistonLeavesNoRoomAreCrushed) {
    constexpr double radius = 0.005, width = 0.03;
    Lab lab(on_earth(), {bin(width, 0.2), plane_at({0, 0.06, 0}, {0, -1, 0}, {.velocity = {0, -0.2, 0}})});
    fill(lab, grains(width, 0, 0.06, 30, radius));
    lab.run_unlogged(0.24);
    EXPECT_EQ(lab.particle_count() + lab.totals()[EventKind::crush], 30U);
    EXPECT_LT(double(lab.particle_count()) * ball_volume(radius), width * width * 0.012);
    EXPECT_GT(lab.totals().deepest_overlap, 0.4);
}

}  // namespace carom::conservation_test
