#include "physics/fixture.hpp"

namespace carom::islands_test {

constexpr double radius = 0.02;

std::vector<Particle> column(double x, int levels) {
    std::vector<Particle> balls(levels, {.radius = radius, .mass = 1});
    for (int level = 0; level < levels; ++level) balls[level].position = {x, radius * (1 + 2 * level), 0};
    return balls;
}

/// Four balls on a shelf, which have had time to fall asleep.
Lab sleeping_column() {
    Lab lab(on_earth(),
            {{.shape = shape::Box{{1, 0.1, 1}}, .transform = {.position = {0, -0.05, 0}}, .gauges = {.load = true}}},
            column(0, 4));
    lab.run(2);
    return lab;
}

TEST(Islands, ADistantHeapDoesNotChangeAColumn) {
    Lab alone(on_earth(), {ground}, column(0, 8));
    alone.add_particle({.position = {0, 17 * radius, 0}, .radius = radius, .mass = 300});
    Lab beside = alone;
    fill(beside, {.box = Bounds{{2, 0, 0}, {2.3, 0.3, 0.3}}, .count = 150, .sizes = RadiusRange{radius, radius}});
    alone.run_unlogged(0.5);
    beside.run_unlogged(0.5);
    for (ParticleId id = 0; id < 9; ++id)
        EXPECT_TRUE(near(beside.particle(id).position, alone.particle(id).position, 0.01 * radius)) << id;
}

TEST(Islands, ASleepingOneKeepsEveryBitAndLoadsItsCollider) {
    Lab lab = sleeping_column();
    const std::vector<Particle> before = lab.particles();
    const Vec3d impulse = lab.tally(0).impulse;
    lab.run(1);
    EXPECT_EQ(lab.particles(), before);
    EXPECT_EQ(lab.top_speed(), 0);
    EXPECT_TRUE(near(lab.tally(0).impulse - impulse, {0, -4 * g, 0}, 0.004 * g));
    EXPECT_EQ(lab.contacts().size(), 4U);
}

TEST(Islands, ASleepingOneWakesForAnyCause) {
    const std::vector<std::function<void(Lab&)>> causes{
        [](Lab& lab) { lab.remove_particles(std::array{ParticleId{0}}); },
        [](Lab& lab) {
            lab.set_motion(0, {.velocity = {0, -1, 0}});
        },
        [](Lab& lab) {
            lab.set_collider(0, {.shape = shape::Box{splat(0.1)}, .transform = {.position = {3, 0, 0}}});
        },
        [](Lab& lab) {
            lab.set_settings({.gravity = {0, g, 0}, .materials = {sand}});
        },
        [](Lab& lab) {
            lab.add_particle({.position = {-0.1, 0.025, 0}, .velocity = {4, 0, 0}, .radius = radius, .mass = 5});
        },
        [](Lab& lab) {
            lab.add_collider(plane_at({-0.1, 0, 0}, {1, 0, 0}, {.velocity = {1, 0, 0}}));
        },
        [](Lab& lab) {
            Particle lowest = lab.particle(0);
            lowest.position.x = 0.3;
            lab.set_particle(lowest);
        }};
    for (std::size_t cause = 0; cause < causes.size(); ++cause) {
        Lab lab = sleeping_column();
        const Vec3d top = lab.particle(3).position;
        causes[cause](lab);
        lab.run(0.3);
        EXPECT_GT(length(lab.particle(3).position - top), radius) << cause;
    }
}

TEST(Islands, ASleepingOnePassesABlowOnAtItsTrueTime) {
    for (const double dt : {0.1, 1.0 / 240}) {
        SCOPED_TRACE(dt);
        WorldSettings settings = on_earth({.restitution = 0.9, .friction = 0});
        settings.dt = dt;
        Lab lab(settings, {ground}, column(0, 2));
        lab.run(2);
        ASSERT_EQ(lab.top_speed(), 0);
        const Vec3d top = lab.particle(1).position;
        lab.add_particle(
            {.position = top + Vec3d{0, 0.5 + 2 * radius, 0}, .velocity = {0, -20, 0}, .radius = radius, .mass = 1});
        lab.run(0.1);

        const double arrival = 2 + (sqrt(400 + g) - 20) / g;
        const std::vector<Event> impacts = lab.log();
        ASSERT_GE(impacts.size(), 3U);
        for (const Event& impact : std::span(impacts).first(3)) EXPECT_NEAR(impact.time, arrival, 1e-3);
        EXPECT_GT(lab.particle(2).velocity.y, 10);
    }
}

TEST(Islands, AnImpactComesAfterTheOneThatCausedIt) {
    Lab lab(on_earth(elastic), {ground}, column(0, 6));
    lab.run(0.5);
    EXPECT_THAT(lab.log(), testing::IsEmpty());
    lab.add_particle({.position = {0, 14 * radius, 0}, .velocity = {0, -3, 0}, .radius = radius, .mass = 1});
    lab.run(0.02);
    const std::vector<Event> impacts = lab.log();
    ASSERT_GE(impacts.size(), 6U);
    for (ParticleId level = 0; level < 6; ++level) EXPECT_EQ(impacts[level].particle, 5 - level);
}

TEST(Islands, KeepingEventsChangesNoResult) {
    WorldSettings settings = on_earth();
    settings.materials.push_back({.name = "wall", .restitution = 0.8, .diffuse = 0.5, .sticking = 0.02});
    Lab kept(settings, {{.shape = shape::Box{splat(10 * radius), true}, .material = 1}});
    fill(kept, {.box = Bounds{splat(-5 * radius), splat(5 * radius)},
                .count = 60,
                .sizes = RadiusRange{0.8 * radius, radius},
                .speed = 1});
    Lab counted = kept;
    kept.run(0.5);
    counted.run_unlogged(0.5);
    EXPECT_GT(kept.totals()[EventKind::absorb], 0U);
    EXPECT_EQ(counted.totals(), kept.totals());
    EXPECT_EQ(counted.hash(), kept.hash());
}

TEST(Islands, AnOverlapFromBirthIsNoErrorWhenAStageIsRetaken) {
    Lab lab(in_space(sand, 0.1), {});
    for (const double x : {0.0, 0.5 * radius}) lab.add_particle({.position = {x, 0, 0}, .radius = radius});
    // These two have an inelastic impact early in the step, which may cut the stage short.
    lab.add_particle({.position = {1, 0, 0}, .velocity = {50, 0, 0}, .radius = radius});
    for (const double x : {2.0, 4.0, 6.0})
        lab.add_particle({.position = {1 + x * radius + 0.5, 0, 0}, .radius = radius});
    lab.run(1);
    EXPECT_EQ(lab.particle_count(), 6U);
    EXPECT_LT(lab.totals().deepest_overlap, 0.25);
    EXPECT_NEAR(length(lab.particle(0).position - lab.particle(1).position), 2 * radius, 0.05 * radius);
}

TEST(Islands, ASleepingOneHasTheSameFutureAfterASnapshot) {
    Lab lab = sleeping_column();
    lab.add_particle({.position = {0.01, 0.5, 0}, .radius = radius, .mass = 1});
    World resumed(lab.snapshot());
    lab.step(200);
    resumed.step(200);
    EXPECT_GT(lab.totals()[EventKind::impact], 0U);
    EXPECT_EQ(resumed.snapshot(), lab.snapshot());
}

TEST(Islands, ASolidThatAppearsAroundGrainsPushesThemOutOrCrushesThem) {
    // The nearest way out of the higher solid leads through the shelf.
    for (const double height : {0.0, 0.38}) {
        Lab lab = sleeping_column();
        lab.add_collider({.shape = shape::Box{splat(0.8)}, .transform = {.position = {0, height, 0}}});
        lab.run(2.5);
        EXPECT_EQ(lab.totals()[EventKind::crush], height > 0 ? 4U : 0U);
        for (const Particle& ball : lab.particles()) EXPECT_EQ(lab.solid_at(ball.position), std::nullopt);
    }
}

}  // namespace carom::islands_test
