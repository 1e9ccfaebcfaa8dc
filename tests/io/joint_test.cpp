#include <gmock/gmock.h>

#include "carom/io/scene.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom::joint_test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string slider = "kind = 'slider', axis = [0, 1, 0]", hinge = "kind = 'hinge', axis = [0, 0, 1]";

/// The joint stands on the second line.
std::string part_with(const std::string& joint, const std::string& more = "") {
    return "colliders = [{ name = 'floor', shape = 'plane' },\n{ name = 'part', shape = 'group', " + more +
           "joint = { " + joint + " } }]\n";
}

TEST(JointKeys, LimitsAreInRadiansOrDegreesAndSurviveSaving) {
    const Scratch folder;
    for (const char* limits : {"limits = [-inf, 1.5707963267948966]", "limits_degrees = [-inf, 90]"}) {
        write_scene(parse_scene(part_with(hinge + ", inertia = 2, " + limits)), folder / "saved.toml");
        EXPECT_EQ(read_scene(folder / "saved.toml").colliders.at(1).joint,
                  (Joint{.kind = Joint::Kind::hinge, .axis = {0, 0, 1}, .inertia = 2, .high = pi / 2}));
    }
}

TEST(JointKeys, AFaultIsRefusedAtItsLine) {
    const std::string sound = slider + ", mass = 1", script = "script = [{ time = 1, ";
    const std::string inner = "{ shape = 'group', parent = 'b', joint = { " + sound + " } }";
    const std::string nested = "colliders = [{ name = 'b', shape = 'group', parent = 'a' },\n" + inner +
                               ",\n{ name = 'a', shape = 'group', joint = { " + sound + " } }]";
    for (const auto& [text, line, words] : std::initializer_list<std::tuple<std::string, int, std::string>>{
             {part_with(slider), 2, "a slider needs a 'mass'"},
             {part_with(slider + ", mass = 0"), 2, "'mass' of a slider must not be 0"},
             {part_with(hinge + ", mass = 1"), 2, "a hinge needs its 'inertia'"},
             {part_with(hinge + ", inertia = 0"), 2, "'inertia' must be greater than 0"},
             {part_with("kind = 'slider', mass = 1, axis = [0, 0, 0]"), 2, "'axis' must not be zero"},
             {part_with("kind = 'slidr', mass = 1, axis = [0, 1, 0]"), 2, "'slider'"},
             {part_with(slider + ", mas = 1"), 2, "did you mean 'mass'"},
             {part_with(sound + ", limits_degrees = [-9, 9]"), 2, "only to a hinge"},
             {part_with(sound + ", limits = [1, 2]"), 2, "low <= 0 <= high"},
             {part_with(sound + ", limits = [nan, 2]"), 2, "'limits'"},
             {part_with(sound + ", motor_speed = 1"), 2, "needs a 'force' greater than 0"},
             {part_with(sound, "velocity = [1, 0, 0], "), 2, "does not go with a motion"},
             {nested, 2, "the ancestor 'a' has one"},
             {part_with(sound) + "measurements = [{ kind = 'joint', collider = 'floor' }]", 3, "has no 'joint'"},
             {part_with(sound) + script + "action = 'set_joint', collider = 'floor', force = 1 }]", 3,
              "has no 'joint'"},
             {part_with(sound) + script + "action = 'set_joint', collider = 'part' }]", 3, "does nothing without"},
             {part_with(sound) + script + "action = 'set_joint', collider = 'part', motor_speed = 1 }]", 3,
              "no 'force'"},
             {part_with(sound) + script + "action = 'set_motion', collider = 'part', velocity = [1, 0, 0] }]", 3,
              "has a joint"},
         }) {
        EXPECT_THAT(refusal([&, &scene = text] { return parse_scene(scene, "s.toml"); }),
                    AllOf(StartsWith("s.toml:" + std::to_string(line) + ": "), HasSubstr(words)));
    }
}

TEST(JointKeys, ABeltMayHaveAJointAndAHingesKeysOnASliderGetAWarning) {
    const Scene scene = parse_scene(part_with(slider + ", mass = 1, inertia = 1", "surface_velocity = [1, 0, 0], "));
    EXPECT_THAT(scene.warnings, ElementsAre(HasSubstr(":2: 'inertia' has no effect on a slider")));
}

TEST(JointKeys, NoOrderOfActionsCanGiveAMotorANegativeForce) {
    const auto load = [](const std::string& force, const std::vector<std::string>& entries) {
        std::string text = part_with(slider + ", mass = 1, force = " + force) + "script = [";
        for (const std::string& entry : entries)
            text += "\n{ action = 'set_joint', collider = 'part', " + entry + " },";
        return refusal([&] { return parse_scene(text + "]", "s.toml"); });
    };
    const std::string motor = "time = 2, motor_speed = 1", at_rest = "when = 'all_rest', ";
    EXPECT_EQ(load("0", {motor, "time = 1, force = 5"}), "accepted");
    EXPECT_EQ(load("5", {motor, "time = 3, force = 0"}), "accepted");
    EXPECT_EQ(load("-5", {"time = 2, force = 5", motor}), "accepted");
    EXPECT_EQ(load("-5", {at_rest + "force = 5, motor_speed = 1"}), "accepted");
    EXPECT_EQ(load("5", {"time = 1, force = -5", motor + ", force = 5"}), "accepted");

    EXPECT_THAT(load("-5", {motor, "time = 2, force = 5"}), StartsWith("s.toml:4: 'motor_speed' may find"));
    EXPECT_THAT(load("5", {"time = 1, force = -5", motor}), StartsWith("s.toml:5: 'motor_speed' may find"));
    for (const std::string& trigger : {std::string("time = 1, delay = 2, "), at_rest})
        EXPECT_THAT(load("5", {trigger + "force = -5", motor}), StartsWith("s.toml:4: 'force' must not be negative"));
    EXPECT_THAT(load("5, motor_speed = 1", {"time = 1, force = -5"}), HasSubstr("must not be negative"));
}

TEST(JointKeys, AHingeThatIsLikelyMisstatedGetsAWarning) {
    const auto warnings = [](const std::string& joint, const std::string& more = "") {
        return parse_scene(part_with(hinge + ", " + joint, more)).warnings;
    };
    EXPECT_THAT(warnings("mass = 1, inertia = 1, about = [0, 0, 3]"),
                ElementsAre(HasSubstr(":2: 'mass' has no effect")));
    EXPECT_THAT(warnings("mass = 3, inertia = 1, about = [2, 0, 3]"),
                ElementsAre(HasSubstr(":2: 'inertia' is less than mass x distance^2 = 12")));
    EXPECT_THAT(warnings("mass = 3, inertia = 11.99, about = [2, 0, 3]"), ElementsAre());
    EXPECT_THAT(warnings("inertia = 1", "about = [1, 0, 0], "), ElementsAre(HasSubstr("put it inside 'joint'")));
}

TEST(JointKeys, AMeasurementHasTheUnitsOfItsJoint) {
    const auto quantities = [](const std::string& joint) {
        const Scene scene = parse_scene(part_with(joint) + "measurements = [{ kind = 'joint', collider = 'part' }]");
        return quantities_of(scene.measurements, scene.colliders);
    };
    const auto is = [](const char* name, const char* unit) {
        return AllOf(Field(&Quantity::name, name), Field(&Quantity::unit, unit));
    };
    EXPECT_THAT(quantities(slider + ", mass = 1"), ElementsAre(is("part.travel", "m"), is("part.speed", "m/s")));
    EXPECT_THAT(quantities(hinge + ", inertia = 1"), ElementsAre(is("part.travel", "rad"), is("part.speed", "rad/s")));
}

}  // namespace carom::joint_test
