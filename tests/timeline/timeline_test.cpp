#include "app/src/timeline/timeline.hpp"

#include <gtest/gtest.h>

#include <random>

#include "carom/run/recorder.hpp"
#include "support/near.hpp"
#include "support/recordings.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom::app {
namespace {

constexpr TimelineOptions one_thread{.threads = 1};

/// It crosses a box 2 m wide at 10 m/s, and so touches a wall at 0.09 s, 0.27 s, 0.45 s and so on.
Session shuttle() {
    return Session::of(parse_scene(R"(
        world = { dt = 0.025, duration = 2, gravity = [0, 0, 0] }
        materials.default = { restitution = 1, friction = 0 }
        colliders = [{ name = "box", shape = "box", size = [2, 2, 2], hollow = true }]
        particles = [{ position = [0, 0, 0], velocity = [10, 0, 0], radius = 0.1 }])"));
}

Session gas() {
    return Session::of(parse_scene(R"(
        world = { duration = 2, gravity = [0, 0, 0] }
        materials.default = { restitution = 1, friction = 0 }
        colliders = [{ name = "box", shape = "box", size = [1, 1, 1], hollow = true }]
        particles = [{ fill = { min = [-0.5, -0.5, -0.5], max = [0.5, 0.5, 0.5] }, count = 20, radius = 0.08, speed = 3 }])"));
}

Instant instant_at(Timeline& timeline, double time) {
    timeline.reach(time);
    return timeline.instant();
}

TEST(Timeline, AnInstantInsideAStepLiesOnTheTruePath) {
    Timeline timeline(shuttle(), one_thread);
    EXPECT_TRUE(near(instant_at(timeline, 0.08).particles[0].position, {0.8, 0, 0}));
    EXPECT_TRUE(near(instant_at(timeline, 0.09).particles[0].position, {0.9, 0, 0}));
    EXPECT_TRUE(near(instant_at(timeline, 0.095).particles[0].position, {0.85, 0, 0}));
    EXPECT_TRUE(near(timeline.instant().particles[0].velocity, {-10, 0, 0}, 1e-9));
}

TEST(Timeline, MeasurementsAndMapsFollowTheTimeBothWays) {
    Timeline timeline(Session::of(parse_scene(R"(
        colliders = [{ name = "can", shape = "tube", radius = 1, height = 2, caps = true }]
        particles = [{ position = [0.3, -0.9, 0.1], radius = 0.1, mass = 2 }]
        measurements = [{ kind = "force", collider = "can" }, { kind = "map", collider = "can" }])")),
                      one_thread);
    timeline.set_extras({.maps = true});
    for (const double time : {1.0, 0.5}) {
        const Instant instant = instant_at(timeline, time);
        EXPECT_NEAR(std::ranges::max(instant.maps.at(0).values[std::size_t(MapQuantity::impulse)]), 2 * 9.81 * time,
                    1e-9);
        ASSERT_EQ(timeline.measurements()->rows.size(), 11U);
        EXPECT_NEAR(timeline.measurements()->rows[5][1], -2 * 9.81, 1e-9);
    }
    timeline.apply(action::RemoveParticles{});
    timeline.reach(0.7);
    ASSERT_EQ(timeline.measurements()->rows.size(), 8U);
    EXPECT_EQ(timeline.measurements()->rows.back()[1], 0);
}

TEST(Timeline, AtEveryEventItsParticlesTouch) {
    Timeline timeline(gas(), one_thread);
    int pairs = 0;
    for (auto event = timeline.find_next({}, 0).event; event; event = timeline.find_next({}, event->time).event) {
        if (event->time > 0.5) break;
        const Instant instant = instant_at(timeline, event->time);
        const Vec3d centre = instant.particles[event->particle].position;
        if (event->pair) {
            EXPECT_NEAR(length(centre - instant.particles[event->other].position), 0.16, 1e-9);
            ++pairs;
        } else {
            EXPECT_NEAR(max_norm(centre), 0.42, 1e-9);
        }
    }
    EXPECT_GT(pairs, 10);
}

TEST(Timeline, ATrailBendsAtTheWall) {
    Timeline timeline(shuttle(), one_thread);
    timeline.set_extras({.watched = 0});
    const Trail trail = instant_at(timeline, 0.2).trails.at(0);
    const Waypoint farthest = std::ranges::max(trail.path, {}, [](const Waypoint& at) { return at.point.x; });
    EXPECT_NEAR(farthest.time, 0.09, 1e-12);
    EXPECT_TRUE(near(farthest.point, {0.9, 0, 0}));
}

TEST(Timeline, ScrubbingInAnyOrderGivesTheBitsOfAPlainRunWithinItsBudget) {
    const Session session = gas();
    std::vector<std::uint64_t> hashes;
    for (carom::Run run(session.scene, {.threads = 1}); !run.finished(); run.advance())
        hashes.push_back(run.world().hash());

    constexpr std::size_t budget = 20'000;
    Timeline timeline(session, {.threads = 1, .memory = budget});
    std::mt19937 random(1);
    for (int seek = 0; seek < 30; ++seek) {
        const std::size_t step = random() % hashes.size();
        timeline.reach(timeline.time_at(step));
        ASSERT_EQ(timeline.rewinder().run().world().hash(), hashes[step]) << "step " << step;
        ASSERT_LE(timeline.rewinder().bytes_held(), budget);
    }
}

TEST(Timeline, AChangeInThePastReplacesTheFutureAndCanBeTakenBack) {
    Timeline timeline(shuttle(), one_thread);
    const Session untouched = timeline.session();
    timeline.reach(1);
    timeline.reach(0.05);
    timeline.apply(action::SetParticles{.velocity = Vec3d{}});
    EXPECT_FALSE(timeline.find_next({}, 0).event);

    timeline.reach(0);
    EXPECT_TRUE(near(instant_at(timeline, 1).particles[0].position, {0.5, 0, 0}));

    timeline.rewrite(untouched);
    EXPECT_NEAR(timeline.find_next({}, 0.1).event.value().time, 0.27, 1e-12);
}

TEST(Timeline, ASeekGivesUpAtItsDeadlineAndGoesOnFromThere) {
    Timeline timeline(shuttle(), one_thread);
    int calls = 1;
    while (!timeline.reach(0.25, Clock::time_point::min())) ++calls;
    EXPECT_EQ(calls, 10);
}

TEST(Timeline, ARecordingHasItsEventsBeforeItIsPlayedAndItsActionsAtTheirSteps) {
    const Scratch scratch;
    const std::vector<TimedAction> halt{{12, action::SetParticles{.velocity = Vec3d{}}}};
    record(scratch / "run.carom", carom::Run(shuttle().scene), halt, 80);

    Timeline timeline(Session::of(Recording(scratch / "run.carom")), one_thread);
    EXPECT_NEAR(timeline.events()->previous({}, 2).value().time, 0.27, 1e-12);
    EXPECT_EQ(timeline.history().samples().back().event_count(), 2);
    EXPECT_TRUE(near(instant_at(timeline, 1.9).particles[0].position, {-0.6, 0, 0}));
}

TEST(Timeline, ARecordingOfOtherPhysicsIsShownFromItsFramesAndEvents) {
    const Scratch scratch;
    record(scratch / "run.carom", carom::Run(shuttle().scene), {}, 80);
    rewrite_as_later_physics(scratch / "run.carom", scratch / "other.carom");

    Timeline timeline(Session::of(Recording(scratch / "other.carom")), one_thread);
    EXPECT_TRUE(near(instant_at(timeline, 0.3).particles[0].position, {-0.6, 0, 0}, 1e-6));
    EXPECT_TRUE(near(instant_at(timeline, 0.09).particles[0].position, {0.9, 0, 0}, 1e-6));
    EXPECT_TRUE(near(instant_at(timeline, 9).particles[0].position, {-0.2, 0, 0}, 1e-6));  // At its end, 2 s.
    EXPECT_NEAR(timeline.find_next({}, 1).event.value().time, 1.17, 1e-12);
    EXPECT_NE(refusal([&] { timeline.apply(action::Stop{}); }).find("only be watched"), std::string::npos);
}

TEST(Timeline, ARecordingThatCannotBeRunAgainShowsItsStoredMeasurementsAndMaps) {
    const Scratch scratch;
    // A point of 1 kg strikes the caps at 10 m/s, at 0.1 s, 0.3 s and so on. Each impact gives 20 N s.
    const Scene scene = parse_scene(R"(world = { dt = 0.025, duration = 2, gravity = [0, 0, 0] }
        materials.default = { restitution = 1, friction = 0 }
        colliders = [{ name = "can", shape = "tube", radius = 1, height = 2, segments = 4, caps = true }]
        particles = [{ position = [0.2, 0, 0.1], velocity = [0, 10, 0] }]
        measurements = [{ kind = "force", collider = "can", area = 1 }, { kind = "map", collider = "can", name = "map" }])");
    record(scratch / "run.carom", carom::Run(scene), {}, 80, {.snapshot_interval = 1});

    for (const auto rewrite_copy : {rewrite_as_later_physics, rewrite_with_refused_values}) {
        rewrite_copy(scratch / "run.carom", scratch / "other.carom");
        Timeline timeline(Session::of(Recording(scratch / "other.carom")), one_thread);
        EXPECT_FALSE(timeline.editable());
        const auto table = timeline.measurements();
        ASSERT_EQ(table->steps, (std::vector<std::uint64_t>{0, 40, 80}));
        constexpr std::size_t pressure = 6;
        EXPECT_NEAR(table->rows[2].at(pressure), 5 * 20, 1e-9);

        timeline.set_extras({.maps = true});
        for (const auto& [time, count] : {std::pair(2.0, 10), {0.5, 0}, {1.5, 5}}) {
            const std::vector<double> hits =
                instant_at(timeline, time).maps.at(0).values[std::size_t(MapQuantity::hits)];
            EXPECT_EQ(std::reduce(hits.begin(), hits.end()), count) << time;
        }
    }
}

TEST(Timeline, JointsAndClumpsTurnInsideAStepBothWaysAndInARecordingOfOtherPhysics) {
    const Session live = Session::of(parse_scene(R"(
        world = { dt = 0.025, duration = 2, gravity = [0, 0, 0] }
        clumps.pair.spheres = [[-1, 0, 0, 1], [1, 0, 0, 1]]
        particles = [{ clump = "pair", position = [0, 9, 0], spin = [0, 0, 1], mass = 10 }]
        colliders = [{ name = "hub", shape = "group", joint = { kind = "hinge", axis = [0, 0, 1], inertia = 3, speed = 2 } },
                     { shape = "sphere", radius = 0.1, position = [1, 0, 0], parent = "hub" }])"));
    const Scratch scratch;
    record(scratch / "run.carom", carom::Run(live.scene), {}, 80);
    rewrite_as_later_physics(scratch / "run.carom", scratch / "other.carom");

    for (const Session& session : {live, Session::of(Recording(scratch / "other.carom"))}) {
        Timeline timeline(session, one_thread);
        for (const double time : {1.01, 0.5, 0.013, 1.5}) {
            const Instant instant = instant_at(timeline, time);
            EXPECT_TRUE(near(instant.poses[1].position, {std::cos(2 * time), std::sin(2 * time), 0}, 1e-6));
            EXPECT_TRUE(near(rotation_vector(instant.particles[0].orientation), {0, 0, time}, 1e-5));
        }
        EXPECT_NEAR(timeline.history().samples().back().kinetic, 3 * 4 / 2.0 + 10 * 1.4 / 2, 1e-5);
    }
}

TEST(History, SumsEnergyAndMomentum) {
    Sample sample;
    sample.add(
        std::vector<Particle>{
            {.position = {0, 3, 0}, .velocity = {2, 0, 0}, .spin = {0, 0, 4}, .radius = 0.5, .mass = 10}},
        {0, -10, 0});
    EXPECT_DOUBLE_EQ(sample.kinetic, 20 + 8);
    EXPECT_DOUBLE_EQ(sample.potential, 300);
    EXPECT_TRUE(near(sample.momentum, {20, 0, 0}));
}

TEST(EventLog, DropsItsOldestRowsAndKeepsAFilterInStep) {
    EventLog log(10 * sizeof(EventLog::Entry));
    EventLog::Matches odd{.filter = {.particle = {Participant::Kind::particle, 1}}};
    for (std::uint32_t step = 0; step < 100; ++step) {
        log.add(step, step + 1, std::array{Event{.time = step + 0.5, .particle = step % 2}}, 1);
        if (step % 7 == 0) log.update(odd, 3);
    }
    EXPECT_TRUE(log.update(odd, 100));
    EXPECT_EQ(odd.rows, (std::deque<std::uint64_t>{91, 93, 95, 97, 99}));
    EXPECT_FALSE(log.row(89));

    log.forget_after(94);
    EXPECT_TRUE(log.update(odd, 100));
    EXPECT_EQ(odd.rows, (std::deque<std::uint64_t>{91, 93}));
}

}  // namespace
}  // namespace carom::app
