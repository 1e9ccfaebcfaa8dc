#include <gmock/gmock.h>

#include <random>

#include "carom/io/stored.hpp"
#include "carom/run/recorder.hpp"
#include "carom/run/replay.hpp"
#include "carom/run/stored_measurements.hpp"
#include "carom/run/surface_map.hpp"
#include "support/every_key.hpp"
#include "support/near.hpp"
#include "support/recordings.hpp"
#include "support/refusal.hpp"

namespace carom {

/// A struct that gained two fields, whose defaults are not what the earlier release did.
struct Grown {
    std::uint8_t original = 0;
    int number = 5;
    std::optional<int> option = 6;
};

template <>
struct Stored<Grown> {
    static constexpr auto fields = std::make_tuple(&Grown::original, Added(&Grown::number, 2), Added(&Grown::option));
};

namespace {

using ::testing::HasSubstr;

/// A recording of 100 steps with a script and outside actions, and what happened as it was made.
class Recorded : public ::testing::Test {
protected:
    Recorded() {
        Scratch sources;
        carom::Run run(scene_with_every_key(sources), {.threads = 1});
        Recorder recorder(file, run, {.frame_rate = 20, .snapshot_interval = 0.125});
        while (true) {
            for (const TimedAction& timed : actions_at(actions, run.world().steps())) {
                run.apply(timed.action);
                recorder.add_action(timed.action);
            }
            states.push_back(run.world().particles());
            if (run.finished()) break;
            run.advance();
            recorder.add_step(run);
            events.insert(events.end(), run.events().begin(), run.events().end());
        }
        recorder.finish(run);
    }

    Scratch folder;
    std::filesystem::path file = folder / "run.carom", other = folder / "other.carom";
    std::vector<TimedAction> actions{
        {0, action::Kick{.velocity = {0.5, 0, 0}}},
        {25, action::AddCollider{{.name = "tray",
                                  .shape = shape::Surface{std::make_shared<const Mesh>(
                                      Mesh{{{-9, 0, 19}, {0, 0, 29}, {9, 0, 19}}, {{0, 1, 2}}})},
                                  .transform = {.position = {0, 2, 0}}}}},
        {25, action::AddParticles{std::vector<Particle>{{.position = {0, 2.2, 20}, .radius = 0.1}}}},
        {40, action::MoveCollider{.id = 10, .position = {0.1, 2, 0}}},
        {41, action::RemoveCollider{7}},
        {100, action::RemoveParticles{Selection::only(0)}}};
    std::vector<std::vector<Particle>> states;
    std::vector<Event> events;
};

TEST_F(Recorded, ReplaysToTheBitWithoutItsSourceFiles) {
    Replay replay(Recording{file}, 0, {.threads = 3});
    std::vector<Event> again;
    while (!replay.finished()) {
        replay.advance();
        again.insert(again.end(), replay.run().events().begin(), replay.run().events().end());
    }
    EXPECT_FALSE(replay.divergence());
    EXPECT_TRUE(replay.recording().complete());
    EXPECT_EQ(replay.run().world().particles(), states.back());
    EXPECT_EQ(again, events);
}

TEST(Recorder, StoresTheSameFramesAndEventsFromAnyThreads) {
    const Scratch folder;
    const auto recorded = [&](unsigned threads) {
        const carom::Run run(parse_scene(R"(world = { particle_collisions = false }
            colliders = [{ shape = "box", size = [1, 1, 1], hollow = true }]
            particles = [{ fill = { min = [0, 0, 0], max = [0.4, 0.4, 0.4] }, count = 1500, speed = 200 }]
            materials.default.restitution = 1)"),
                             {.threads = threads});
        const std::filesystem::path file = folder / std::to_string(threads);
        record(file, run, {}, 20);
        return Recording(file);
    };
    const Recording alone = recorded(1), shared = recorded(3);
    ASSERT_GT(shared.event_batches(), 1U);
    EXPECT_EQ(shared.events(0, infinity), alone.events(0, infinity));
    EXPECT_THAT(shared.frame_steps(), ::testing::ElementsAre(0, 8, 16, 20));
    EXPECT_EQ(shared.frame(16).particles, alone.frame(16).particles);
    EXPECT_EQ(shared.frame(16).particles.back().id, 1499U);
}

TEST_F(Recorded, SeeksBothWaysFromTheNearestSnapshot) {
    const Recording recording(file);
    EXPECT_EQ(Replay(recording, 74).run().world().steps(), 50U);
    Replay replay(recording);
    for (const std::uint64_t step : {60, 25, 24, 26, 100, 0, 41}) {
        replay.seek(step);
        EXPECT_EQ(replay.run().world().particles(), states[step]) << step;
    }
    EXPECT_FALSE(replay.divergence());
}

TEST_F(Recorded, StoresExactEventsAndCloseFrames) {
    const Recording recording(file);
    ASSERT_GT(events.size(), 3U);
    EXPECT_EQ(recording.events(0, infinity), events);
    EXPECT_THAT(recording.events(events[1].time, events[1].time), ::testing::Contains(events[1]));
    EXPECT_EQ(recording.last_scenery().colliders.back().name, "tray");

    const StoredFrame frame = recording.frame(79);
    ASSERT_EQ(frame.step, 70U);
    ASSERT_EQ(frame.particles.size(), states[70].size());
    for (std::size_t index = 0; index < frame.particles.size(); ++index) {
        EXPECT_EQ(frame.particles[index].id, states[70][index].id);
        EXPECT_TRUE(near(frame.particles[index].position, states[70][index].position, 1e-5));
    }
    EXPECT_EQ(recording.frame(100).particles.size(), states.back().size());
}

TEST_F(Recorded, AnInteractionRecordedAfterwardIsTheSame) {
    const Recording recording(file);
    record(other, carom::Run(recording.scene(), recording.checkpoint(0)), actions, 100);
    EXPECT_EQ(Recording(other).hash(100), recording.hash(100));
    EXPECT_EQ(Recording(other).actions().size(), actions.size());
}

TEST_F(Recorded, StaysWholeForItsReaderWhenItsFileIsRecordedOver) {
    const Recording recording(file);
    record(file, carom::Run(Scene{}), {}, 1);
    EXPECT_EQ(recording.events(0, infinity), events);
    EXPECT_EQ(Recording(file).last_step(), 1U);
}

TEST_F(Recorded, AReplayNamesTheFirstStepThatDiverges) {
    rewrite(file, other, [](Chunk& chunk, std::string& payload) {
        if (chunk.kind != ChunkKind::action || chunk.first_step != 41) return;
        Encoder encoder;
        encoder.put(Action(action::SetGravity{{0, -8, 0}}));
        payload = encoder.bytes();
    });
    Replay replay(Recording{other});
    while (!replay.finished()) replay.advance();
    EXPECT_EQ(replay.divergence(), 42U);
}

TEST_F(Recorded, AFlippedBitAnywhereIsRefused) {
    const std::string bytes = contents_of(file);
    // Every byte of the first and last headers, and a stride that falls in each header between.
    for (std::size_t at = 0; at < bytes.size(); at += at < 80 || at + 120 > bytes.size() ? 1 : 47) {
        std::string damaged = bytes;
        damaged[at] = char(damaged[at] ^ (1 << at % 8));
        ASSERT_THAT(refusal([&] { Recording(folder.write("other.carom", damaged)).verify(); }), HasSubstr("damaged"))
            << at;
    }
}

TEST_F(Recorded, ALostChunkIsRefused) {
    const ChunkReader reader(file);
    const Chunk &lost = reader.chunks()[7], &next = reader.chunks()[8];
    folder.write("other.carom", contents_of(file).erase(lost.offset, next.offset - lost.offset));
    EXPECT_THAT(refusal([&] { return Recording(other); }), HasSubstr("damaged"));
}

TEST_F(Recorded, CutShortAnywhereItPlaysAsFarAsItGoes) {
    const std::string bytes = contents_of(file);
    std::uint64_t reach = 0;
    for (std::size_t size = 0; size<bytes.size(); size += size + 500> bytes.size() ? 20 : 499) {
        folder.write("other.carom", bytes.substr(0, size));
        const std::string outcome = refusal([&] {
            const Recording recording(other);
            read_whole(recording);
            EXPECT_FALSE(recording.complete());
            EXPECT_GE(recording.last_step(), reach);
            reach = recording.last_step();
        });
        EXPECT_THAT(outcome, ::testing::AnyOf("accepted", HasSubstr("before its first step"),
                                              HasSubstr("not a carom recording")));
    }
    EXPECT_EQ(reach, 100U);
}

TEST_F(Recorded, EndingInZerosItPlaysAsFarAsIfItWereCutThere) {
    const std::string bytes = contents_of(file);
    const auto reach = [&](const std::string& contents) {
        std::uint64_t last_step = 0;
        const std::string outcome = refusal([&] {
            const Recording recording(folder.write("other.carom", contents));
            read_whole(recording);
            last_step = recording.last_step();
        });
        return std::pair(outcome, last_step);
    };
    // The zeros start in headers and payloads, and in every byte of the last chunks.
    for (std::size_t size = 30; size + 5 < bytes.size(); size += size + 130 > bytes.size() ? 1 : 97) {
        // Where the recording has zeros of its own, no byte is lost before the next other one.
        if (bytes[size] == '\0') continue;
        const std::string cut = bytes.substr(0, size);
        ASSERT_EQ(reach(cut + std::string(bytes.size() - size, '\0')), reach(cut)) << size;
    }
    EXPECT_TRUE(Recording(folder.write("other.carom", bytes + std::string(200'000, '\0'))).complete());

    std::string holed = bytes;
    holed.replace(bytes.size() / 2, 100, 100, '\0');
    EXPECT_THAT(reach(holed).first, HasSubstr("damaged"));
}

TEST_F(Recorded, ALaterFormatIsRefusedAndALaterPhysicsIsShown) {
    rewrite(
        file, other, [](Chunk&, std::string&) {}, recording_format + 1);
    EXPECT_THAT(refusal([&] { return Recording(other); }), HasSubstr("use a later carom"));

    rewrite_as_later_physics(file, other);
    const Recording recording(other);
    EXPECT_EQ(recording.physics(), physics_version + 1);
    EXPECT_EQ(recording.events(0, infinity), events);
    EXPECT_EQ(Replay(recording, 75).run().world().particles(), states[75]);
}

// Checksums stop chance damage before it reaches the decoder, so here they are made right again.
TEST_F(Recorded, MangledContentsAreReadOrRefused) {
    std::mt19937 random(1);
    const std::size_t chunks = ChunkReader(file).chunks().size();
    int refused = 0;
    for (int round = 0; round < 200; ++round) {
        std::size_t countdown = random() % chunks;
        rewrite(file, other, [&](Chunk& chunk, std::string& payload) {
            if (countdown-- != 0 || payload.empty()) return;
            switch (const std::size_t at = random() % payload.size(); random() % 8) {
                case 0:
                    return payload.resize(at);
                case 1:
                    chunk.kind = ChunkKind(random() % 11);
                    return;
                case 2:
                    (at % 2 == 0 ? chunk.first_step : chunk.last_step) = random() % 120;
                    return;
                case 3:
                    payload.replace(at, 8, 8, '\xFF');
                    return;
                default:
                    payload[at] = char(random());
            }
        });
        const std::string outcome = refusal([&] {
            const Recording recording(other);
            read_whole(recording);
            std::ignore = stored_measurements(recording);
            std::ignore = surface_maps(world_to_measure(recording, recording.last_step()));
            for (const std::uint64_t step : recording.checkpoint_steps())
                std::ignore = Replay(recording, step, {.threads = 1});
        });
        if (outcome == "accepted") continue;
        EXPECT_THAT(outcome, HasSubstr("other.carom"));
        ++refused;
    }
    EXPECT_GT(refused, 40);
}

TEST(Codec, AFieldThatAnOlderReleaseLackedHasItsStatedValueAndNotTheDefaultOfToday) {
    Grown value;
    Decoder("\x01\x07", {}).get(value);
    EXPECT_EQ(std::tie(value.original, value.number, value.option), std::tuple(7, 2, std::nullopt));
    EXPECT_THAT(refusal([&] { Decoder(std::string(1, '\0'), {}).get(value); }), HasSubstr("lacks a field"));
}

}  // namespace
}  // namespace carom
