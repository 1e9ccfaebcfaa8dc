#include <gmock/gmock.h>

#include <cmath>

#include "carom/parallel/simd.hpp"
#include "carom/sim/exact_tally.hpp"
#include "carom/sim/random.hpp"
#include "carom/sim/world.hpp"
#include "support/refusal.hpp"

namespace carom::tally_test {

TEST(ExactSum, RoundsOnceAndGivesBackEveryBit) {
    Random random(1, Stream::launch, 0, 0);
    const auto draw = [&] { return std::ldexp(random.uniform() - 0.5, int(360 * random.uniform()) - 170); };
    ExactSum all;
    std::vector<double> terms;
    for (int trial = 0; trial < 2000; ++trial) {
        const double a = draw(), b = trial % 2 == 0 ? draw() : a * (4 * random.uniform() - 2);
        ExactSum sum;
        ASSERT_EQ(((sum += a) += b).value(), a + b);
        ASSERT_EQ((sum - (ExactSum{} += a)).value(), b);
        ASSERT_EQ((ExactSum{} += a).times(trial).value(), a * trial);
        all += sum;
        terms.insert(terms.end(), {a, b});
    }
    ExactSum again;
    all.visit_terms([&](double term) { again.add(term); });
    for (const double term : terms) again += -term;
    EXPECT_TRUE(again.is_zero());
}

constexpr std::uint32_t tiles = 60;

/// Tile k is a triangle over x = k, at y = 0. This part of them has every `stride`th, from `first`.
Collider floor_part(std::uint32_t first, std::uint32_t stride, Response response = Response::bounce) {
    Mesh mesh;
    for (std::uint32_t tile = first; tile < tiles; tile += stride) {
        const auto corner = std::uint32_t(mesh.vertices.size());
        mesh.vertices.insert(mesh.vertices.end(), {{tile - 0.4, 0, -1}, {double(tile), 0, 1}, {tile + 0.4, 0, -1}});
        mesh.triangles.push_back({corner, corner + 1, corner + 2});
        mesh.numbers.push_back(tile * 500'000);
    }
    return {.shape = shape::Surface{std::make_shared<Mesh>(mesh)}, .response = response, .gauges = {true, true, true}};
}

double mass_of(std::uint32_t tile) { return std::pow(10.0, tile - 29.5); }

TEST(Tallies, KeepEveryMassOnEveryTriangleOfInterleavedPartsHoweverTheyAreRun) {
    constexpr std::uint32_t parts = 6, drops = 20;
    const Simd widest = active_simd();
    std::vector<SavedTallies> tallies;
    for (const Simd simd : {Simd::baseline, Simd::avx2, widest, widest}) {
        limit_simd(simd);
        World world({.gravity = {}, .materials = {{.restitution = 1}}},
                    {unsigned(tallies.size() + 1), false, tallies.size() == 3 ? Device::cuda_emulated : Device::cpu});
        for (std::uint32_t part = 0; part < parts; ++part) world.add_collider(floor_part(part, parts));
        for (std::uint32_t k = 0; k < tiles * drops; ++k) {
            // Every tile takes its own mass, and a few specks.
            const double mass = k / tiles % 4 == 3 ? 1.1e-30 : mass_of(k % tiles);
            world.add_particle({.position = {double(k % tiles), 0.05, 0}, .velocity = {0, -3, 0}, .mass = mass});
        }
        world.step(10);
        tallies.push_back(world.snapshot().tallies);

        for (std::uint32_t tile = 0; tile < tiles; ++tile) {
            const TriangleTally tally = world.triangle_tallies(tile % parts).at(tile / parts);
            EXPECT_EQ(tally.hits, drops);
            EXPECT_NEAR(tally.push / (6 * (15 * mass_of(tile) + 5 * 1.1e-30)), 1, 1e-14) << tile;
        }
        const Survey specks = world.survey(Bounds{{-0.5, -1, -1}, {0.5, 1, 1}});
        EXPECT_NEAR(specks.kinetic_energy / (4.5 * (15 * mass_of(0) + 5 * 1.1e-30)), 1, 1e-14);
    }
    EXPECT_THAT(tallies, testing::Each(tallies[0]));
}

TEST(Tallies, MissNoHitOfThreadsThatAllStrikeOneTriangle) {
    World world({.gravity = {}, .materials = {{.restitution = 1}}}, {.threads = 4, .keep_events = false});
    world.add_collider(floor_part(0, 7));
    world.add_collider({.shape = shape::Plane{{0, -1, 0}}, .transform = {.position = {0, 1, 0}}});
    world.add_particles(std::vector(5000, Particle{.position = {7, 0.5, 0}, .velocity = {0, 240, 0}, .mass = 0.1}));
    world.step(100);
    world.restore(world.snapshot());
    world.step(20);
    const TriangleTally tally = world.triangle_tallies(0).at(1);
    EXPECT_EQ(tally.hits, 5000 * 60);
    EXPECT_NEAR(tally.push, 5000 * 60 * 48.0, 1e-6);
    EXPECT_EQ(tally.push, world.tally(0).push);
}

TEST(Tallies, ShowASpeckOnceAPlanetHasCrossedAndCrossedBack) {
    World world({.gravity = {0, -10, 0}});
    world.add_collider(floor_part(0, 7, Response::sense));
    world.add_particle({.position = {7, -1, 0}, .velocity = {0, 6, 0}, .mass = 1e30});
    world.add_particle({.position = {7, -1, 0}, .velocity = {0, 30, 0}, .mass = 1e-30});
    world.step(120);
    world.restore(world.snapshot());
    world.add_collider({.shape = shape::Sphere{}, .transform = {.position = {0, 0, 9}}, .gauges = {.load = true}});
    world.step(240);
    EXPECT_EQ(world.tally(0).arrivals, 3);
    EXPECT_EQ(world.tally(0).mass, 1e-30);
    EXPECT_EQ(world.triangle_tallies(0).at(1).mass, 1e-30);
}

TEST(Tallies, AreFoundAmongFewCollidersOrMany) {
    World world(WorldSettings{.gravity = {}});
    std::vector<ColliderId> even;
    for (ColliderId id = 0; id < 1000; ++id) {
        world.add_collider(
            {.shape = shape::Sphere{0.4}, .transform = {.position = {double(id), 0, 0}}, .gauges = {.load = true}});
        if (id % 2 == 0) even.push_back(id);
    }
    for (const double x : {900, 31, 4}) world.add_particle({.position = {x, 2 - x / 1000, 0}, .velocity = {0, -5, 0}});
    world.step(120);
    EXPECT_THAT(world.tallied_among(even), testing::ElementsAre(4, 900));
    EXPECT_THAT(world.tallied_among(std::array<ColliderId, 3>{4, 30, 31}), testing::ElementsAre(4, 31));
    EXPECT_THAT(world.tallied_among({}), testing::IsEmpty());
}

TEST(MeshParts, NameATriangleByItsNumberInTheWhole) {
    for (const Device device : {Device::cpu, Device::cuda_emulated}) {
        World world({.gravity = {}}, {.device = device});
        world.add_collider(floor_part(0, 3));
        world.add_collider(floor_part(1, 3, Response::sense));
        Collider moving = floor_part(2, 3, Response::absorb);
        moving.motion.velocity = {0, 0.1, 0};
        world.add_collider(moving);
        for (const double x : {9, 10, 11}) world.add_particle({.position = {x, x - 8, 0}, .velocity = {0, -5, 0}});
        EXPECT_EQ(world.sweep({14, 1, 0}, {14, -1, 0}, 0).value_or(Touch{}).feature, 14 * 500'000);
        EXPECT_EQ(world.nearest({15, 0.1, 0}, 1).value_or(Touch{}).feature, 15 * 500'000);

        world.step(240);
        std::vector<double> tiles_met;
        for (const Event& event : world.events()) tiles_met.push_back(event.feature / 500'000.0);
        EXPECT_THAT(tiles_met, testing::ElementsAre(9, 10, 11));
    }
}

TEST(Tallies, AreKeptOnlyForWhatWasTouchedAndRefusedIfDamaged) {
    World world(WorldSettings{});
    for (std::uint32_t part = 0; part < 20; ++part) world.add_collider(floor_part(part, 20));
    world.add_particle({.position = {23, 0.1, 0}});
    world.step(60);
    Snapshot snapshot = world.snapshot();
    ASSERT_EQ(snapshot.tallies.size(), 1U);
    EXPECT_EQ(snapshot.tallies[0].collider, 3U);
    EXPECT_EQ(snapshot.tallies[0].triangles, 3U);

    for (const SavedTally::Term term : {SavedTally::Term{1000, 1}, {0, infinity}, {20, std::nan("")}, {20, 1e300}}) {
        snapshot.tallies[0].terms.back() = term;
        EXPECT_THAT(refusal([&] { world.restore(snapshot); }), testing::HasSubstr("tallies are damaged"));
    }
}

}  // namespace carom::tally_test
