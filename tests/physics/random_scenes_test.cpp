#include "physics/random_scene.hpp"

#include <cstdlib>

namespace carom {
namespace {

/// A quick batch runs by default. `CAROM_RANDOM_SCENES=5000` in the environment runs that many.
std::uint64_t random_scene_count() {
    const char* count = std::getenv("CAROM_RANDOM_SCENES");
    return count != nullptr ? std::stoull(count) : 40;
}

/// The most by which an energy exceeds all those of `span` steps in a row before it. Pressed contacts hold energy that
/// the sum leaves out, and give it back, so one low value is no baseline.
double greatest_rise(const std::vector<double>& energies, std::size_t span) {
    double baseline = energies[0], rise = 0;
    for (std::size_t step = 1; step < energies.size(); ++step) {
        rise = max(rise, energies[step] - baseline);
        const std::span recent = std::span(energies).first(step + 1).last(std::min(span, step + 1));
        baseline = min(baseline, std::ranges::max(recent));
    }
    return rise;
}

void expect_the_laws_in(const RandomScene& scene) {
    World world = scene.make(1);
    const std::size_t count = world.particle_count();
    double mass = 0;
    for (const Particle& particle : world.particles()) mass += particle.mass;
    const double energy_scale =
        mass * (square(scene.speed) / 2 + length(scene.settings.gravity) * scene.width) + scene.joint_energy;
    const Vec3d momentum = momentum_of(world);

    std::vector<double> energies{scene.total_energy(world)};
    double overlap = 0;
    std::optional<Snapshot> halfway;
    while (world.steps() < scene.steps) {
        if (world.steps() == scene.steps / 2) halfway = world.snapshot();
        world.step();
        energies.push_back(scene.total_energy(world));
        overlap = max(overlap, deepest_overlap(world));
        for (const Particle& sphere : spheres_of(world)) ASSERT_TRUE(scene.encloses(world, sphere.position));
    }

    EXPECT_EQ(world.particle_count(), count) << world.totals()[EventKind::crush] << " crushed";
    EXPECT_EQ(world.totals().capped, 0U);
    EXPECT_LT(overlap, 0.25);
    if (!scene.is_driven()) {
        EXPECT_LT(greatest_rise(energies, scene.steps_in_a_fall()) / energy_scale, 2e-3);
    }
    if (scene.colliders.empty() && scene.settings.drag == 0) {
        EXPECT_LT(length(momentum_of(world) - momentum) / (mass * scene.speed), 1e-4);
    }

    World resumed(*halfway, {.threads = 3});
    resumed.step(scene.steps - resumed.steps());
    EXPECT_EQ(resumed.hash(), world.hash());
}

using RandomScenes = testing::TestWithParam<std::uint64_t>;

TEST_P(RandomScenes, KeepTheLaws) { expect_the_laws_in(RandomScene(GetParam())); }

TEST_P(RandomScenes, KeepTheLawsWithClumpsOrJoints) {
    using enum RandomScene::Extras;
    expect_the_laws_in(RandomScene(GetParam(), std::array{clumps, joints, both}[GetParam() % 3]));
}

/// In 5344, two balls are handed to the contact solver at one impact, and one has no room to give way. In 512, a clump
/// with rolling friction leans on a point.
INSTANTIATE_TEST_SUITE_P(Rare, RandomScenes, testing::Values(5344, 512));
INSTANTIATE_TEST_SUITE_P(Seeds, RandomScenes, testing::Range<std::uint64_t>(0, random_scene_count()));

}  // namespace
}  // namespace carom
