#include "carom/io/scene.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "carom/io/names.hpp"
#include "carom/math/quaternion.hpp"
#include "support/every_key.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string scene_refusal(const std::string& text, const std::vector<std::string>& overrides = {}) {
    return refusal([&] { return parse_scene(text, "s.toml", overrides); });
}

TEST(SceneFile, UnitsAndNamesBecomeTheWorldsOwn) {
    Scratch folder;
    const Scene scene = scene_with_every_key(folder);

    ASSERT_EQ(scene.settings.materials.size(), 2U);
    EXPECT_EQ(scene.settings.materials[1], (Material{"wet sand", 0.75, 0.9, 0.1, 2000, 0.25, 0.001, 0.001, 0.5, 1e8,
                                                     0.5, 0.25}));  // The default came later.
    EXPECT_EQ(scene.colliders[1].parent, 2U);
    EXPECT_EQ(scene.colliders[1].mask, 0x80000002U);
    EXPECT_TRUE(near(scene.colliders[2].motion.spin, {0, pi, 0}));  // 30 rpm.
    EXPECT_DOUBLE_EQ(scene.colliders[7].motion.oscillation.phase, pi / 2);
    EXPECT_EQ(rotate(scene.colliders[8].transform.rotation, {0, 1, 0}), (Vec3d{0, 0, 1}));
    EXPECT_EQ(scene.colliders[9].motion.keyframes[0].position, (Vec3d{0, 1, 5}));
    EXPECT_EQ(scene.emitters[0].spread, Spread::cone);
    EXPECT_EQ(scene.emitters[0].direction, (Vec3d{0, 0, -1}));  // Up is z.
    EXPECT_EQ(scene.look.materials[1].colour, (Colour{255, 128, 0}));
    EXPECT_THAT(scene.named_sets, ::testing::ElementsAre("cue", "heap", "late"));
    EXPECT_EQ(scene.mesh_files.size(), 1U);  // Two tables share it.
}

TEST(SceneFile, ThreeFormsOfRotationAgree) {
    const Scene scene = parse_scene(R"(colliders = [
        { shape = "group", rotation = { axis = [0, 5, 0], degrees = 90 } },
        { shape = "group", euler_degrees = [90, 0, 0] },
        { shape = "group", quaternion = [0, 2, 0, 2] }])");
    for (const Collider& collider : scene.colliders)
        EXPECT_TRUE(near(rotate(collider.transform.rotation, {1, 0, 0}), {0, 0, -1}));
}

TEST(SceneFile, ZUpTurnsOnlyTheDefaultGravity) {
    EXPECT_EQ(parse_scene("world.up = 'z'").settings.gravity, (Vec3d{0, 0, -9.81}));
    EXPECT_EQ(parse_scene("world = { up = 'z', gravity = [0, -1, 0] }").settings.gravity, (Vec3d{0, -1, 0}));
}

TEST(SceneFile, AFileSavedOnWindowsReadsTheSame) {
    Scratch folder;
    EXPECT_EQ(read_scene(folder.write("s.toml", "\xEF\xBB\xBF[world]\r\nduration = 3\r\n")).duration, 3);
}

TEST(SceneFile, AnEmptyFileIsRefused) {
    const Scratch folder;
    EXPECT_THAT(refusal([&] { return read_scene(folder.write("s.toml", "\n")); }),
                HasSubstr("s.toml: the scene file is empty"));
}

TEST(SceneFile, AFaultIsNamedWithItsLine) {
    struct Case {
        std::string text;
        int line;
        std::string words;
    };
    const std::string ball = "[[particles]]\nposition = [0, 0, 0]\n", group = "[[colliders]]\nshape = 'group'\n";
    const std::vector<Case> cases{
        {"[wrold]", 1, "did you mean 'world'"},
        {"[world]\nduration = ", 2, ""},
        {"[world]\ndt = 0", 2, "'dt' must be greater than 0, not 0"},
        {"[world]\nseed = 1.5", 2, "whole number"},
        {"[world]\ngravity = [0, nan, 0]", 2, "'gravity' must be a number"},
        {"[world]\ngravity = 9.81", 2, "list of 3 numbers"},
        {"[materials]\nfriction = 1", 2, "[materials.default]"},
        {"[materials.default]\nrestitution = 1.5", 2, "at most 1"},
        {"[colliders]\nshape = 'group'", 1, "[[colliders]]"},
        {"[[colliders]]\nshape = 'plain'", 2, "did you mean 'plane'"},
        {"[[colliders]]\nshape = 'sphere'\nraduis = 1", 3, "a slip for 'radius'"},
        {"[[colliders]]\nshape = 'mesh'\nfile = 'absent.stl'", 3, "absent.stl"},
        {group + "radius = 1", 3, "unknown key 'radius'"},
        {group + "scale = [1, 2, 3]", 3, "only a mesh"},
        {group + "name = '12'", 3, "all digits"},
        {group + "name = '=A1'", 3, "spreadsheet"},
        {group + "name = 'a'\n" + ball + "name = 'a'", 6, "unique"},
        {group + "name = 'a'\nparent = 'b'\n" + group + "name = 'b'\nparent = 'a'", 4, "own ancestor"},
        {group + "euler_degrees = [0, 0, 0]\nquaternion = [0, 0, 0, 1]", 4, "together with"},
        {group + "keyframes = [{ time = 1 },\n{ time = 1 }]", 4, "increase"},
        {group + "colour = 'red'", 3, "#e07b39"},
        {ball + "radius = '1'", 3, "not the text '1'"},
        {ball + "count = 5", 3, "only with 'fill'"},
        {ball + "material = 'glas'\n[materials.glass]", 3, "did you mean 'glass'"},
        {"[[particles]]\nfill = { min = [0, 0, 0], max = [1, 1, 1] }\ncount = 1e15", 3, "at most"},
        {"[[emitters]]\nspeed = 1", 1, "'rate', 'mass_rate', 'burst'"},
        {"[[script]]\naction = 'stop'", 1, "'time', 'on', 'when'"},
        {"[[script]]\ntime = 1\naction = 'kick'", 1, "does nothing"},
        {"[[script]]\ntime = 1\naction = 'remove_particles'\nof_event = true", 4, "set off by 'on'"},
        {group + "name = 'floor'\n[[script]]\naction = 'stop'\non = { other = 'flor' }", 6, "did you mean 'floor'"}};
    for (const auto& [text, line, words] : cases) {
        EXPECT_THAT(scene_refusal(text), AllOf(StartsWith(fmt::format("s.toml:{}:", line)), HasSubstr(words))) << text;
    }
}

TEST(SceneFile, AKeyInTheWrongTableIsToldWhereItBelongs) {
    const std::string can = "colliders = [{ name = 'can', shape = 'tube', radius = 1, height = 1, caps = true }]\n";
    const std::string box = "min = [0, 0, 0], max = [1, 1, 1]",
                      add = "[[script]]\ntime = 1\naction = 'add_particles'\n";
    const std::vector<std::pair<std::string, std::string>> cases{
        {can + "[[particles]]\ncount = 1\nfill = { " + box + " }\ninside = 'can'", "5: 'inside' belongs inside 'fill'"},
        {can + "[[particles]]\ncount = 1\nfill = {}\ninside = 'can'", "5: 'inside' belongs inside 'fill'"},
        {can + add + "count = 1\ninside = 'can'", "6: 'inside' belongs inside 'fill'"},
        {"[[particles]]\nfill = { " + box + ", count = 1 }", "2: 'count' belongs beside 'fill', not inside it"},
        {"[[script]]\naction = 'stop'\non = {}\nnth = 2", "4: 'nth' belongs inside 'on', as in on = { nth = ... }"},
        {"[[script]]\naction = 'stop'\non = { delay = 1 }", "3: 'delay' belongs beside 'on'"},
        {"[view]\ncamera = { position = [1, 1, 1] }\ntarget = [0, 1, 0]", "3: 'target' belongs inside 'camera'"},
        {"[world]\ntitle = 'Drum'", "2: 'title' belongs at the top of the file"},
        {"dt = 0.1", "(it is a key of [world])"},
        {"[[colliders]]\nshape = 'plane'\nfriction = 1", "(it is a key of [materials.NAME], [[pairs]], [[script]])"}};
    for (const auto& [text, words] : cases) EXPECT_THAT(scene_refusal(text), HasSubstr(words)) << text;
    EXPECT_THAT(scene_refusal("[[colliders]]\nshape = 'plane'\nradius = 1"),
                HasSubstr("does not go with the other keys"));
}

TEST(SceneFile, AKeyThatCanHaveNoEffectGetsAWarningAtItsLine) {
    struct Case {
        std::string table, key, remedy;  ///< The key has an effect in a table that has the remedy too.
    };
    const std::string plane = "[[colliders]]\nshape = 'plane'", group = "[[colliders]]\nshape = 'group'";
    const std::string burst = "[[emitters]]\nburst = 1", spin = "spin = { axis = [0, 1, 0], rpm = 0 }";
    const std::vector<Case> cases{
        {group, "material = 'default'", ""},
        {group, "response = 'absorb'", ""},
        {group, "layers = 1", ""},
        {"[[colliders]]\nshape = 'sphere'\nradius = 1\nresponse = 'sense'", "hollow = true", ""},
        {plane, "about = [1, 0, 0]", spin},
        {plane + "\nspin = { axis = [0, 1, 0], rpm = 1, about = [0, 0, 0] }", "about = [1, 0, 0]", ""},
        {plane, "start = 1", "velocity = [0, 0, 0]"},
        {plane, "ramp = 1", spin},
        {"[[particles]]\nposition = [0, 0, 0]", "spin = [1, 0, 0]", "radius = 1"},
        {burst, "spin = [1, 0, 0]", "radius = 1"},
        {burst, "direction = [1, 0, 0]", "disc_radius = 1"},
        {burst, "cone_degrees = 10", "speed = 1"},
        {burst, "spread = 'cosine'", "temperature = 300"},
        {burst, "scale = 2", "box_size = [1, 1, 1]"},
        {burst, "stop = 2", "rate = 1"},
        {"colliders = [{ name = 'a', shape = 'box', size = [1, 1, 1] }]\n" + burst +
             "\nsurface = 'a'\nside = 'inside'\nspeed = 1",
         "direction = [1, 0, 0]", ""},
        {"[view]", "map = 'hits'",
         "[[colliders]]\nname = 'a'\nshape = 'tube'\nradius = 1\nheight = 1\n[[measurements]]\nkind = 'map'\ncollider "
         "= 'a'"},
        {"[[expect]]\ncount = 3\nspeed = [1, 2]", "tolerance = 1", "time = 1"},
        {"[[expect]]\ntime = 1\ntime_tolerance = 1", "tolerance = 1", "point = [0, 0, 0]"},
        {"[[expect]]\nat = 1\nat_rest = true", "tolerance = 1", "energy = 0"},
        {"[[expect]]\nat = 1\ncount = 1", "rest_tolerance = 1", "at_rest = true"}};
    for (const auto& [table, key, remedy] : cases) {
        const std::string text = fmt::format("{}\n{}\n", table, key);
        const std::string start =
            fmt::format("s.toml:{}: '{}' has no effect", std::ranges::count(text, '\n'), key.substr(0, key.find(' ')));
        EXPECT_THAT(parse_scene(text, "s.toml").warnings, ::testing::ElementsAre(StartsWith(start))) << text;
        EXPECT_THAT(parse_scene(remedy.empty() ? table : text + remedy).warnings, ::testing::IsEmpty()) << text;
    }
}

TEST(SceneFile, NoBundledSceneGetsAWarning) {
    int scenes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(CAROM_SOURCE_DIR "/scenes")) {
        if (entry.path().extension() != ".toml") continue;
        EXPECT_THAT(read_scene(entry.path()).warnings, ::testing::IsEmpty());
        ++scenes;
    }
    EXPECT_GT(scenes, 12);
}

TEST(SceneFile, NoListOfExpectedKeysRepeatsOne) {
    Scratch folder;
    const Scene scene = scene_with_every_key(folder);
    int tables = 0;
    for (std::size_t at = 0; (at = scene.text.find("{ ", at)) != std::string::npos; ++at) {
        try {
            std::ignore = parse_scene(std::string(scene.text).insert(at + 2, "xyzzy = 0, "), scene.file);
        } catch (const InputError& error) {
            const std::vector<std::string>& keys = error.choices();
            EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), keys.size()) << error.what();
            tables += keys.empty() ? 0 : 1;
        }
    }
    EXPECT_GT(tables, 50);
}

TEST(SceneFile, OverridesReachTablesListsAndNewKeys) {
    const std::vector<std::string> overrides{"world.gravity.1=-2", "materials.default.friction=0.5",
                                             "colliders.b.response=sense", "colliders.0.position=[1, 2, 3]"};
    const Scene scene =
        parse_scene("world.gravity = [1, 1, 1]\ncolliders = [{ shape = 'plane' }, { name = 'b', shape = 'plane' }]",
                    "s.toml", overrides);
    EXPECT_EQ(scene.settings.gravity, (Vec3d{1, -2, 1}));
    EXPECT_EQ(scene.settings.materials[0].friction, 0.5);
    EXPECT_EQ(scene.colliders[1].response, Response::sense);
    EXPECT_EQ(scene.colliders[0].transform.position, (Vec3d{1, 2, 3}));
}

TEST(SceneFile, AWrongOverrideIsBlamedAndNotTheFile) {
    const std::string text = "world.dt = 0.1\ncolliders = [{ name = 'drum', shape = 'plane' }]";
    for (const auto& [assignment, words] :
         std::vector<std::pair<std::string, std::string>>{{"world.dt=-1", "greater than 0"},
                                                          {"world.sead=2", "'seed'"},
                                                          {"wrold.dt=1", "'world'"},
                                                          {"world.dt", "PATH=VALUE"},
                                                          {"world.gravity.1=0", "give the whole list"},
                                                          {"world.dt.x=1", "single value"},
                                                          {"colliders.dum.scale=2", "'drum'"},
                                                          {"colliders.1.scale=2", "no item 1"}}) {
        EXPECT_THAT(scene_refusal(text, {assignment}),
                    AllOf(StartsWith("--set " + assignment + ": "), HasSubstr(words)));
    }
}

TEST(SceneFile, DurationRoundsUpButForgivesRounding) {
    EXPECT_EQ(steps_in(0.07, 0.01), 7U);  // The quotient is 7.000000000000001.
    EXPECT_EQ(steps_in(0.071, 0.01), 8U);
    EXPECT_EQ(steps_in(1e-30, 1), 1U);
    EXPECT_EQ(steps_in(1e9, 1), 1'000'000'000U);
    EXPECT_EQ(steps_in(0, 1), 0U);
    EXPECT_EQ(steps_in(infinity, 1), endless);
}

TEST(SceneFile, MangledTextIsReadOrRefusedWithAPlace) {
    Scratch folder;
    const Scene scene = scene_with_every_key(folder);
    const std::array<std::string, 9> values{"0", "-1", "nan", "1e300", "[]", "{}", "'x'", "true", "[[1]]"};
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
        std::string text = scene.text;
        const std::size_t at = text.find("= ", random() % (text.size() - 30)) + 2;
        text.replace(at, text.find_first_of(",}\n", at) - at, values[random() % values.size()]);
        const std::string outcome = refusal([&] { return parse_scene(text, scene.file); });
        if (outcome == "accepted") continue;
        EXPECT_THAT(outcome, StartsWith(folder.folder().string()));
        ++refused;
    }
    EXPECT_GT(refused, 150);
}

TEST(SceneWriter, WhatItWritesReadsBackTheSameFromAnotherFolder) {
    Scratch folder, elsewhere;
    Scene scene = scene_with_every_key(folder);
    write_scene(scene, elsewhere / "copy.toml");
    Scene copy = read_scene(elsewhere / "copy.toml");

    // Meshes compare by address.
    ASSERT_EQ(*copy.mesh_files.at(0).mesh, *scene.mesh_files[0].mesh);
    std::get<shape::Surface>(copy.colliders.at(9).shape).mesh = scene.mesh_files[0].mesh;
    std::get<source::Surface>(copy.emitters.at(2).source).mesh = scene.mesh_files[0].mesh;

    EXPECT_EQ(copy.title, scene.title);
    EXPECT_EQ(copy.description, scene.description);
    EXPECT_EQ(copy.duration, scene.duration);
    EXPECT_EQ(copy.settings, scene.settings);
    EXPECT_EQ(copy.look, scene.look);
    EXPECT_EQ(copy.emitters, scene.emitters);
    for (std::size_t id = 0; id < scene.colliders.size(); ++id)
        EXPECT_EQ(copy.colliders.at(id), scene.colliders[id]) << id;
    for (std::size_t id = 0; id < scene.particles.size(); ++id)
        EXPECT_EQ(copy.particles.at(id).add, scene.particles[id].add) << id;
    EXPECT_EQ(copy.particles.at(1).types, (MaterialsByType{{"1", 1}, {"2", 0}}));
    for (std::size_t id = 0; id < scene.script.size(); ++id) {
        scene.script[id].place = copy.script.at(id).place;
        EXPECT_EQ(copy.script[id], scene.script[id]) << id;
    }
    EXPECT_EQ(copy.expectations.size(), 3U);
    EXPECT_EQ(copy.measurements, scene.measurements);
}

TEST(SceneWriter, GivesAFileToAMeshAndNamesToThingsThatLackThem) {
    Scratch folder;
    const auto mesh = std::make_shared<const Mesh>(Mesh{{{0, 0, 0}, {0.1, 0, 0}, {0, 1.0 / 3, 0}}, {{0, 1, 2}}});
    write_scene({.colliders = {{.shape = shape::Surface{mesh}},
                               {.name = "collider_0", .parent = 0},
                               {.name = "collider_0"},
                               {.name = "=1"}}},
                folder / "made.toml");

    const Scene scene = read_scene(folder / "made.toml");
    EXPECT_EQ(*scene.mesh_files.at(0).mesh, *mesh);
    EXPECT_EQ(scene.colliders.at(1).name, "collider_0");
    EXPECT_EQ(scene.colliders.at(1).parent, 0U);
}

TEST(EventFilter, APairMatchesEitherWayRoundAndIsNeverACollider) {
    const std::array named_sets{IdRange{5, 2}};
    const Participant named_set{Participant::Kind::named_set, 0}, three{Participant::Kind::particle, 3},
        wall{Participant::Kind::collider, 6};
    const Event pair{.time = 1, .pair = true, .particle = 3, .other = 6, .speed = -2};
    const Event against_wall{.particle = 3, .other = 6};

    EXPECT_TRUE((EventFilter{.particle = named_set, .other = three}.matches(pair, named_sets)));
    EXPECT_TRUE((EventFilter{.particle = three, .other = named_set}.matches(pair, named_sets)));
    EXPECT_FALSE((EventFilter{.particle = named_set, .other = named_set}.matches(pair, named_sets)));
    EXPECT_FALSE(EventFilter{.other = wall}.matches(pair, named_sets));
    EXPECT_TRUE(EventFilter{.other = wall}.matches(against_wall, named_sets));
    EXPECT_FALSE(EventFilter{.other = named_set}.matches(against_wall, named_sets));
    EXPECT_TRUE((EventFilter{.after = 1, .before = 1, .min_speed = 2}.matches(pair, named_sets)));
    EXPECT_FALSE(EventFilter{.min_speed = 2.1}.matches(pair, named_sets));
    EXPECT_FALSE(EventFilter{.kinds = EventFilter::bit(EventKind::rest)}.matches(pair, named_sets));
}

}  // namespace
}  // namespace carom
