#include <gmock/gmock.h>

#include "app/shell.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// The first scene in the manual's page on testing, whose expectation is wrong on purpose.
std::string scene_from_the_manual() {
    const std::string page = contents_of(CAROM_SOURCE_DIR "/docs/testing.md"), fence = "```toml\n";
    const std::size_t start = page.find(fence) + fence.size();
    return page.substr(start, page.find("```", start) - start);
}

class CheckCommands : public ::testing::Test {
protected:
    void SetUp() override { folder.write("drop.toml", scene_from_the_manual()); }

    void expect(const std::string& command, int status, const ::testing::Matcher<std::string>& shown) const {
        const Outcome outcome = shell(folder, command);
        EXPECT_EQ(outcome.status, status) << command << "\n" << outcome.err;
        EXPECT_THAT(status == 2 ? outcome.err : outcome.out, shown) << command;
    }

    Scratch folder;
};

TEST_F(CheckCommands, AKeyOrAnOptionWithNoEffectGetsAWarning) {
    for (const std::string command : {"run", "test", "explain"}) {
        EXPECT_THAT(shell(folder, "carom " + command + " drop.toml --set colliders.0.ramp=1").err,
                    HasSubstr("warning: --set colliders.0.ramp=1: 'ramp' has no effect"));
    }
    EXPECT_THAT(shell(folder, "carom test drop.toml --update --exact").err, HasSubstr("no effect with --update"));
    EXPECT_EQ(shell(folder, "carom test drop.toml --exact").err, "");
}

TEST_F(CheckCommands, EachCommandListsTheIgnoredColumnsOfAParticleFile) {
    folder.write("p.csv", "x,y,z,radius,charge\n5,1,0,0.1,2\n");
    folder.write("drop.toml", scene_from_the_manual() + "[[particles]]\nfile = 'p.csv'\n");
    for (const std::string command : {"run", "inspect", "test", "explain"}) {
        EXPECT_THAT(shell(folder, "carom " + command + " drop.toml").err,
                    HasSubstr("p.csv:1: ignored the column 'charge'"))
            << command;
    }
}

TEST_F(CheckCommands, TheManualLeadsFromAFailingTestToAPassingOne) {
    expect(
        "carom test drop.toml", 1,
        AllOf(HasSubstr("drop.toml:14: "), HasSubstr("found 0.440"), HasSubstr("carom view drop.toml --time 0.440")));
    expect("sed -i s/0.4515/0.4401/ drop.toml; carom test drop.toml", 0, HasSubstr("1 passed, 0 failed"));
    expect("carom test drop.toml --update", 0, HasSubstr("wrote 2 events"));
    expect("carom test . --exact", 0, HasSubstr("2 golden events"));
    expect("carom test . --set materials.default.restitution=0.501", 1, HasSubstr("changed its impulse"));
    expect("carom test . --set materials.default.restitution=0.501 --tolerance 0.01", 0, HasSubstr("1 passed"));
}

TEST_F(CheckCommands, ABrokenSceneDoesNotHideTheOthers) {
    expect("sed s/0.4515/0.4401/ drop.toml >good.toml; echo [wrld] >bad.toml; carom test . --junit r.xml --threads 3",
           2, HasSubstr("bad.toml:1"));
    EXPECT_THAT(contents_of(folder / "r.xml"), HasSubstr(R"(tests="3" failures="1" errors="1")"));
    expect("carom test good.toml --junit -", 0, ::testing::StartsWith("<?xml"));
    expect("carom test good.toml --junit good.toml", 2, HasSubstr("good.toml"));
    expect("carom test good.toml --tolerance nan", 2, HasSubstr("tolerance"));
}

TEST_F(CheckCommands, DiffTakesTablesRecordingsAndPipes) {
    expect("carom run drop.toml --events a.csv --record a.carom; carom diff <(cat a.csv) a.carom", 0,
           HasSubstr("No difference in 2 events"));
    expect("sed 2d a.csv >b.csv; carom diff a.csv b.csv", 1, HasSubstr("1 the same, 0 shifted, 1 missing, 0 extra"));
    expect("carom diff a.csv drop.toml", 2, HasSubstr("drop.toml:1: needs a header row"));
}

TEST_F(CheckCommands, InspectDescribesMeshesScenesAndRecordings) {
    folder.write("ell.obj", contents_of(CAROM_SOURCE_DIR "/tests/fuzz/seeds/obj/ell.obj"));
    expect("carom inspect ell.obj --json", 0,
           AllOf(HasSubstr(R"("triangles":20,"min":[0.0,0.0,0.0],"max":[2.0,2.0,1.0])"),
                 HasSubstr(R"("area":14.0,"closed":true,"free_edges":0,"volume":3.0)")));
    expect("carom inspect drop.toml", 0, HasSubstr("1 (1 plane)"));
    expect("carom run drop.toml --record a.carom; carom inspect a.carom --json", 0,
           HasSubstr(R"("complete":true,"steps":240)"));
    expect("carom inspect absent.stl", 2, HasSubstr("absent.stl"));
}

TEST_F(CheckCommands, InspectSaysHowWellSpheresFitAMesh) {
    folder.write("ell.obj", contents_of(CAROM_SOURCE_DIR "/tests/fuzz/seeds/obj/ell.obj"));
    // A sphere of radius 1/2 is pi / 6 of the unit cube that holds it, and the mesh has three of those.
    folder.write("s.toml", "clumps.bead = { spheres = [[0.5, 0.5, 0.5, 0.5]], mesh = 'ell.obj' }");
    expect("carom inspect s.toml", 0,
           AllOf(HasSubstr("clump 'bead'"), HasSubstr("0.5235988"), ::testing::ContainsRegex("covered +17\\.[3-6]%")));
    expect("carom inspect s.toml --json", 0, HasSubstr(R"("clumps":{"bead":{"spheres":1,)"));
    expect("carom inspect ell.obj --spheres 3", 0, AllOf(HasSubstr("of the mesh's volume"), HasSubstr("spheres = [")));
    expect("carom inspect ell.obj --spheres 3 --json", 0, HasSubstr(R"("clump":{"spheres":3,)"));
    expect("carom inspect ell.obj --spheres 0", 2, HasSubstr("from 1 to 1000"));
    expect("carom inspect s.toml --spheres 3", 2, HasSubstr("needs a mesh"));
}

}  // namespace
}  // namespace carom
