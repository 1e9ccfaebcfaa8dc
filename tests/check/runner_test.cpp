#include "carom/check/scene_test.hpp"

#include <gmock/gmock.h>

#include "carom/sim/snapshot.hpp"
#include "check/rally.hpp"
#include "check/src/version_note.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Outcome = TestResult::Outcome;

TEST(SceneTest, NothingToCheckIsAnError) {
    const TestResult result = test_scene(Scratch().write("rally.toml", rally_scene));
    EXPECT_EQ(result.outcome, Outcome::error);
    EXPECT_THAT(result.summary, HasSubstr("rally.toml: has nothing to check"));
}

TEST(SceneTest, AGoldenFileHoldsWithinItsToleranceAndAfterACrlfCheckout) {
    const Scratch scratch;
    const auto scene = scratch.write("rally.toml", rally_scene);
    ASSERT_EQ(test_scene(scene, {.update = true}).outcome, Outcome::passed);
    std::string crlf;
    for (const char letter : contents_of(scratch / "rally.events.csv"))
        crlf += letter == '\n' ? "\r\n" : std::string(1, letter);
    scratch.write("rally.events.csv", crlf);

    const std::vector<std::string> nudge{"materials.default.restitution=0.500000001"};
    EXPECT_EQ(test_scene(scene, {.tolerance = 0}).outcome, Outcome::passed);
    EXPECT_EQ(test_scene(scene, {.overrides = nudge}).outcome, Outcome::passed);
    EXPECT_EQ(test_scene(scene, {.tolerance = 0, .overrides = nudge}).outcome, Outcome::failed);
    EXPECT_THAT(report_of(test_scene(scene, {.overrides = {"world.duration=3"}})),
                AllOf(HasSubstr("rally.events.csv:4: the impact of particle 0 with 'right' at 6.5 s is missing"),
                      HasSubstr("--time 6.5 --select 0 --set world.duration=3")));
}

TEST(SceneTest, AGoldenFileThatFailsAfterAnUpgradeSaysThatThePhysicsChanged) {
    const Scratch scratch;
    const auto scene = scratch.write("rally.toml", rally_scene);
    ASSERT_EQ(test_scene(scene, {.update = true}).outcome, Outcome::passed);
    EXPECT_EQ(contents_of(scratch / "rally.events.version"), std::to_string(physics_version) + "\n");
    const TestOptions changed{.overrides = {"materials.default.restitution=0.6"}};
    EXPECT_THAT(report_of(test_scene(scene, changed)),
                AllOf(HasSubstr("changed its"), ::testing::Not(HasSubstr("physics version"))));

    scratch.write("rally.events.version", "2\r\n");
    EXPECT_EQ(test_scene(scene).outcome, Outcome::passed);
    EXPECT_THAT(report_of(test_scene(scene, changed)),
                HasSubstr("The physics version changed from 2 to " + std::to_string(physics_version)));
}

TEST(SceneTest, AGoldenFileWithNoVersionIsTakenToBeFromTheFirstRelease) {
    EXPECT_EQ(note_on_version_change(std::nullopt, 3), std::nullopt);
    EXPECT_THAT(note_on_version_change(std::nullopt, 4), ::testing::Optional(HasSubstr("changed from 3 to 4")));
}

TEST(SceneTest, AFailingSceneIsNotPinned) {
    const Scratch scratch;
    const auto scene = scratch.write("it's.toml", rally_scene + "[[expect]]\ncount = 1\n");
    scratch.write("it's.events.csv", "precious");
    const TestResult result = test_scene(scene, {.update = true});
    EXPECT_EQ(result.outcome, Outcome::failed);
    EXPECT_EQ(contents_of(golden_file_of(scene)), "precious");
    EXPECT_THAT(report_of(result), AllOf(HasSubstr("it's.toml:30: "), HasSubstr(R"(it'\''s.toml' --time 2.5)")));
}

TEST(SceneTest, FoldersGiveEachSceneOnceInOrder) {
    const Scratch scratch;
    const auto b = scratch.write("b.toml", ""), a = scratch.write("a/deep.TOML", "");
    for (const char* other : {"pyproject.toml", ".git/c.toml", "empty/b.events.csv"}) scratch.write(other, "");
    const auto find = [](const std::vector<std::string>& paths) { return find_scenes(paths); };
    EXPECT_EQ(find({scratch.folder(), b}), (std::vector{a, b}));
    EXPECT_THAT(refusal([&] { return find({scratch / "empty"}); }), HasSubstr("holds no scenes"));
    EXPECT_THAT(refusal([&] { return find({scratch / "absent"}); }), HasSubstr("no such file"));
}

TEST(SceneTest, JunitCountsOutcomesAndKeepsTextAsText) {
    const std::vector<TestResult> results{{"süd.toml"},
                                          {"<a&b>.toml", Outcome::failed, "", {{.message = "\"x\"\x01\xff\uffff"}}},
                                          {"c.toml", Outcome::error, "no such key"}};
    EXPECT_THAT(junit_xml(results), AllOf(HasSubstr(R"(tests="3" failures="1" errors="1")"),
                                          HasSubstr(R"(name="süd.toml")"), HasSubstr(R"(name="&lt;a&amp;b>.toml")"),
                                          HasSubstr("<failure message=\"&quot;x&quot;\ufffd\ufffd\">"),
                                          HasSubstr(R"(<error message="no such key">)")));
}

}  // namespace
}  // namespace carom
