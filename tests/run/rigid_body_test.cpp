// Clumps and joints in scripts, recordings, measurements and saved scenes.
#include <gmock/gmock.h>

#include "carom/run/clump_geometry.hpp"
#include "carom/run/instant.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/stored_measurements.hpp"
#include "support/near.hpp"
#include "support/recordings.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom::rigid_body_test {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// Two unit spheres that touch, away from the origin of their definition.
const std::string dumbbells = R"(world = { gravity = [0, 0, 0], dt = 0.01, duration = 1 }
    clumps.dumbbell.spheres = [[4, 0, 0, 1], [6, 0, 0, 1]]
)";

/// A cart of 2 kg under a parent that doubles all lengths, and a wheel that turns about the origin at 1 rad/s.
const std::string machine = dumbbells + R"(colliders = [
    { name = "frame", shape = "group", scale = 2, position = [0, 20, 0] },
    { name = "cart", shape = "sphere", radius = 1, parent = "frame", joint = { kind = "slider", axis = [1, 0, 0], mass = 2, force = 4 } },
    { name = "wheel", shape = "sphere", radius = 1, position = [30, 0, 0], joint = { kind = "hinge", axis = [0, 0, 1], inertia = 1, about = [0, 0, 0], speed = 1 } }]
    measurements = [{ kind = "joint", collider = "cart" }, { kind = "joint", collider = "wheel" }]
)";

Run run_to_end(const Scene& scene) {
    Run run(scene, {.threads = 1});
    run.advance_to(run.last_step());
    return run;
}

TEST(ClumpGeometry, ScalesAndTurnsADefinition) {
    const std::vector<Clump> clumps = parse_scene(dumbbells).settings.clumps;
    ClumpGeometry geometry(clumps);
    Particle particle{.position = {1, 2, 3},
                      .radius = std::cbrt(2.0) / 10,
                      .mass = 3,
                      .clump = 0,
                      .orientation = from_axis_degrees(Vec3d{0, 0, 1}, 90)};
    const ClumpSphere last = geometry.spheres_of(particle).back();
    EXPECT_TRUE(near(last.centre, {1, 2.1, 3}));
    EXPECT_NEAR(last.radius, 0.1, 1e-12);
    EXPECT_NEAR(geometry.bounding_radius(particle), 0.2, 1e-12);

    // It now lies along y. I / m is 0.4 r^2 along it, and by Steiner's theorem 1.4 r^2 across.
    particle.spin = {2, 5, 0};
    EXPECT_NEAR(geometry.spin_energy(particle), 3 * 0.01 * (1.4 * 4 + 0.4 * 25) / 2, 1e-12);
}

TEST(ClumpScript, AddsKicksAndTurnsClumps) {
    const carom::Run run(parse_scene(dumbbells + R"(particles = [{ position = [9, 0, 0], radius = 1 }]
        script = [{ time = 0, action = "add_particles", name = "new", position = [0, 0, 0], clump = "dumbbell", mass = 2 },
                  { time = 0, action = "kick", particle = "new", impulse = [0, 6, 0], spin = [0, 0, 1] },
                  { time = 0, action = "set_velocity", quaternion = [0, 2, 0, 0] }])"));
    const Particle clump = run.world().particle(1);
    EXPECT_EQ(clump.clump, 0);
    EXPECT_NEAR(clump.radius, std::cbrt(2.0), 1e-9);
    EXPECT_EQ(std::tie(clump.velocity, clump.spin), std::tuple(Vec3d{0, 3, 0}, Vec3d{0, 0, 1}));
    EXPECT_EQ(clump.orientation, (Quatd{0, 1, 0, 0}));
    EXPECT_EQ(run.world().particle(0).orientation, Quatd{});
}

TEST(ClumpScript, AClumpMayStartAroundASolidButNotInOne) {
    const auto start = [](const std::string& radius) {
        return refusal([&] {
            return carom::Run(parse_scene("colliders = [{ name = 'peg', shape = 'sphere', radius = " + radius + R"( }]
                clumps.ring.spheres = [[-3, 0, 0, 1], [3, 0, 0, 1]]
                particles = [{ position = [0, 0, 0], clump = "ring" }])"));
        });
    };
    EXPECT_EQ(start("1"), "accepted");
    EXPECT_THAT(start("4"), HasSubstr("inside the solid collider 'peg'"));
}

TEST(ClumpScript, AClumpThroughASolidIsRefusedAndThroughASurfaceGetsAWarning) {
    const auto start = [](const std::string& shape, const std::string& x) {
        return carom::Run(parse_scene(dumbbells + "colliders = [{ name = 'side', " + shape +
                                      " }]\nparticles = [{ clump = 'dumbbell', position = [" + x + ", 0, 0] }]"));
    };
    EXPECT_THAT(refusal([&] { return start("shape = 'plane', normal = [1, 0, 0]", "0.5"); }),
                HasSubstr("with the centre of a sphere inside the solid collider 'side'"));
    const std::string wall = "shape = 'wall', from = [0, -9], to = [0, 9]";
    EXPECT_THAT(start(wall, "0.5").warnings(),
                ElementsAre(HasSubstr(":4: particle 0 starts with the collider 'side' between its spheres")));
    EXPECT_THAT(start(wall, "1.1").warnings(), ElementsAre(HasSubstr("over half that deep in the collider 'side'")));
    EXPECT_THAT(start(wall, "1.9").warnings(), ElementsAre());
}

TEST(ClumpScript, APointThatCanHitAClumpNeedsAMass) {
    const Scene scene = parse_scene(
        dumbbells + "particles = [{ position = [0, 0, 0], clump = 'dumbbell' },\n{ position = [9, 0, 0] }]", "s.toml");
    EXPECT_THAT(refusal([&] { return carom::Run(scene); }),
                StartsWith("s.toml:4: a point that can hit balls needs a 'mass'"));
}

TEST(JointScript, ANewForceActsFromWhereTheJointHasCome) {
    // It gains 1 m/s over 0.25 m, and loses that over as much.
    const carom::Run run = run_to_end(
        parse_scene(machine + R"(script = [{ time = 0.5, action = "set_joint", collider = "cart", force = -4 }])"));
    EXPECT_NEAR(run.world().joint(1).travel, 0.5, 1e-6);
    EXPECT_NEAR(run.world().joint(1).speed, 0, 1e-6);
}

TEST(JointScript, AMotorWithNoForceCoastsAlsoInASavedScene) {
    // The cart has 0.5 m/s when its motor is switched off, and brakes at 1 m/s^2 once that is on again.
    carom::Run run(parse_scene(machine + R"(script = [
        { time = 0.25, action = "set_joint", collider = "cart", motor_speed = 0, force = 0 },
        { time = 0.75, action = "set_joint", collider = "cart", force = 2 }])"));
    run.advance_to(50);
    EXPECT_NEAR(run.world().joint(1).speed, 0.5, 1e-6);
    const Scratch folder;
    write_scene(run.as_scene(), folder / "present.toml");
    carom::Run again(read_scene(folder / "present.toml"));
    again.advance_to(50);
    EXPECT_NEAR(again.world().joint(1).speed, 0.25, 1e-6);
}

TEST(JointScript, APointThatCanPushAJointNeedsAMass) {
    const auto start = [](const std::string& child, const std::string& point) {
        const std::string text = R"(world.particle_collisions = false
            colliders = [{ name = "cart", shape = "group", joint = { kind = "slider", axis = [1, 0, 0], mass = 1 } },
                         { parent = "cart", shape = "sphere", radius = 1, )" +
                                 child + " }]\nparticles = [{ position = [9, 0, 0], " + point + " }]";
        return refusal([&] { return carom::Run(parse_scene(text, "s.toml")); });
    };
    EXPECT_THAT(start("layers = 1", "layers = 1"),
                StartsWith("s.toml:4: a point that can push a joint needs a 'mass'"));
    EXPECT_EQ(start("layers = 1", "mass = 1"), "accepted");
    EXPECT_EQ(start("layers = 1", "layers = 2"), "accepted");
    EXPECT_EQ(start("response = 'sense'", "layers = 1"), "accepted");
}

TEST(JointScript, ARunWithAJointIsNotSplit) {
    carom::Run run(parse_scene(machine, "s.toml", std::array<std::string, 1>{"world.particle_collisions=false"}));
    EXPECT_THAT(refusal([&] { run.keep_share({0, 2}); }), StartsWith("s.toml:5: the run cannot be split"));
}

TEST(JointScript, ASavedInstantGoesOnAsTheRunDoes) {
    const std::array<std::string, 2> overrides{"colliders.cart.joint.stiffness=8",
                                               "colliders.wheel.joint.limits=[0, 1.25]"};
    carom::Run run(
        parse_scene(machine + R"(script = [{ time = 0.9, action = "set_joint", collider = "cart", stiffness = 2 }]
        particles = [{ name = "both", position = [0, -9, 0], clump = "dumbbell", spin = [1, 2, 3] }])",
                    "s.toml", overrides));
    run.advance_to(50);
    const Scratch folder;
    write_scene(run.as_scene(), folder / "present.toml");
    const carom::Run again = run_to_end(read_scene(folder / "present.toml"));
    run.advance_to(150);

    ASSERT_GT(run.world().joint(1).travel, 0.5);
    EXPECT_TRUE(near(again.world().pose(1).position, run.world().pose(1).position, 1e-6));
    EXPECT_TRUE(near(again.world().pose(2).position, Vec3d{std::cos(1.25), std::sin(1.25), 0} * 30.0, 1e-6));
    const auto axis = [](const carom::Run& of) { return rotate(of.world().particle(0).orientation, {1, 0, 0}); };
    EXPECT_TRUE(near(axis(again), axis(run), 1e-6));
}

class RecordedBodies : public ::testing::Test {
protected:
    RecordedBodies() {
        record(file, carom::Run(scene, {.threads = 1}), {}, 100, {.frame_rate = 4, .snapshot_interval = 0.5});
    }

    Scratch folder;
    std::filesystem::path file = folder / "run.carom";
    Scene scene = parse_scene(machine + R"(particles = [{ position = [0, -9, 0], radius = 1 },
        { position = [0, 0, 0], clump = "dumbbell", spin = [0, 0, 1] }, { position = [0, 9, 0], radius = 1 },
        { position = [0, 0, 9], clump = "dumbbell", quaternion = [0, 1, 0, 0] }])");
};

TEST_F(RecordedBodies, AFrameHoldsOrientationsAndJoints) {
    const StoredFrame frame = Recording(file).frame(50);
    std::vector<std::optional<ClumpId>> clumps(frame.particles.size());
    std::ranges::transform(frame.particles, clumps.begin(), &Particle::clump);
    EXPECT_THAT(clumps, ElementsAre(std::nullopt, 0, std::nullopt, 0));
    EXPECT_TRUE(near(rotate(frame.particles[1].orientation, {1, 0, 0}), {std::cos(0.5), std::sin(0.5), 0}, 1e-4));
    EXPECT_EQ(frame.particles[3].orientation, (Quatd{0, 1, 0, 0}));

    Instant instant{.time = 0.5, .scenery = frame.scenery, .joints = frame.joints};
    instant.place_colliders();
    EXPECT_TRUE(near(instant.poses.at(1).position, {0.25, 20, 0}, 1e-6));
    EXPECT_TRUE(near(instant.poses.at(2).position, Vec3d{std::cos(0.5), std::sin(0.5), 0} * 30.0, 1e-6));
}

TEST_F(RecordedBodies, AReplayFromASnapshotGivesTheSameBits) {
    Replay replay(Recording(file), 60, {.threads = 1});
    replay.seek(100);
    EXPECT_FALSE(replay.divergence());
    EXPECT_TRUE(replay.run().checkpoint() == run_to_end(scene).checkpoint());
}

TEST_F(RecordedBodies, JointsAreMeasuredWithoutAReplayUnderAnyPhysics) {
    rewrite_as_later_physics(file, folder / "later.carom");
    const Recording recording(folder / "later.carom");
    const auto about = [](double value) { return DoubleNear(value, 1e-6); };
    EXPECT_THAT(stored_measurements(recording).overall(), ElementsAre(about(1), about(2), about(1), about(1)));
    EXPECT_TRUE(near(world_to_measure(recording, 100).pose(1).position, {1, 20, 0}, 1e-6));
}

TEST_F(RecordedBodies, AFrameThatNamesWhatIsNotThereIsDamaged) {
    const auto refusal_after = [&](void (*spoil)(FrameChunk&)) {
        rewrite(file, folder / "spoilt.carom", [&](Chunk& chunk, std::string& payload) {
            if (chunk.kind != ChunkKind::frame) return;
            FrameChunk frame;
            Decoder(payload, {}).get(frame);
            spoil(frame);
            Encoder encoder;
            encoder.put(frame);
            payload = encoder.bytes();
        });
        return refusal([&] { return Recording(folder / "spoilt.carom").frame(0); });
    };
    EXPECT_THAT(refusal_after([](FrameChunk& frame) { ++frame.clumps.back().index_gap; }),
                HasSubstr("a clump is missing"));
    EXPECT_THAT(refusal_after([](FrameChunk& frame) { frame.clumps.back().clump = 1; }),
                HasSubstr("a clump is missing"));
    EXPECT_THAT(refusal_after([](FrameChunk& frame) { frame.joints.back().collider = 0; }),
                HasSubstr("a joint is missing"));
}

TEST(StepPaths, AClumpAndAJointGoSteadilyThroughAStep) {
    const Particle before{.radius = 1, .clump = 0};
    const Particle after{
        .position = {4, 0, 0}, .radius = 1, .clump = 0, .orientation = from_axis_degrees(Vec3d{0, 0, 1}, 120)};
    const StepPaths paths{.from = 1,
                          .to = 2,
                          .before = {before},
                          .after = {after},
                          .events = {{.time = 1.5, .point = {9, 9, 9}, .normal = {0, 1, 0}}},
                          .joints_before = {{3, 1}},
                          .joints_after = {{3, 5}}};
    const Particle between = paths.particles_at(1.75).at(0);
    EXPECT_TRUE(near(between.position, {3, 0, 0}));
    EXPECT_TRUE(near(rotate(between.orientation, {1, 0, 0}), {0, 1, 0}));
    EXPECT_EQ(paths.joints_at(1.75).at(0).travel, 4);
}

}  // namespace carom::rigid_body_test
