// The CPU is the reference: a device must give its bits, its events and its sums.
#include <gmock/gmock.h>

#include "carom/run/run.hpp"
#include "support/every_key.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using testing::HasSubstr;

class OnDevice : public testing::TestWithParam<Device> {
protected:
    void SetUp() override {
        static const std::string why_not = refusal([] { require_device(Device::cuda); });
        if (GetParam() == Device::cuda && why_not != "accepted") GTEST_SKIP() << why_not;
    }

    [[nodiscard]] static Execution device(bool keep_events = true) { return {3, keep_events, GetParam()}; }

    /// Runs a scene on the CPU and on the device, in calls of several lengths. Returns the CPU's end.
    static World expect_same_run(const Scene& scene, std::uint64_t steps) {
        carom::Run cpu(scene, {.threads = 1}), logged(scene, device()), counted(scene, device(false));
        for (std::uint64_t select = 0; cpu.world().steps() < steps && !cpu.stopped(); ++select) {
            const std::uint64_t taken = cpu.advance(std::array{1, 7, 2, 40}[select % 4]);
            logged.advance(taken);
            counted.advance(taken);
            if (std::ranges::equal(logged.events(), cpu.events())) continue;
            ADD_FAILURE() << "the events differ by step " << cpu.world().steps();
            break;
        }
        expect_same(logged.world(), cpu.world());
        expect_same(counted.world(), cpu.world());
        return cpu.world();
    }

    static void expect_same(const World& world, const World& reference) {
        EXPECT_EQ(world.hash(), reference.hash());
        EXPECT_EQ(world.totals(), reference.totals());
        const Snapshot mine = world.snapshot(), theirs = reference.snapshot();
        EXPECT_EQ(mine.status, theirs.status);
        EXPECT_EQ(mine.contacts.size(), theirs.contacts.size());
        EXPECT_TRUE(mine.tallies == theirs.tallies);
    }
};

INSTANTIATE_TEST_SUITE_P(, OnDevice, testing::Values(Device::cuda_emulated, Device::cuda),
                         [](const auto& test) { return test.param == Device::cuda ? "gpu" : "emulator"; });

/// Grains that rain on a funnel, a sensor and a tray, where they roll and fall asleep.
Scene rain(const std::string& more = "") {
    return parse_scene(R"(
world = { particle_collisions = false, bounds = { min = [-2, -1, -2], max = [2, 3, 2] } }
materials.default = { restitution = 0.3, friction = 0.6, rolling_friction = 0.5 }
particles = [{ fill = { min = [-1, 0.8, -1], max = [1, 1.2, 1] }, count = 400, radius = [0.004, 0.02], speed = 2 }]
measurements = [
    { kind = "map", collider = "funnel" }, { kind = "map", collider = "tray" }, { kind = "force", collider = "tray" },
    { kind = "flow", collider = "gate" }, { kind = "flow", collider = "drain" },
]
colliders = [
    { name = "funnel", shape = "tube", radius = 0.1, top_radius = 0.6, height = 0.4, segments = 40, position = [0, 0.5, 0] },
    { name = "tray", shape = "tube", radius = 1.1, height = 0.1, segments = 12, caps = true, position = [0, -0.05, 0] },
    { name = "gate", shape = "plane", position = [0, 0.2, 0], response = "sense" },
    { name = "drain", shape = "sphere", radius = 0.2, position = [0.7, 0, 0], response = "absorb" },
)" + more + "]");
}

TEST_P(OnDevice, BundledScenesGiveTheSameBitsWithoutCollisions) {
    for (const auto& entry : std::filesystem::directory_iterator(CAROM_SOURCE_DIR "/scenes")) {
        if (entry.path().extension() != ".toml") continue;
        SCOPED_TRACE(entry.path().filename());
        Scene scene = read_scene(entry.path());
        scene.settings.particle_collisions = false;
        const auto has_joint = [](const Collider& collider) { return collider.joint.has_value(); };
        if (scene.settings.clumps.empty() && std::ranges::none_of(scene.colliders, has_joint)) {
            expect_same_run(scene, GetParam() == Device::cuda ? 500 : 50);
        } else {
            EXPECT_THAT(refusal([&] { carom::Run(scene, device()); }),
                        HasSubstr(scene.settings.clumps.empty() ? "joints" : "clumps"));
        }
    }
}

TEST_P(OnDevice, EveryShapeSourceAndActionGivesTheSameBits) {
    const Scratch folder;
    Scene scene = scene_with_every_key(folder);
    // A device runs neither clumps nor joints.
    scene.particles.pop_back();
    scene.settings.clumps.clear();
    for (Collider& collider : scene.colliders) collider.joint.reset();
    std::erase_if(scene.script,
                  [](const ScriptEntry& entry) { return std::holds_alternative<action::SetJoint>(entry.action); });
    scene.settings.particle_collisions = false;
    EXPECT_GT(expect_same_run(scene, 400).totals().expired, 0U);
}

TEST_P(OnDevice, GrainsThatComeToRestLeaveTheSameMapsAndForces) {
    const World end = expect_same_run(rain(), 400);
    for (const EventKind kind : {EventKind::rest, EventKind::leave, EventKind::absorb, EventKind::cross})
        EXPECT_GT(end.totals()[kind], 0U) << name_of(kind);
    EXPECT_GT(end.totals().escaped, 0U);
    EXPECT_GT(end.tally(0).sliding, 0);
    EXPECT_THAT(end.particles(), testing::Contains(testing::Field(&Particle::velocity, Vec3d{})));
}

TEST_P(OnDevice, ManyMovingCollidersGiveTheSameBits) {
    std::string paddles;
    for (int k = 0; k < 10; ++k) {
        paddles += R"({ shape = "box", size = [0.3, 0.1, 0.05], spin = { axis = [0, 1, 0], rpm = 90 }, position = [)" +
                   std::to_string(k * 0.2 - 0.9) + ", 0.06, 0.4] },";
    }
    expect_same_run(rain(paddles), 150);
}

TEST_P(OnDevice, EveryKindOfBounceOffFineMeshesGivesTheSameBits) {
    // The largest balls have more triangles in reach than a traversal has room for.
    Scene scene = parse_scene(R"(
world.particle_collisions = false
materials.default = { restitution = 0.95, friction = 0.4 }
materials.wall = { restitution = 1, friction = 0, diffuse = 0.5, sticking = 0.01 }
particles = [
    { fill = { min = [-0.2, 0.1, -0.2], max = [0.2, 0.3, 0.2] }, count = 100, speed = 150 },
    { fill = { min = [-0.2, 0.1, -0.2], max = [0.2, 0.3, 0.2] }, count = 100, speed = 30, radius = [0.001, 0.03] },
    { fill = { min = [-0.2, 0.0, -0.2], max = [0.2, 0.4, 0.2] }, count = 70, speed = 20, radius = 0.15, layers = [1] },
]
measurements = [{ kind = "map", collider = "can" }, { kind = "force", collider = "cone" }]
colliders = [
    { name = "can", shape = "tube", radius = 0.5, height = 1, segments = 600, caps = true, material = "wall" },
    { name = "cone", shape = "tube", radius = 0.3, top_radius = 0, height = 0.3, position = [0, -0.2, 0], layers = [0] },
    { shape = "plane", normal = [1, -3, 0], position = [0, 0.6, 0] },
])");
    for (const double drag : {0, 3}) {
        scene.settings.drag = drag;
        const World end = expect_same_run(scene, 20);
        EXPECT_GT(end.totals()[EventKind::impact], 1000U);
        EXPECT_GT(end.totals()[EventKind::absorb], 3U);
    }
}

TEST_P(OnDevice, BouncesNearAPeriodicFaceAndCrossingsOfItGiveTheSameBits) {
    const World end = expect_same_run(parse_scene(R"(
world = { particle_collisions = false, periodic = [1, 0, 0] }
materials.default = { restitution = 1, friction = 0 }
particles = [{ fill = { min = [0, 0.001, 0], max = [1, 0.1, 0] }, count = 100, speed = 100 }]
colliders = [{ shape = "plane" }, { shape = "plane", normal = [1, 0, 0], response = "sense" }]
)"),
                                      20);
    EXPECT_GT(end.totals()[EventKind::cross], 100U);
}

TEST_P(OnDevice, FastPointsThatSkimAHollowSphereSlideAlongIt) {
    const World end = expect_same_run(parse_scene(R"(
world.particle_collisions = false
materials.default = { restitution = 0.5, friction = 0 }
particles = [{ fill = { min = [-0.5, -0.5, -0.5], max = [0.5, 0.5, 0.5] }, count = 100, speed = 300 }]
colliders = [{ shape = "sphere", radius = 1, hollow = true }]
)"),
                                      5);
    EXPECT_GT(end.totals()[EventKind::rest], 20U);
}

TEST_P(OnDevice, AWarmGasInAPeriodicChannelGivesTheSameBits) {
    const World end = expect_same_run(parse_scene(R"(
world = { particle_collisions = false, gravity = [0, 0, 0], periodic = [1, 0, 1], dt = 0.001, drag = 2 }
materials.default = { restitution = 1, diffuse = 0.5, temperature = 300, sticking = 0.01 }
particles = [{ fill = { min = [0, 0.1, 0], max = [1, 0.9, 1] }, count = 300, speed = 400 }]
colliders = [{ shape = "plane" }, { shape = "plane", normal = [0, -1, 0], position = [0, 1, 0] }]
)"),
                                      100);
    EXPECT_GT(end.totals()[EventKind::absorb], 20U);
}

TEST_P(OnDevice, AFloodOfEventsOutgrowsTheBufferAndLosesNone) {
    World world({.gravity = {}, .materials = {{.restitution = 1}}}, device());
    world.add_collider({.shape = shape::Plane{}, .gauges = {.load = true}});
    world.add_collider({.shape = shape::Plane{{0, -1, 0}}, .transform = {.position = {0, 1, 0}}});
    world.add_particles(std::vector(100, Particle{.position = {0, 0.5, 0}, .velocity = {0, 240, 0}}));

    for (const std::uint64_t steps : {2, 600}) {
        world.step(steps);
        EXPECT_EQ(world.events().size(), 100 * steps);
    }
    EXPECT_NEAR(world.tally(0).push, 100 * 301 * 480.0, 1e-3);
}

TEST_P(OnDevice, ChangesCopiesAndSnapshotsSeeWhatTheDeviceHasDone) {
    const World start = carom::Run(rain()).world();
    const auto play = [&](Execution execution) {
        World world(start.snapshot(), execution);
        world.step(20);
        world.add_particles(std::vector(300, Particle{.position = {0, 2, 0.01}, .radius = 0.01}));
        world.step(20);
        Particle kicked = world.particles(0, 1)[0];
        kicked.velocity.y += 3;
        world.set_particle(kicked);
        world.step(20);
        world.remove_particles(std::array{world.particles(5, 1)[0].id});
        world.move_collider(0, {0, 0.51, 0}, {});
        world.step(20);

        World copy = world;
        world.step(5);
        const Snapshot saved = copy.snapshot();
        copy.step(5);
        EXPECT_EQ(copy.hash(), world.hash());
        world.restore(saved);
        world.step(20);
        world.set_execution({.threads = 1});
        world.step(20);
        world.set_execution(execution);
        world.step(20);
        return world;
    };
    expect_same(play(device()), play({.threads = 1}));
}

TEST_P(OnDevice, ParticlesThatCollideAreRefusedAndNotPassedToTheCpu) {
    World world(WorldSettings{}, device());
    world.add_particle({.radius = 0.1});
    world.step();
    world.add_particle({.position = {1, 0, 0}, .radius = 0.1});
    EXPECT_THAT(refusal([&] { world.step(); }), HasSubstr("collide with each other"));
    EXPECT_EQ(world.steps(), 1U);

    const Scene later = parse_scene("emitters = [{ rate = 1, start = 5, radius = 0.1 }]");
    EXPECT_THAT(refusal([&] { carom::Run(later, device()); }), HasSubstr("collide with each other"));
}

}  // namespace
}  // namespace carom
