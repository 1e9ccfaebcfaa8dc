// The recordings in recordings/ stand for the files that users hold. No solver runs here, so these tests hold for
// every later physics version.
#include <gmock/gmock.h>

#include "carom/run/stored_measurements.hpp"
#include "carom/run/surface_map.hpp"
#include "support/near.hpp"
#include "support/recordings.hpp"
#include "support/scratch.hpp"
#include "tests/run/format1_values.hpp"
#include "tests/run/stored_fields.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;

std::filesystem::path fixture(std::string_view name) {
    return std::filesystem::path(CAROM_SOURCE_DIR "/tests/run/recordings") / name;
}

using Payload = std::variant<SceneChunk, Mesh, Scenery, CheckpointChunk, FrameChunk, std::vector<Event>, Action>;

/// The contents of a file's chunks as they are stored. `Recording` leaves some of them out.
std::vector<Payload> payloads_of(const std::filesystem::path& file) {
    const ChunkReader reader(file);
    std::vector<MeshPointer> meshes;
    std::vector<Payload> payloads;
    for (const Chunk& chunk : reader.chunks()) {
        if (chunk.kind > ChunkKind::action) continue;
        // The alternatives are in the order of the kinds of chunk, so a first byte with the index chooses one.
        const std::string bytes = char(int(chunk.kind) - int(ChunkKind::scene)) + reader.read(chunk);
        Decoder(bytes, meshes).get(payloads.emplace_back());
        if (const auto* mesh = std::get_if<Mesh>(&payloads.back())) meshes.push_back(std::make_shared<Mesh>(*mesh));
    }
    return payloads;
}

TEST(OldRecordings, OpenWholeAndUseEveryStoredFieldAndKind) {
    FieldCoverage coverage;
    std::set<std::uint32_t> formats;
    for (const auto& entry : std::filesystem::directory_iterator(fixture(""))) {
        if (entry.path().extension() != ".carom") continue;
        read_whole(Recording(entry.path()));
        formats.insert(ChunkReader(entry.path()).format());
        coverage.add(payloads_of(entry.path()));
    }
    EXPECT_THAT(coverage.gaps(), IsEmpty()) << "Add a recording that covers these. See docs/recordings.md.";
    EXPECT_EQ(formats.size(), recording_format);
}

TEST(FieldCoverage, ReportsDefaultsEqualFieldsAndMissingKinds) {
    FieldCoverage coverage;
    coverage.add(Sizes{RadiusRange{.low = 0, .high = 0}});
    EXPECT_THAT(coverage.gaps(), UnorderedElementsAre(HasSubstr("default in field 0"), HasSubstr("default in field 1"),
                                                      HasSubstr("equal fields 0 and 1"), HasSubstr("never is kind 1")));
    coverage.add(Sizes{RadiusRange{.low = 1, .high = 2}});
    coverage.add(format1::sieve());
    EXPECT_THAT(coverage.gaps(), IsEmpty());
}

TEST(Format1, HoldsEachFieldOfItsScene) {
    const Recording recording(fixture("format1_fields.carom"));
    EXPECT_EQ(recording.writer(), "carom 0.1.0");
    EXPECT_EQ(recording.physics(), 3U);
    EXPECT_EQ(recording.event_filter(), format1::filter());

    const Scene &stored = *recording.scene(), stated = format1::scene();
    const auto words = [](const Scene& scene) {
        return std::tie(scene.file, scene.text, scene.overrides, scene.title, scene.description, scene.named_sets);
    };
    EXPECT_EQ(words(stored), words(stated));
    EXPECT_EQ(stored.duration, stated.duration);
    EXPECT_EQ(stored.sample_interval, stated.sample_interval);
    EXPECT_EQ(listing(stored.settings), listing(stated.settings));
    EXPECT_EQ(listing(stored.colliders), listing(stated.colliders));
    EXPECT_EQ(listing(stored.emitters), listing(stated.emitters));
    EXPECT_EQ(listing(stored.script), listing(stated.script));
    EXPECT_EQ(listing(stored.expectations), listing(stated.expectations));
    EXPECT_EQ(listing(stored.measurements), listing(stated.measurements));
    EXPECT_EQ(listing(stored.look), listing(stated.look));
}

TEST(Format1, HoldsEachKindOfAction) {
    const Recording recording(fixture("format1_fields.carom"));
    const std::vector<Action> stated = format1::actions();
    ASSERT_EQ(recording.actions().size(), stated.size());
    for (std::size_t step = 0; step < stated.size(); ++step) {
        EXPECT_EQ(recording.actions()[step].step, step);
        EXPECT_EQ(listing(recording.actions()[step].action), listing(stated[step]));
    }
}

TEST(Format1, HoldsEachWayOfColouring) {
    for (int index = 0; const Look& look : format1::looks())
        EXPECT_EQ(Recording(fixture(fmt::format("format1_look_{}.carom", index++))).scene()->look, look);
}

TEST(Format2, HoldsEachValueThatSetMaterialGained) {
    const Recording recording(fixture("format2_set_material.carom"));
    const Scene source = read_scene(fixture("format2_set_material.toml"));
    EXPECT_EQ(recording.scene()->script.at(0).action, source.script.at(0).action);
    EXPECT_EQ(std::get<action::SetMaterial>(recording.scene()->script.at(0).action).applied_to({}),
              (Material{"default", 0.125, 0.25, 0.375, 500, 0.625, 300, 0.75, 0.004, 2e8, 0.875, 0.002}));
}

TEST(Format2, HoldsWhichDefaultsAMaterialGave) {
    const std::vector<Material> materials =
        Recording(fixture("format2_given_defaults.carom")).scene()->settings.materials;
    const auto gives = [&](std::string_view name) {
        const Material& material =
            materials.at(std::ranges::find(materials, name, &Material::name) - materials.begin());
        return std::pair(material.gives_restitution, material.gives_friction);
    };
    EXPECT_THAT(gives("soft"), Pair(true, false));
    EXPECT_THAT(gives("rough"), Pair(false, true));
}

TEST(Format2, HoldsClumpsAndJoints) {
    const Recording recording(fixture("format2_bodies.carom"));
    const Scene &stored = *recording.scene(), source = read_scene(fixture("format2_bodies.toml"));
    EXPECT_EQ(listing(stored.settings), listing(source.settings));
    EXPECT_EQ(stored.colliders, source.colliders);
    EXPECT_EQ(stored.measurements, source.measurements);
    for (const std::size_t entry : {0, 1}) EXPECT_EQ(stored.script.at(entry).action, source.script.at(entry).action);

    for (const Particle& clump :
         {recording.frame(10).particles.at(2), recording.checkpoint(10).world.particles.at(2)}) {
        EXPECT_EQ(clump.clump, 1);
        const auto [x, y, z, w] = clump.orientation;
        EXPECT_TRUE(near({x / w, y / w, z / w}, {1 / 7.0, 5 / 7.0, -5 / 7.0}, 1e-6));
    }
    // The door's motor has had time to bring it from 0.5 rad/s to its own speed.
    for (const JointState& door : {recording.frame(10).joints.at(1), recording.checkpoint(10).world.joints.at(1)}) {
        EXPECT_EQ(door.collider, 1U);
        EXPECT_THAT(door.travel, AllOf(::testing::Gt(0.025), ::testing::Lt(0.05)));
        EXPECT_NEAR(door.speed, 0.25, 1e-6);
    }
}

// This is an empty world, recorded from a checkpoint that was given these totals.
TEST(Format2, HoldsEachValueThatTheTotalsGained) {
    const Recording recording(fixture("format2_totals.carom"));
    const Totals stated{.escaped = 1, .expired = 2, .capped = 3, .pinned = 4, .deepest_overlap = 0.125};
    EXPECT_EQ(recording.frame(0).totals, stated);
    EXPECT_EQ(recording.checkpoint(0).world.totals, stated);
}

/// The expected values follow from recordings/format1_history.toml, where g is 10 m/s^2 and the run stops at 0.5 s.
class Format1History : public ::testing::Test {
protected:
    /// The ball that fell 0.8 m onto the tray in 0.4 s, and has since risen for 0.1 s from 2 m/s.
    static void expect_bounced(const Particle& ball) {
        EXPECT_EQ(ball.id, 2U);
        EXPECT_TRUE(near(ball.position, {4, 1.25, 0.125}, 1e-6));
        EXPECT_TRUE(near(ball.velocity, {0, 1, 0.25}, 1e-6));
        EXPECT_EQ(ball.spin, (Vec3d{1, 2, 3}));
        EXPECT_NEAR(ball.radius, 0.1, 1e-6);
        EXPECT_EQ(ball.mass, 4);
        EXPECT_EQ(ball.material, 1);
    }

    void expect_totals(const Totals& totals) const {
        Totals counted{.escaped = 1, .expired = 2};
        for (const Event& event : recording.events(0, infinity)) ++counted.events.at(std::size_t(event.kind));
        EXPECT_EQ(totals, counted);
    }

    [[nodiscard]] std::vector<Event> events_of(ParticleId id) const {
        std::vector<Event> events = recording.events(0, infinity);
        std::erase_if(events, [&](const Event& event) { return event.particle != id; });
        return events;
    }

    Recording recording{fixture("format1_history.carom")};
    std::vector<IdRange> named_sets{{.first = 3, .count = 1}, {.first = 6, .count = 2}};
};

TEST_F(Format1History, HoldsItsSourceAndItsSteps) {
    EXPECT_TRUE(recording.complete());
    EXPECT_EQ(recording.scene()->text, contents_of(fixture("format1_history.toml")));
    EXPECT_THAT(recording.scene()->overrides, ElementsAre("world.seed=5"));
    EXPECT_THAT(recording.frame_steps(), ElementsAre(0, 20, 40, 60, 80, 100));
    EXPECT_THAT(recording.checkpoint_steps(), ElementsAre(0, 50, 100));
    EXPECT_EQ(recording.hash(100), 0xf5cf5e7e112f83fdU);  // As the run's summary gave it.
}

TEST_F(Format1History, HoldsEachKindOfEvent) {
    const auto kind = [](EventKind expected) { return Field(&Event::kind, expected); };
    ASSERT_THAT(events_of(2), ElementsAre(kind(EventKind::impact)));
    const Event landing = events_of(2).front();
    EXPECT_NEAR(landing.time, 0.4, 1e-9);
    EXPECT_EQ(std::tie(landing.pair, landing.other, landing.feature), std::tuple(false, 1U, 0));
    EXPECT_TRUE(near(landing.point, {4, 1, 0.1}, 1e-9));
    EXPECT_TRUE(near(landing.normal, {0, 1, 0}, 1e-9));
    EXPECT_NEAR(landing.speed, 4, 1e-9);
    EXPECT_NEAR(landing.impulse, 1.5 * 4 * 4, 1e-9);

    EXPECT_THAT(events_of(0), ElementsAre(AllOf(kind(EventKind::rest), Field(&Event::pair, false)),
                                          AllOf(kind(EventKind::rest), Field(&Event::pair, true))));
    EXPECT_THAT(events_of(3), ElementsAre(kind(EventKind::cross), kind(EventKind::absorb)));
    EXPECT_THAT(events_of(4).back(), kind(EventKind::crush));
    EXPECT_THAT(events_of(8), ElementsAre(kind(EventKind::rest), kind(EventKind::leave)));
}

TEST_F(Format1History, HoldsItsLastFrame) {
    const StoredFrame frame = recording.frame(100);
    const auto id = [](ParticleId expected) { return Field(&Particle::id, expected); };
    ASSERT_THAT(frame.particles, ElementsAre(id(0), id(1), id(2), id(8), id(9)));
    expect_bounced(frame.particles[2]);
    expect_totals(frame.totals);
    EXPECT_EQ(frame.named_sets, named_sets);
}

TEST_F(Format1History, HoldsTheParticlesEmittersAndScriptOfItsLastSnapshot) {
    const auto [world, run] = recording.checkpoint(100);
    EXPECT_EQ(world.next_id, 10U);
    expect_totals(world.totals);
    ASSERT_EQ(world.particles.size(), 5U);
    expect_bounced(world.particles[2]);
    EXPECT_EQ(world.particles[2].mask, 0b101U);
    EXPECT_EQ(world.particles[2].expiry, 7);
    EXPECT_NEAR(world.particles[4].born, 0.05, 1e-9);

    // A burst of 3 and 0.45 s at 5 a second make 5.25 balls, of which one had room.
    const EmitterState emitter = world.emitter_states.at(0);
    EXPECT_EQ(std::tie(emitter.emitted, emitter.waiting, emitter.burst_done), std::tuple(1U, 4U, true));
    EXPECT_NEAR(emitter.owed, 0.25, 1e-9);

    // Particle 3 was absorbed at 0.4 s, so the delayed action waits for the step that reaches 0.7025 s.
    EXPECT_EQ(run, (RunState{.entries = {{.count = 1, .finished = true, .due = {{.step = 141, .particle = 3}}},
                                         {.count = 1},
                                         {.finished = true},
                                         {.finished = true}},
                             .named_sets = named_sets,
                             .stopped = true}));
}

TEST_F(Format1History, HoldsTheSumsBehindItsMeasurements) {
    const auto sums = [](const SavedTally& account) {
        std::map<std::uint32_t, double> by_place;
        for (const SavedTally::Term& term : account.terms) by_place[term.place] += term.amount;
        return by_place;
    };
    const auto sum = [](std::uint32_t place, double amount) { return Pair(place, DoubleNear(amount, 1e-9)); };
    const SavedTallies accounts = recording.checkpoint(100).world.tallies;
    ASSERT_THAT(accounts, ElementsAre(AllOf(Field(&SavedTally::collider, 1), Field(&SavedTally::triangles, 1)),
                                      AllOf(Field(&SavedTally::collider, 3), Field(&SavedTally::triangles, 0))));

    // The tray took 24 N s at (4, 1, 0.1). A steep impact cuts with m v^2 / 12 of its sideways velocity.
    const double cutting = 4 * 0.25 * 0.25 / 12;
    EXPECT_THAT(sums(accounts[0]), ElementsAre(sum(6, -24), sum(8, 2.4), sum(10, -96), sum(11, 24), sum(12, cutting),
                                               sum(14, 24), sum(15, cutting), sum(18, 1)));
    // One particle of 5 kg reached the drain, at an age of 0.4 s.
    EXPECT_THAT(sums(accounts[1]), ElementsAre(sum(0, 1), sum(1, 1), sum(2, 0.4), sum(3, 0.16), sum(4, 5)));
}

TEST_F(Format1History, GivesItsMeasurementsAndMaps) {
    const Series series = stored_measurements(recording);
    std::map<std::string, double> values;
    for (const double value : series.overall()) values[series.quantities()[values.size()].name] = value;
    EXPECT_EQ(values.at("drain.mass_rate"), 5 / 0.5);
    EXPECT_NEAR(values.at("tray.force_y"), -24 / 0.5, 1e-9);
    EXPECT_NEAR(values.at("tray.torque_x"), 0.1 * 24 / 0.5, 1e-9);
    EXPECT_NEAR(values.at("wear.impact_wear"), 0.6 * (4 * 0.25 * 0.25 / 12) / 1e7, 1e-18);
    EXPECT_EQ(values.at("region.mass"), 2 + 3);

    const auto hits = [&](std::uint64_t step) {
        return surface_maps(world_to_measure(recording, step)).at(0).values[std::size_t(MapQuantity::hits)];
    };
    EXPECT_THAT(hits(99), ElementsAre(0));
    EXPECT_THAT(hits(100), ElementsAre(1));
}

TEST_F(Format1History, HoldsTheSolversMemoryOfAStack) {
    CheckpointChunk last;
    for (const Payload& payload : payloads_of(recording.file())) {
        if (const auto* checkpoint = std::get_if<CheckpointChunk>(&payload)) last = *checkpoint;
    }
    // These flags and the layout of the memory are those of physics version 3.
    constexpr std::uint32_t leans_on_a_particle = 4, lasting_pair = 3;
    ASSERT_EQ(last.status.size(), 5U);
    EXPECT_NE(last.status[1] & leans_on_a_particle, 0U);
    EXPECT_EQ(last.status[2], 0U);

    const auto pair = std::ranges::find(last.contacts, lasting_pair, &SavedContact::flags);
    ASSERT_NE(pair, last.contacts.end());
    EXPECT_EQ(std::tie(pair->particle, pair->other), std::tuple(0U, 1U));
    EXPECT_NEAR(pair->memory[1], -1, 1e-6);  // The normal points down, to the lower ball.
    EXPECT_NEAR(pair->memory[3], 30, 0.01);  // The force is the upper ball's weight.
}

// A development build wrote this one, before some fields of format 1 existed.
TEST(Format1, AFileWithFewerFieldsOpensAndShowsWhole) {
    const Recording recording(fixture("format1.carom"));
    EXPECT_TRUE(recording.complete());
    EXPECT_EQ(recording.last_step(), 240U);
    EXPECT_EQ(recording.frame_steps().size(), 11U);

    const Scene& scene = *recording.scene();
    EXPECT_EQ(scene.title, "Format 1");
    const Material glass = scene.settings.materials.at(1);
    EXPECT_EQ(std::tie(glass.name, glass.restitution, glass.density), std::tuple("glass", 0.6, 2500));
    // The file lacks these. They are the defaults of release 0.1.0.
    EXPECT_EQ(
        std::tie(glass.temperature, glass.sticking, glass.molar_mass, glass.hardness, glass.finnie, glass.archard),
        std::tuple(0, 0, 0.028, 1.5e9, 0.1, 1e-3));
    EXPECT_EQ(scene.look.colour_by, ColourBy::material);
    EXPECT_EQ(scene.emitters.at(0).sizes, Sizes(RadiusRange{0.01, 0.02}));
    EXPECT_EQ(scene.script.at(0).action, Action(action::SwitchCollider{.id = 1, .on = false}));
    EXPECT_EQ(scene.colliders.at(1).shape, Shape(shape::Box{.size = {0.4, 0.1, 0.1}}));
    EXPECT_EQ(*std::get<shape::Surface>(scene.colliders.at(0).shape).mesh,
              (Mesh{.vertices = {{-1, 0, -1}, {0, 0, 2}, {2, 0, -1}}, .triangles = {{0, 1, 2}}}));
    EXPECT_FALSE(recording.last_scenery().colliders.at(1).enabled);

    // The ball falls 1 m onto the tray.
    EXPECT_TRUE(near(recording.frame(48).particles.at(0).position, {0, 1.05 - 9.81 * 0.2 * 0.2 / 2, 0}, 1e-6));
    const Event landing = recording.events(0, 1).at(0);
    EXPECT_NEAR(landing.time, sqrt(2 / 9.81), 1e-4);
    EXPECT_EQ(recording.last_scenery().colliders.at(landing.other).name, "tray");
}

}  // namespace
}  // namespace carom
