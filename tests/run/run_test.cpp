#include "carom/run/run.hpp"

#include <gmock/gmock.h>

#include "carom/run/step_batcher.hpp"
#include "support/every_key.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// No gravity, steps of 0.1 s for 5 s, and elastic walls at x = 1 and x = -1.
const std::string corridor = R"(world = { dt = 0.1, duration = 5, gravity = [0, 0, 0] }
materials.default = { restitution = 1, friction = 0 }
colliders = [{ name = "right", shape = "plane", normal = [-1, 0, 0], position = [1, 0, 0] },
             { name = "left", shape = "plane", normal = [1, 0, 0], position = [-1, 0, 0] }]
)";
/// It meets a wall at 0.45 s, 1.35 s, 2.25 s, and so on.
const std::string shuttle =
    "particles = [{ name = 'ball', position = [0, 0, 0], velocity = [2, 0, 0], radius = 0.1, mass = 4 }]\n";

Run finished(const std::string& text) {
    Run run(parse_scene(text), {.threads = 1, .keep_events = false});
    run.advance_to(run.last_step());
    return run;
}

std::string build_refusal(const std::string& text) {
    return refusal([&] { return Run(parse_scene(text, "s.toml"), {.threads = 1}); });
}

TEST(Script, ATimedActionComesAtTheNextBoundaryHoweverManyStepsAreAskedFor) {
    const auto run =
        finished(corridor + shuttle +
                 "script = [{ time = 0.95, delay = 1, action = 'kick', impulse = [0, 8, 0], velocity = [0, 1, 0] }]");
    EXPECT_NEAR(run.world().particle(0).position.y, 3 * (8.0 / 4 + 1), 1e-9);  // From 2 s to 5 s.
}

TEST(Script, ActionsOfTimeZeroActBeforeTheFirstStepInFileOrder) {
    const carom::Run run(parse_scene(corridor + shuttle + R"(script = [
        { time = 0, action = "set_velocity", particle = "ball", velocity = [0, 1, 0] },
        { time = 0, action = "kick", particle = 0, velocity = [0, 0, 1] }])"));
    EXPECT_EQ(run.world().particle(0).velocity, (Vec3d{0, 1, 1}));
}

TEST(Script, TheNthMatchingEventSetsOffAnActionEvenWhenNoLogIsKept) {
    const auto run = finished(corridor + shuttle + "script = [{ on = { other = 'right', nth = 2 }, action = 'stop' }]");
    EXPECT_TRUE(run.stopped());
    EXPECT_EQ(run.world().steps(), 23U);
}

TEST(Script, ADelayCountsFromTheEventAndNotFromItsStepsEnd) {
    EXPECT_EQ(finished(corridor + shuttle + "script = [{ on = {}, delay = 0.54, action = 'stop' }]").world().steps(),
              10U);
}

TEST(Script, EveryEventCanActOnItsOwnParticle) {
    const auto run = finished(corridor + R"(
        particles = [{ position = [0, 0, 5] }, { position = [0, 0, 0], velocity = [1.9, 0, 0] }]
        script = [{ on = { kind = "impact", every = true }, action = "kick", of_event = true, velocity = [0, 1, 0] }])");
    EXPECT_EQ(run.world().particle(0).velocity.y, 0);
    EXPECT_NEAR(run.world().particle(1).velocity.y, 5, 1e-9);  // In 9.5 m, it meets walls at 1, 3, 5, 7 and 9 m.
}

TEST(Script, OfAPairTheEventsParticleIsTheOneThatTheTriggerNamed) {
    const auto run = finished(corridor + R"(
        particles = [{ position = [0, 0, 0], velocity = [0, 1, 0], radius = 0.1 }, { position = [0, 1, 0], radius = 0.1 }]
        script = [{ on = { particle = 1 }, action = "remove_particles", of_event = true }])");
    EXPECT_TRUE(run.world().contains(0));
    EXPECT_FALSE(run.world().contains(1));
}

TEST(Script, AGateOpensAndAWallStartsToMove) {
    const auto run = finished(corridor + shuttle + R"(script = [
        { time = 0.2, action = "switch_off", collider = "right" },
        { time = 1, action = "set_motion", collider = "left", velocity = [-1, 0, 0] }])");
    EXPECT_NEAR(run.world().particle(0).position.x, 10, 1e-9);
    EXPECT_NEAR(run.world().pose(1).position.x, -5, 1e-9);
}

TEST(Script, MaterialsAndGravityChangeFromTheirTimeOn) {
    const auto run = finished(corridor + shuttle + R"(script = [
        { time = 4, action = "set_material", material = "default", restitution = 0.5 },
        { time = 4.5, action = "set_gravity", gravity = [0, -2, 0] }])");
    EXPECT_TRUE(near(run.world().particle(0).velocity, {-1, -1, 0}, 1e-9));  // One impact, at 4.05 s.
}

TEST(Script, AWallCanBeWarmedAndMadeSticky) {
    const std::string scene = R"(
        world = { gravity = [0, 0, 0], particle_collisions = false, duration = 0.3 }
        colliders = [{ name = "wall", shape = "plane", material = "steel" }]
        particles = [{ fill = { min = [0, 0.2, 0], max = [1, 0.2, 1] }, count = 4000, velocity = [0, -1, 0] }]
        materials.steel = {}
        [[script]]
        time = 0.1
        action = "set_material"
        material = "steel"
        )";
    // Molecules leave a wall with a mean kinetic energy of 2 k T.
    double sum = 0;
    for (const Particle& molecule : finished(scene + "temperature = 300").world().particles())
        sum += length_squared(molecule.velocity) / 2;
    const double expected = 2 * 8.314 * 300 / 0.028;
    EXPECT_NEAR(sum / 4000, expected, 0.05 * expected);

    const auto sticky = finished(scene + "sticking = 1\n[[measurements]]\nkind = 'flow'\ncollider = 'wall'");
    EXPECT_EQ(sticky.world().particle_count(), 0U);
    EXPECT_EQ(sticky.world().tally(0).arrivals, 4000);
}

TEST(Script, AddedParticlesTakeTheirNameAndARegionSelectsByCentre) {
    const auto run = finished(corridor + R"(
        particles = [{ position = [0, 0, 0], radius = 0.1 }, { position = [0, 1.05, 0], radius = 0.1 }]
        script = [{ time = 2, action = "kick", particle = "late", velocity = [0, 0, 1] },
                  { time = 1, action = "add_particles", name = "late", position = [0, 3, 0], radius = 0.1 },
                  { time = 3, action = "remove_particles", inside = { min = [-1, -1, -1], max = [1, 1, 1] } }])");
    EXPECT_EQ(run.named_sets()[0], (IdRange{2, 1}));
    EXPECT_EQ(run.world().particle_count(), 2U);
    EXPECT_NEAR(run.world().particle(2).position.z, 3, 1e-9);
}

TEST(Script, NoneLeftWaitsForParticlesThatAreStillToCome) {
    const std::string stop = "{ when = 'none_left', action = 'stop' }";
    EXPECT_EQ(finished(corridor + "script = [" + stop + "]").world().steps(), 0U);
    EXPECT_EQ(finished(corridor + "script = [" + stop +
                       ", { time = 1, action = 'add_particles', position = [0, 0, 0], lifetime = 0.45 }]")
                  .world()
                  .steps(),
              15U);
    EXPECT_EQ(finished(corridor + "script = [" + stop + "]\nemitters = [{ burst = 1, start = 2, lifetime = 0.45 }]")
                  .world()
                  .steps(),
              25U);
}

TEST(Script, AllRestIsNotFooledByAStartFromRestOrAnApex) {
    const auto run = finished(R"(colliders = [{ shape = "plane" }]
        particles = [{ position = [0, 1.05, 0], radius = 0.05 }]
        script = [{ when = "all_rest", action = "stop" }])");
    // The bounces last sqrt(2 h / g) (1 + e) / (1 - e) = 1.355 s, less the slowest, and then the hold is 0.1 s.
    EXPECT_NEAR(run.world().time(), 1.44, 0.04);
}

TEST(Actions, ARefusedOneChangesNothing) {
    carom::Run run(parse_scene(
        corridor + "particles = [{ position = [0, 0, 0], mass = 1 }, { position = [0, 1, 0], mass = 1e-20 }]"));
    const Checkpoint before = run.checkpoint();
    for (const Action& action :
         std::vector<Action>{action::Kick{.impulse = {1, 0, 0}},  // Too fast for the second particle only.
                             action::AddParticles{std::vector<Particle>{{}, {.position = {2, 0, 0}}}},
                             action::SetParticles{.selection = Selection::only(0), .position = Vec3d{2, 0, 0}},
                             action::SwitchCollider{.id = 2}, action::SwitchEmitter{}, action::SetMaterial{.id = 1},
                             action::SetMaterial::between(0, {}, {.friction = -1}), action::SetSettings{}}) {
        EXPECT_NE(refusal([&] { run.apply(action); }), "accepted") << action.index();
        EXPECT_TRUE(run.checkpoint() == before) << action.index();
    }
}

TEST(Building, AParticleInASolidIsRefusedByIdAtItsRow) {
    Scratch folder;
    folder.write("seeds.csv", "x,y,z\n0,0,0\n\n3,0,0\n4,0,0\n");
    const auto file =
        folder.write("s.toml", corridor + "particles = [{ position = [0, 0, 0] }, { file = 'seeds.csv' }]");
    EXPECT_THAT(refusal([&] { return carom::Run(read_scene(file)); }),
                AllOf(HasSubstr("seeds.csv:4: particle 2 "), HasSubstr("inside the solid collider 'right'")));
    EXPECT_THAT(
        build_refusal(
            "colliders = [{ shape = 'sphere', radius = 1, hollow = true }]\nparticles = [{ position = [2, 0, 0] }]"),
        AllOf(StartsWith("s.toml:2: particle 0 "), HasSubstr("outside the hollow")));
}

TEST(Building, OnlyAPointThatCanHitBallsNeedsAMass) {
    const std::string ball = "emitters = [{ rate = 1, radius = 0.1, layers = 1 }]\n";
    EXPECT_THAT(build_refusal(ball + "particles = [{ position = [0, 1, 0] }]"),
                AllOf(StartsWith("s.toml:2:"), HasSubstr("'mass'")));
    EXPECT_EQ(build_refusal(ball + "particles = [{ position = [0, 1, 0], mass = 1 }]"), "accepted");
    EXPECT_EQ(build_refusal(ball + "particles = [{ position = [0, 1, 0], layers = 2 }]"), "accepted");
    EXPECT_EQ(build_refusal(ball + "particles = [{ position = [0, 1, 0] }]\nworld.particle_collisions = false"),
              "accepted");
}

TEST(Building, WhatTheWorldRefusesIsBlamedOnItsTable) {
    EXPECT_THAT(
        build_refusal(
            "colliders = [{ shape = 'plane' },\n{ shape = 'convex', planes = [[1, 0, 0, -1], [-1, 0, 0, -1]] }]"),
        StartsWith("s.toml:2:"));
    EXPECT_THAT(
        build_refusal("\nparticles = [{ fill = { min = [0, 0, 0], max = [1, 1, 1] }, count = 5000, radius = 0.1 }]"),
        StartsWith("s.toml:2:"));
    EXPECT_THAT(build_refusal(shuttle + "script = [{ time = 1, action = 'remove_particles', particle = 1 }]"),
                StartsWith("s.toml:2: no particle has the id 1"));
}

TEST(Building, ATableDrawsOnlyWhatItsFileLacks) {
    Scratch folder;
    folder.write("bare.csv", "x,y,z\n0,0,0\n1,0,0\n");
    folder.write("full.csv", "x,y,z,vx,radius\n2,0,0,7,0.01\n");
    const carom::Run run(
        read_scene(folder.write("s.toml", R"(particles = [{ file = "bare.csv", radius = [0.1, 0.2], speed = 3 },
                                                                           { file = "full.csv", radius = [0.1, 0.2], speed = 3 }])")));
    const std::vector<Particle> particles = run.world().particles();
    EXPECT_NEAR(length(particles[0].velocity), 3, 1e-12);
    EXPECT_NEAR(particles[0].radius, 0.15, 0.05);
    EXPECT_NE(particles[0].radius, particles[1].radius);
    EXPECT_EQ(particles[2].velocity, (Vec3d{7, 0, 0}));
    EXPECT_EQ(particles[2].radius, 0.01);
}

TEST(Running, CopiesCheckpointsAndLongStridesAllHaveOneFuture) {
    Scratch folder;
    const auto scene = std::make_shared<const Scene>(scene_with_every_key(folder));
    carom::Run plain(scene, {.threads = 1});
    plain.advance_to(30);  // A delayed kick is pending.
    carom::Run copy = plain;
    carom::Run restored(scene, plain.checkpoint());
    carom::Run batched(scene, {.keep_events = false});

    for (carom::Run* run : {&plain, &copy, &restored}) run->advance_to(plain.last_step());
    for (StepBatcher batcher; !batched.finished();) batcher.advance(batched, batched.last_step());
    for (const carom::Run* run : {&copy, &restored, &batched}) EXPECT_TRUE(run->checkpoint() == plain.checkpoint());
}

TEST(Running, ASavedInstantKeepsAnOpenWindowAndDropsAClosedOne) {
    carom::Run run(parse_scene(R"(particles = [{ position = [0, 1, 0] }]
        script = [{ on = { kind = "impact", after = 0.1 }, action = "stop" },
                  { on = { kind = "impact", before = 0.2 }, action = "stop" }])"));
    run.advance_to(120);
    const Scratch folder;
    write_scene(run.as_scene(), folder / "present.toml");
    EXPECT_EQ(read_scene(folder / "present.toml").script.size(), 1U);
}

TEST(Running, ASavedInstantKeepsTheParticlesThatWaitAtAnEmitter) {
    carom::Run run(parse_scene("emitters = [{ burst = 4, radius = 0.1, speed = 5 }]"));
    run.advance();
    ASSERT_EQ(run.world().particle_count(), 1U);
    const Scratch folder;
    write_scene(run.as_scene(), folder / "present.toml");
    carom::Run again(read_scene(folder / "present.toml"));
    again.advance_to(120);
    EXPECT_EQ(again.world().particle_count(), 4U);
}

TEST(Running, ASavedInstantGoesOnAsTheRunDoes) {
    Scratch folder;
    carom::Run run(parse_scene(corridor + R"(
        particles = [{ position = [0, 9, 0], radius = 0.1, lifetime = 0.5 },
                     { name = "ball", position = [0, 0, 0], velocity = [2, 0, 0], radius = 0.1 },
                     { name = "cloud", fill = { min = [-0.5, 20, 0], max = [0.5, 21, 1] }, count = 3, radius = 0.01, lifetime = 2.05 }]
        script = [{ time = 0, action = "set_motion", collider = "left", velocity = [-0.1, 0, 0] },
                  { on = { other = "right" }, delay = 1, action = "kick", of_event = true, velocity = [0, 1, 0] },
                  { on = { particle = 1, nth = 3 }, action = "kick", particle = "ball", velocity = [0, 0, 1] },
                  { time = 2, action = "remove_particles", particle = 0 }])"));
    run.advance_to(10);
    write_scene(run.as_scene(), folder / "present.toml");
    carom::Run saved(read_scene(folder / "present.toml"));
    EXPECT_EQ(saved.named_sets()[1], (IdRange{1, 3}));

    run.advance_to(40);
    saved.advance_to(30);
    ASSERT_EQ(saved.world().particle_count(), 1U);
    EXPECT_GT(saved.world().particle(0).position.z, 1);
    EXPECT_TRUE(near(saved.world().particle(0).position, run.world().particle(1).position, 1e-9));
}

}  // namespace
}  // namespace carom
