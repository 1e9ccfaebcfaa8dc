#include <gmock/gmock.h>

#include "carom/carom.hpp"
#include "carom/math/geometry.hpp"
#include "support/near.hpp"
#include "support/overlap.hpp"
#include "support/refusal.hpp"

namespace carom::clump_spawn_test {

using ::testing::HasSubstr;

const Bounds unit_box{{}, {1, 1, 1}};
constexpr ClumpId rod = 0, dumbbell = 1, bolas = 2;
const double rod_radius = 0.01 * std::cbrt(19.0 / 8);

WorldSettings shaped(WorldSettings settings = {}) {
    settings.dt = 0.01;
    settings.gravity = {};
    settings.clumps = {{"rod", {{{-0.01, 0, 0}, 0.01}, {{0, 0, 0}, 0.01}, {{0.01, 0, 0}, 0.01}}},
                       {"dumbbell", {{{0, 0, 0}, 0.01}, {{0.02, 0, 0}, 0.01}}},
                       {"bolas", {{{-0.05, 0, 0}, 0.01}, {{0.05, 0, 0}, 0.01}}}};
    return settings;
}

Fill packed(ClumpId clump, std::size_t count, double packing, double smallest_share = 1) {
    const double unit = SizeDistribution(RadiusRange{smallest_share, 1}).mean_volume();
    const double radius = std::cbrt(packing / (double(count) * unit));
    return {.box = unit_box,
            .count = count,
            .particle = {.clump = clump},
            .sizes = RadiusRange{smallest_share * radius, radius}};
}

/// For uniform rotations, each entry of the matrix has the mean 0 and the mean square 1/3.
void expect_uniform_orientations(const World& world) {
    const auto count = double(world.particle_count());
    std::array<double, 9> sums{}, squares{};
    for (const Particle& particle : world.particles()) {
        for (int entry = 0; entry < 9; ++entry) {
            const double value = to_matrix(particle.orientation)(entry / 3, entry % 3);
            sums[entry] += value;
            squares[entry] += square(value);
        }
    }
    for (const double sum : sums) EXPECT_NEAR(sum / count, 0, 4 * sqrt(1.0 / 3 / count));
    for (const double sum : squares) EXPECT_NEAR(sum / count, 1.0 / 3, 4 * sqrt(4.0 / 45 / count));
}

TEST(ClumpFill, AGasOfDumbbellsIsTurnedEveryWayAndClearAcrossPeriodicFaces) {
    World world(shaped({.periodic = {1, 1, 1}}));
    fill(world, packed(dumbbell, 700, 0.08));
    ASSERT_EQ(world.particle_count(), 700U);
    EXPECT_EQ(deepest_overlap(world), 0);
    EXPECT_NEAR(world.survey().volume, 0.08, 1e-12);
    expect_uniform_orientations(world);
}

TEST(ClumpFill, RodsReachHalfTheVolumeWhollyInsideTheirBox) {
    for (const auto& [packing, smallest_share] : {std::pair{0.25, 1.0}, {0.5, 1.0}, {0.5, 0.3}}) {
        World world(shaped());
        fill(world, packed(rod, 300, packing, smallest_share));
        EXPECT_EQ(deepest_overlap(world), 0);
        for (const Particle& sphere : spheres_of(world))
            EXPECT_TRUE(unit_box.grown(-sphere.radius).contains(sphere.position));
    }
}

TEST(ClumpFill, WithNoSizeTheyHaveTheirOwn) {
    World world(shaped());
    fill(world, {.box = {{0, 2, 0}, {0.3, 2, 0.3}}, .count = 60, .particle = {.clump = rod}});
    EXPECT_EQ(deepest_overlap(world), 0);
    for (const Particle& particle : world.particles()) {
        EXPECT_NEAR(particle.radius, rod_radius, 1e-14);
        EXPECT_EQ(particle.position.y, 2);
    }
}

TEST(ClumpFill, BallsAndClumpsFillTheGapsBetweenEachOthersSpheres) {
    World world(shaped());
    fill(world, packed(bolas, 100, 0.05));  // Their bounding spheres would take five times the box.
    fill(world, {.box = unit_box, .count = 300, .sizes = RadiusRange{0.05, 0.05}});
    fill(world, packed(rod, 500, 0.1));
    EXPECT_EQ(world.particle_count(), 900U);
    EXPECT_EQ(deepest_overlap(world), 0);
}

TEST(ClumpFill, ADenseFillKeepsInsideItsContainerAndClearOfAnObstacle) {
    World world(shaped());
    const shape::Tube tin{.radius = 0.5, .top_radius = 0.5, .height = 1, .caps = true};
    Fill request = packed(rod, 250, 0.3);  // Of the unit cube. It is 0.4 of the free space.
    request.box = {};
    request.inside = world.add_collider({.shape = tin, .response = Response::sense});
    world.add_collider({.shape = shape::Sphere{0.2}});
    fill(world, request);
    EXPECT_EQ(deepest_overlap(world), 0);
    for (const Particle& sphere : spheres_of(world)) {
        EXPECT_GE(length(sphere.position), 0.2 + sphere.radius - 1e-9);
        EXPECT_LE(max(std::hypot(sphere.position.x, sphere.position.z), abs(sphere.position.y)), 0.5 - sphere.radius);
    }
}

TEST(ClumpFill, NoneStraddlesAThinWall) {
    World world(shaped());
    world.add_collider({.shape = shape::Triangle{{{{0.5, -9, -9}, {0.5, 9, -9}, {0.5, 0, 9}}}}});
    fill(world, packed(bolas, 1000, 0.3));
    const std::vector<Particle> spheres = spheres_of(world);
    for (std::size_t index = 0; index < spheres.size(); ++index) {
        ASSERT_GE(abs(spheres[index].position.x - 0.5), spheres[index].radius - 1e-9);
        ASSERT_EQ(spheres[index].position.x < 0.5, spheres[index ^ 1].position.x < 0.5);
    }
}

TEST(ClumpFill, RefusesWhatCannotFitAndAddsNothing) {
    World world(shaped());
    const auto attempt = [&](const Fill& request) { return refusal([&] { fill(world, request); }); };
    EXPECT_THAT(attempt(packed(rod, 1'000'000, 0.7)), HasSubstr("0.7 times the free space"));
    EXPECT_THAT(attempt(packed(dumbbell, 12, 0.59)), HasSubstr("jam"));
    world.add_collider({.shape = shape::Sphere{0.055, true}});
    EXPECT_THAT(attempt({.box = {splat(-0.07), splat(0.07)}, .count = 1, .particle = {.clump = bolas}}),
                HasSubstr("too narrow"));
    EXPECT_EQ(world.next_id(), 0U);
}

TEST(ClumpEmitter, ABurstIsClearOfItselfAndOfTheSurfaceThatItLeaves) {
    World world(shaped());
    const auto sheet = std::make_shared<Mesh>(Mesh{{{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, {{0, 1, 2}}});
    world.add_collider({.shape = shape::Surface{sheet}});
    world.add_emitter({.source = source::Surface{sheet}, .burst = 300, .particle = {.clump = rod}});
    world.step();
    ASSERT_EQ(world.particle_count(), 300U);
    EXPECT_EQ(deepest_overlap(world), 0);
    const std::vector<Particle> spheres = spheres_of(world);
    for (std::size_t first = 0; first < spheres.size(); first += 3)
        ASSERT_NEAR(min(spheres[first].position.y, spheres[first + 2].position.y), 0.01, 1e-6);
}

TEST(ClumpEmitter, MeetsAMassRateAndTurnsThemEveryWayOnAnyThreads) {
    const auto pour = [](unsigned threads, const Sizes& sizes) {
        World world(shaped(), {.threads = threads});
        world.add_emitter(
            {.source = source::Disc{1}, .mass_rate = 60, .speed = 5, .particle = {.clump = rod}, .sizes = sizes});
        world.step(10);
        EXPECT_NEAR(world.survey().mass, 6, 1000 * ball_volume(0.02));
        EXPECT_NEAR(world.survey().mass + world.emitter_states()[0].owed, 6, 1e-9);
        EXPECT_EQ(deepest_overlap(world), 0);
        expect_uniform_orientations(world);
        return world.particles();
    };
    EXPECT_NEAR(pour(1, {}).back().radius, rod_radius, 1e-14);
    const std::vector<SieveRow> sieve{{0.01, 0}, {0.02, 0.4}, {0.04, 1}};
    EXPECT_EQ(pour(1, sieve), pour(3, sieve));
}

TEST(ClumpEmitter, AStreamIsEvenlySpacedEvenIfParticlesIgnoreEachOther) {
    World world(shaped({.particle_collisions = false}));
    world.add_emitter({.rate = 1000, .speed = 2, .particle = {.clump = rod}});
    world.step(3);
    ASSERT_EQ(world.particle_count(), 30U);
    for (const Particle& particle : world.particles())
        EXPECT_NEAR(particle.position.y, -2 * (0.03 - (particle.id + 1) / 1000.0), 1e-9);
}

TEST(JointEmitter, AddsTheVelocityOfASliderOrHingeAboveIt) {
    for (const Joint::Kind kind : {Joint::Kind::slider, Joint::Kind::hinge}) {
        World world(shaped());
        // The base takes the joint's x axis to the world's y, and the pivot to (0, 0, 2).
        const Transformd turned{{}, from_axis_degrees<double>({0, 0, 1}, 90), 2};
        const ColliderId base = world.add_collider({.transform = turned, .motion = {.velocity = {0, 0, 7}}});
        const Joint joint{kind, {5, 0, 0}, 1, 1, Vec3d{0, 0, 1}, 0, 0, 0, -infinity, infinity, 3};
        const ColliderId arm = world.add_collider({.parent = base, .joint = joint});
        world.add_emitter({.parent = world.add_collider({.parent = arm}), .burst = 1});
        world.step();
        const Vec3d wanted = kind == Joint::Kind::slider ? Vec3d{0, 3, 7} : Vec3d{-6, 0, 7};
        EXPECT_TRUE(near(world.particle(0).velocity, wanted, 1e-9));
    }
}

}  // namespace carom::clump_spawn_test
