#include <gtest/gtest.h>

#include "carom/run/run.hpp"
#include "support/near.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

/// A molecule that strikes a wall at 45 degrees. The wall is warm, but none of its impacts are diffuse.
Scene molecule_at_wall(const std::string& wall, const std::string& gas, const std::string& more = "") {
    return parse_scene(R"(world = { gravity = [0, 0, 0], duration = 0.1 }
colliders = [{ shape = "plane", material = "wall" }]
particles = [{ position = [0, 0.05, 0], velocity = [1, -1, 0], material = "gas" }]
materials.wall = { temperature = 293, diffuse = 0)" +
                       wall + " }\nmaterials.gas = { molar_mass = 0.004" + gas + " }\n" + more);
}

Vec3d rebound_in(const Scene& scene) {
    Run run(scene, {.threads = 1});
    run.advance_to(run.last_step());
    return run.world().particle(0).velocity;
}

TEST(WarmWall, ReflectsElasticallyAndSmoothlyUnlessTheSceneGivesOtherValues) {
    EXPECT_TRUE(near(rebound_in(molecule_at_wall("", "")), {1, 1, 0}));
    EXPECT_TRUE(near(rebound_in(molecule_at_wall(", restitution = 0.8", "")), {1, 0.8, 0}));
    EXPECT_TRUE(near(rebound_in(molecule_at_wall("", ", friction = 0.1")), {1 - 0.1 * 2, 1, 0}));
    EXPECT_TRUE(near(rebound_in(molecule_at_wall(", restitution = 0.9", ", restitution = 0.4")), {1, 0.6, 0}));
    EXPECT_TRUE(
        near(rebound_in(molecule_at_wall("", "", "pairs = [{ materials = ['gas', 'wall'], restitution = 0.5 }]")),
             {1, 0.5, 0}));
}

TEST(WarmWall, HonoursGivenValuesThatEqualTheDefaults) {
    const Vec3d expected{1 - 0.3 * 1.5, 0.5, 0};
    const std::string values = "restitution = 0.5, friction = 0.3";
    const Scratch scratch;
    for (const Scene& scene :
         {molecule_at_wall(", " + values, ""), molecule_at_wall("", "", "materials.default = { " + values + " }"),
          molecule_at_wall("", "",
                           "script = [{ time = 0, action = 'set_material', material = 'gas', " + values + " }]")}) {
        EXPECT_TRUE(near(rebound_in(scene), expected));
        write_scene(scene, scratch / "saved.toml");
        EXPECT_TRUE(near(rebound_in(read_scene(scratch / "saved.toml")), expected));
    }
}

TEST(WarmWall, KeepsAGasAtItsTemperatureWhenPartlyDiffuse) {
    constexpr double temperature = 293, gas_constant = 8.314462618;
    World world({.gravity = {}, .materials = {{.diffuse = 0.3, .temperature = temperature}}}, {1, false});
    world.add_collider({.shape = shape::Box{.hollow = true}});
    fill(world, {.box = {splat(-0.4), splat(0.4)}, .count = 5000, .speed = 100});
    world.step(60);
    const Survey gas = world.survey();
    EXPECT_NEAR(gas.kinetic_energy / gas.mass / (1.5 * gas_constant / 0.028), temperature, 0.04 * temperature);
}

TEST(WarmWall, LeavesImpactsBetweenParticlesAlone) {
    World world({.gravity = {}, .materials = {{.temperature = 293}}}, {.threads = 1});
    world.add_particle({.velocity = {1, 0, 0}, .radius = 0.1});
    world.add_particle({.position = {0.3, 0, 0}, .radius = 0.1});
    world.step(60);
    EXPECT_TRUE(near(world.particle(1).velocity, {(1 + 0.5) / 2, 0, 0}));
}

}  // namespace
}  // namespace carom
