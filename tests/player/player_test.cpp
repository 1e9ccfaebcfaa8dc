#include <gmock/gmock.h>

#include <future>

#include "app/src/player/worker.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "support/near.hpp"
#include "support/scratch.hpp"

namespace carom::app {
namespace {

using namespace std::chrono_literals;

constexpr const char* weightless_room = R"(
    world = { dt = 0.01, duration = 4, gravity = [0, 0, 0] }
    materials.default = { restitution = 0, friction = 0 }
    colliders = [{ name = "room", shape = "box", size = [8, 8, 8], hollow = true },
                 { name = "paddle", shape = "box", size = [0.2, 1, 1], position = [-1, 0, 0] }]
    particles = [{ position = [0, 0, 0], radius = 0.1 }]
    script = [{ time = 3, action = "switch_off", collider = "paddle" }])";

/// A player whose clock is in the test's hands.
class Playing : public testing::Test {
protected:
    /// Lets this many frames of 20 ms pass, and returns the last one's picture.
    PlayerState pass(int frames = 0) {
        for (int frame = 0; frame <= frames; ++frame) {
            if (frame > 0) now += 20ms;
            while (!player.work(now)) {
            }
        }
        return player.state();
    }

    Vec3d ball() { return pass().instant->particles.at(0).position; }

    void move_paddle(double x) {
        Collider paddle = as_placed(pass().instant->scenery->colliders[1], 0.01);
        paddle.transform.position.x = x;
        document.set_collider(1, paddle, player.playing());
    }

    void rewrite_file(const std::string& text) const {
        const auto before = std::filesystem::last_write_time(file);
        std::filesystem::last_write_time(scratch.write("room.toml", text), before + 1s);
    }

    Scratch scratch;
    std::filesystem::path file = scratch.write("room.toml", weightless_room);
    Player player{Document(file, {}, {.threads = 1}), {.threads = 1}};
    Document& document = player.document();
    Clock::time_point now = Clock::now() + 1h;
};

TEST_F(Playing, IgnoredColumnsOfAParticleFileGetANotice) {
    EXPECT_THAT(player.take_notices(), testing::IsEmpty());
    scratch.write("p.csv", "x,y,z,charge\n0,0,0,2\n");
    const std::filesystem::path scene = scratch.write("p.toml", "particles = [{ file = 'p.csv' }]");
    Player other(Document(scene, {}, {.threads = 1}), {.threads = 1});
    EXPECT_THAT(other.take_notices(), testing::Contains(testing::HasSubstr("p.csv:1: ignored the column 'charge'")));
}

TEST_F(Playing, PlayKeepsToTheClockAtAnySpeedAndStopsAtTheEnd) {
    player.play(true);
    EXPECT_NEAR(pass(50).instant->time, 1, 1e-9);
    player.set_speed(0.001);
    EXPECT_NEAR(pass(50).instant->time, 1.001, 1e-9);
    player.set_speed(100);
    EXPECT_EQ(pass(50).instant->time, 4);
    EXPECT_FALSE(player.playing());
}

TEST_F(Playing, ADraggedParticleFollowsThePointerButNotThroughAWall) {
    player.play(true);
    player.drag(0, {2, 1, 0});
    pass(50);
    EXPECT_TRUE(near(ball(), {2, 1, 0}, 1e-3));
    player.drag(0, {9, 1, 0});
    pass(50);
    EXPECT_TRUE(near(ball(), {3.9, 1, 0}, 1e-2));
}

TEST_F(Playing, AColliderMovedInPlayPushesAndTheRecordingReplays) {
    player.play(true);
    for (int frame = 1; frame <= 20; ++frame) {
        move_paddle(-1 + 0.05 * frame);
        pass(1);
    }
    EXPECT_GE(ball().x, 0.2 - 1e-9);

    document.save_recording(scratch / "take.carom");
    Replay replay(Recording(scratch / "take.carom"));
    while (!replay.finished()) replay.advance();
    EXPECT_FALSE(replay.divergence());
    EXPECT_TRUE(near(replay.run().world().particle(0).position, ball()));
}

TEST_F(Playing, AColliderOnAJointCanBeMovedInPlay) {
    Collider paddle = pass().instant->scenery->colliders[1];
    paddle.joint = Joint{.axis = {0, 1, 0}, .mass = 1};
    document.set_collider(1, paddle, false);
    player.play(true);
    move_paddle(-2);
    EXPECT_EQ(pass(2).instant->poses[1].position.x, -2);
}

TEST_F(Playing, AShotFromOutsideAContainerStartsInsideIt) {
    player.launch({.position = {0, 2, 9}, .velocity = {0, 0, -1}, .radius = 0.1});
    player.request({.particle = 1});
    const PlayerState state = pass();
    EXPECT_NEAR(state.instant->particles.at(1).position.z, 3.85, 0.05);
    EXPECT_NEAR(state.derivation.value().touch.value(), 7.75, 0.05);
}

TEST_F(Playing, AParticleAddedBetweenStepsHasItsDerivation) {
    player.request({.particle = 0});
    player.seek(1);
    pass();
    player.launch({.position = {0, 2, 0}, .velocity = {0, 1, 0}, .radius = 0.1});
    player.request({.particle = 1});
    EXPECT_NEAR(player.state().derivation.value().touch.value(), 1 + 1.9, 1e-9);
}

TEST_F(Playing, ASavedSceneHasTheEditsFromItsStartButNotTheScriptsDoings) {
    player.seek(3.5);
    ASSERT_FALSE(pass().instant->enabled[1]);
    move_paddle(-2);
    document.set_gravity({0, -1, 0});
    document.set_material(action::SetMaterial::between(0, {}, {.restitution = 0.75}));
    document.add_mesh(scratch.write("paddle.obj", "v 0 0 0\nv 1000 0 0\nv 0 1000 0\nf 1 2 3\n"), {0, 3, 0}, 1);
    document.add_emitter({.name = "jet", .rate = 1, .sizes = RadiusRange{0.1, 0.1}});
    document.save_scene(scratch / "saved.toml", {});

    const Scene saved = read_scene(scratch / "saved.toml");
    EXPECT_TRUE(saved.colliders[1].enabled);
    EXPECT_EQ(saved.colliders[1].transform.position.x, -2);
    EXPECT_EQ(saved.colliders.at(2).name, "paddle_2");
    EXPECT_DOUBLE_EQ(saved.colliders[2].transform.scale, 0.001);
    EXPECT_EQ(saved.emitters.at(0).name, "jet");
    EXPECT_EQ(saved.settings.gravity.y, -1);
    EXPECT_EQ(saved.settings.materials[0].restitution, 0.75);
    EXPECT_EQ(saved.script.size(), 1);
    EXPECT_FALSE(document.unsaved());
}

TEST_F(Playing, ParticlesPlacedBeforeTheFirstStepAreSavedWithTheScene) {
    player.launch({.position = {0, 2, 0}, .radius = 0.1});
    for (const double x : {1, 2, 3}) player.drag(0, {x, 0, 0});
    document.save_scene(scratch / "saved.toml", {});

    const std::vector<Particle> saved = carom::Run(read_scene(scratch / "saved.toml")).world().particles();
    ASSERT_EQ(saved.size(), 2);
    EXPECT_TRUE(near(saved[0].position, {3, 0, 0}));
    EXPECT_TRUE(near(saved[1].position, {0, 2, 0}));
}

TEST_F(Playing, ASavedInstantLeavesALaterEditUnsaved) {
    player.seek(2);
    pass();
    document.set_gravity({0, -1, 0});
    player.seek(1);
    pass();
    document.save_present(scratch / "present.toml", {});
    EXPECT_EQ(read_scene(scratch / "present.toml").settings.gravity.y, 0);
    EXPECT_TRUE(document.unsaved());
}

TEST_F(Playing, ARecordingSavedAsASceneIsStillComparedWithAnOverlay) {
    carom::Run plain(read_scene(file));
    const std::array turn{TimedAction{50, action::SetGravity{{0, -10, 0}}}};
    record(scratch / "plain.carom", plain, {}, 200);
    record(scratch / "pulled.carom", plain, turn, 200);
    player.open(scratch / "plain.carom");
    document.save_scene(scratch / "saved.toml", {});
    player.overlay(scratch / "pulled.carom");
    EXPECT_GT(pass().difference.value().time, 0.5);
}

TEST_F(Playing, ResetKeepsAnEditFromTheStartAndUndoTakesBackAWholeGesture) {
    player.seek(2);
    pass();
    for (const double pull : {-0.5, -1.0, -2.0}) document.set_gravity({0, pull, 0});
    player.reset();
    player.seek(1);
    EXPECT_TRUE(near(ball(), {0, -1, 0}, 1e-9));

    player.undo();
    EXPECT_EQ(pass().instant->time, 2);
    EXPECT_TRUE(near(ball(), {}));
    EXPECT_FALSE(document.unsaved() || document.can_undo());
}

TEST_F(Playing, AnEditInThePastDropsTheLaterOnesFromTheSavedSceneToo) {
    for (const auto& [time, name] : {std::pair{2.0, "late"}, {1.0, "early"}}) {
        player.seek(time);
        pass();
        document.begin_gesture();
        document.add_collider({.name = name, .shape = shape::Sphere{}, .transform = {{0, 2, 0}}});
    }
    document.save_scene(scratch / "saved.toml", {});
    const Scene saved = read_scene(scratch / "saved.toml");
    ASSERT_EQ(saved.colliders.size(), 3);
    EXPECT_EQ(saved.colliders[2].name, "early");
}

TEST_F(Playing, ARefusedEditChangesNothing) {
    EXPECT_THROW(document.set_material(action::SetMaterial::between(0, {}, {.restitution = -1})), Error);
    EXPECT_FALSE(document.unsaved() || document.can_undo());
}

TEST_F(Playing, ABrokenFileNamesItsLineAndLeavesTheLastGoodScene) {
    rewrite_file("[world]\ngravty = [0, 0, 0]\n");
    EXPECT_TRUE(player.poll());
    EXPECT_THAT(pass().fault, testing::HasSubstr("room.toml:2"));
    EXPECT_EQ(pass().instant->particles.size(), 1);

    rewrite_file("[world]\n");
    EXPECT_TRUE(player.poll());
    EXPECT_EQ(pass().fault, "");
    EXPECT_EQ(pass().instant->particles.size(), 0);
}

TEST_F(Playing, AChangedFileDoesNotReplaceUnsavedEdits) {
    document.set_gravity({0, -1, 0});
    rewrite_file("[world]\n");
    EXPECT_TRUE(player.poll());
    EXPECT_TRUE(pass().stale);
    EXPECT_EQ(pass().instant->scenery->settings.gravity.y, -1);
}

TEST_F(Playing, AWorkerThatIsHeldUpHoldsUpNoOne) {
    std::promise<void> entered, released;
    Worker worker(std::make_unique<Player>(Document(file), TimelineOptions{}), [] {});
    worker.post([&](Player&) {
        entered.set_value();
        released.get_future().wait();
    });
    entered.get_future().wait();

    // Either of these would wait for ever if it needed the worker.
    static_cast<void>(worker.take_update());
    const std::uint64_t tasks = worker.post([](Player& held) { held.seek(1); });
    released.set_value();

    std::optional<Worker::Update> update;
    while (!update || update->tasks_done < tasks || update->state.seeking) update = worker.take_update();
    EXPECT_EQ(update->state.instant->time, 1);
}

}  // namespace
}  // namespace carom::app
