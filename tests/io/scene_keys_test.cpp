// These tests loop over the key tables, so they cover a new key as soon as it has its row.
#include "carom/io/scene_keys.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "carom/sim/validate.hpp"
#include "io/src/scene_reader.hpp"
#include "support/every_key.hpp"
#include "support/refusal.hpp"

namespace carom::scene_keys_test {

struct Listed {
    double first = 0, second = 0;
};
struct Forgotten {
    double first = 0, second = 0;
};

}  // namespace carom::scene_keys_test

namespace carom {

template <>
inline constexpr auto key_table<scene_keys_test::Listed> =
    std::tuple{"", Key{&scene_keys_test::Listed::first, {"first", {}, "", ""}}, &scene_keys_test::Listed::second};
template <>
inline constexpr auto key_table<scene_keys_test::Forgotten> =
    std::tuple{"", Key{&scene_keys_test::Forgotten::first, {"first", {}, "", ""}}};

}  // namespace carom

namespace carom::scene_keys_test {

using ::testing::StartsWith;

TEST(SceneKeys, AFieldWithNoRowIsNoticed) {
    EXPECT_TRUE(has_a_row_for_each_field<Listed>());
    EXPECT_FALSE(has_a_row_for_each_field<Forgotten>());
}

TEST(SceneKeys, TheCommittedSchemaIsCurrent) {
    EXPECT_TRUE(scene_schema() == contents_of(CAROM_SOURCE_DIR "/scenes/scene.schema.json"))
        << "Run: build/carom schema > scenes/scene.schema.json";
}

/// A value in the key's range that is not its default.
double unusual_value(const MaterialKey& key) {
    const double usual = Material{}.*key.member;
    return usual == 0 ? 0.25 : usual / 2;
}

TEST(SceneKeys, EachMaterialKeyHasAFieldOfItsOwnInMaterialsPairsAndTheScript) {
    const Scratch folder;
    for (const MaterialKey& key : material_keys) {
        SCOPED_TRACE(key.name);
        const std::string line = fmt::format("{} = {}\n", key.name, unusual_value(key));
        const std::string text = fmt::format(
            "[materials.a]\n{0}[[script]]\ntime = 1\naction = 'set_material'\nmaterial = 'a'\n{0}"
            "[[pairs]]\nmaterials = ['a', 'a']\n{1}",
            line, key.in_pair != nullptr ? line : "");
        write_scene(parse_scene(text), folder / "saved.toml");
        const Scene scene = read_scene(folder / "saved.toml");

        Material expected{.name = "a"};
        expected.*key.member = unusual_value(key);
        if (expected.temperature > 0) expected.diffuse = 1;
        EXPECT_EQ(scene.settings.materials.at(1), expected);
        EXPECT_EQ(std::get<action::SetMaterial>(scene.script.at(0).action).applied_to({.name = "a"}), expected);
        if (key.in_pair != nullptr) {
            EXPECT_EQ(scene.settings.pairs.at(0).*key.in_pair, unusual_value(key));
        }
        const auto same_field = [&](const MaterialKey& other) { return other.member == key.member; };
        EXPECT_EQ(std::ranges::count_if(material_keys, same_field), 1);
    }
}

TEST(SceneKeys, AMaterialValueOutOfRangeIsRefusedAtItsLineInTheScriptToo) {
    for (const MaterialKey& key : material_keys) {
        for (const char* head : {"\n\n[materials.default]", "[[script]]\ntime = 1\naction = 'set_material'"}) {
            const std::string text = fmt::format("{}\n{} = -1\nmaterial = 'default'", head, key.name);
            EXPECT_THAT(refusal([&] { return parse_scene(text, "s.toml"); }),
                        StartsWith(fmt::format("s.toml:4: '{}'", key.name)));
        }
    }
}

TEST(SceneKeys, AWarmWallKeepsTheDiffuseThatItWasGiven) {
    const auto warmed = [](const Material& material) {
        return action::SetMaterial::between(0, {}, {.temperature = 300}).applied_to(material).diffuse;
    };
    EXPECT_EQ(warmed({.diffuse = 0.5}), 0.5);
    EXPECT_EQ(warmed({.temperature = 100}), 0);

    const Scratch folder;
    write_scene(parse_scene("materials.a = { temperature = 300, diffuse = 0 }"), folder / "saved.toml");
    EXPECT_EQ(read_scene(folder / "saved.toml").settings.materials.at(1).diffuse, 0);
}

/// Spoils each number and vector of `part` in turn, and expects `check` to refuse it. Returns how many it tried.
template <typename Struct, typename Check>
int expect_each_number_checked(Struct& part, const Check& check) {
    int tried = 0;
    for_each_key<Struct>([&]<typename Field>(Field Struct::*member, const KeyInfo& key) {
        constexpr bool is_vector = std::is_same_v<Field, Vec3d> || std::is_same_v<Field, std::optional<Vec3d>>;
        if constexpr (is_vector || std::is_same_v<Field, double> || std::is_same_v<Field, std::optional<double>>) {
            const Field good = part.*member;
            if constexpr (is_vector) {
                part.*member = Vec3d{1, std::nan(""), 1};
            } else {
                part.*member = std::nan("");
            }
            EXPECT_NE(refusal(check), "accepted") << scene_name<Struct> << " " << key.name;
            part.*member = good;
            ++tried;
        }
    });
    EXPECT_EQ(refusal(check), "accepted");
    return tried;
}

// A program that makes its world in C++ gets no check from the reader.
TEST(SceneKeys, TheSimulatorValidatesEachNumberThatHasAKey) {
    const Scratch folder;
    Scene scene = scene_with_every_key(folder);
    WorldSettings& settings = scene.settings;
    const auto check_settings = [&] { validate(settings); };
    int tried = expect_each_number_checked(settings, check_settings) +
                expect_each_number_checked(settings.materials[1], check_settings) +
                expect_each_number_checked(settings.pairs[0], check_settings);

    std::set<std::size_t> shapes;
    for (Collider& collider : scene.colliders) {
        const auto check = [&] { validate(collider, settings); };
        shapes.insert(collider.shape.index());
        tried += std::visit([&](auto& shape) { return expect_each_number_checked(shape, check); }, collider.shape);
        tried += expect_each_number_checked(collider, check) + expect_each_number_checked(collider.motion, check) +
                 expect_each_number_checked(collider.motion.oscillation, check);
        if (collider.joint) tried += expect_each_number_checked(*collider.joint, check);
    }
    for (Emitter& emitter : scene.emitters) {
        const auto check = [&] { validate(emitter, settings); };
        tried += std::visit([&](auto& source) { return expect_each_number_checked(source, check); }, emitter.source);
        tried += expect_each_number_checked(emitter, check) + expect_each_number_checked(emitter.particle, check);
    }
    EXPECT_EQ(shapes.size(), std::variant_size_v<Shape>) << "Add the new shape to support/every_key.hpp.";
    EXPECT_GT(tried, 100);
}

// The tests of the writer and of the schema take their examples from this scene.
TEST(SceneKeys, TheSceneWithEveryKeyHasEveryActionAndTrigger) {
    const Scratch folder;
    std::set<std::string_view> actions{""}, triggers;
    for (const ScriptEntry& entry : scene_with_every_key(folder).script) {
        actions.insert(scene_names<Action>[entry.action.index()]);
        triggers.insert(scene_names<Trigger>[entry.trigger.index()]);
    }
    EXPECT_EQ(actions, std::set(scene_names<Action>.begin(), scene_names<Action>.end()));
    EXPECT_EQ(triggers, std::set(scene_names<Trigger>.begin(), scene_names<Trigger>.end()));
}

TEST(SceneKeys, ValuesOfZeroThatTheReaderNeedsAreSaved) {
    const Scratch folder;
    const Scene scene = parse_scene(R"(
        colliders = [{ name = "a", shape = "group", oscillation = { frequency = 1, amplitude = [0, 0, 0] } }]
        emitters = [{ name = "b", rate = 0, cone_degrees = 0 }, { name = "c", burst = 1, temperature = 1, spread = "fixed" }]
        script = [{ time = 0, action = "kick", spin = [0, 0, 0] }])");
    write_scene(scene, folder / "saved.toml");
    const Scene saved = read_scene(folder / "saved.toml");
    EXPECT_EQ(saved.colliders, scene.colliders);
    EXPECT_EQ(saved.emitters, scene.emitters);
    EXPECT_EQ(saved.script.at(0).action, scene.script[0].action);
}

}  // namespace carom::scene_keys_test
