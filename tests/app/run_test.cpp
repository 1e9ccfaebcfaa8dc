#include <gmock/gmock.h>

#include "app/shell.hpp"

namespace carom {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class RunCommand : public ::testing::Test {
protected:
    RunCommand() {
        // The first ball meets the floor at 0.5 s and 2 m/s, and the second at 0.8 s and 1.25 m/s.
        folder.write("s.toml", R"(world = { duration = 1, gravity = [0, 0, 0] }
            colliders = [{ name = "floor", shape = "plane" }]
            particles = [{ position = [0, 1.1, 0], velocity = [0, -2, 0], radius = 0.1 },
                         { name = "slow", position = [1, 1.1, 0], velocity = [0, -1.25, 0], radius = 0.1 }])");
        folder.write("heap.toml", R"(world.duration = 0.6
            colliders = [{ shape = "box", size = [0.2, 0.2, 0.2], hollow = true, spin = { axis = [0, 0, 1], rpm = 20 } }]
            particles = [{ fill = { min = [-0.1, -0.1, -0.1], max = [0.1, 0.1, 0.1] }, count = 40, radius = 0.02 }])");
    }

    Outcome run(const std::string& command) { return shell(folder, command); }
    [[nodiscard]] std::string file(std::string_view name) const { return contents_of(folder / name); }

    Scratch folder;
};

TEST_F(RunCommand, ListsIgnoredColumnsAndWritesMaterialsOnRequest) {
    folder.write("seeds.csv", "x,y,z,r,material,charge\n0,0,0,0.5,glass,1\n2,0,0,0.5,,1\n");
    folder.write("seeds.toml", R"(world = { duration = 0.01, gravity = [0, 0, 0] }
        materials.glass.density = 6
        particles = [{ file = "seeds.csv" }]
        script = [{ time = 9, action = "add_particles", file = "late.csv" }])");
    folder.write("late.csv", "x,y,z,r,note\n");
    const std::string warnings =
        "warning: late.csv:1: ignored the column 'note'\nwarning: seeds.csv:1: ignored the column 'charge'\n";
    EXPECT_EQ(run("carom inspect seeds.toml").err, warnings);
    EXPECT_EQ(run("carom run seeds.toml --state f.csv --state-materials").err, warnings);
    EXPECT_THAT(file("f.csv"), ContainsRegex("radius,mass,material\n.*,0.5,3.14159[0-9]*,glass\n.*,523.59[0-9]*,\n"));
    EXPECT_THAT(run("carom run seeds.toml --state-materials").err, HasSubstr("needs --state"));
}

TEST_F(RunCommand, WritesEventsStateAndASummary) {
    const Outcome done = run("carom run --set world.dt=0.03125 s.toml --events e.csv --state f.csv --json");
    EXPECT_EQ(done.status, 0);
    EXPECT_EQ(done.err, "");
    EXPECT_THAT(done.out,
                AllOf(StartsWith(R"({"steps":32,"time":1.0,"particles":2,"events":{"impact":2,)"),
                      ContainsRegex(R"("hash":"[0-9a-f]{16}","ending":"finished","load_seconds":.*"step_seconds":)")));
    EXPECT_THAT(file("e.csv"), AllOf(HasSubstr(",impact,0,floor,"), HasSubstr(",impact,1,floor,")));
    EXPECT_THAT(file("f.csv"), StartsWith("id,x,y,z,"));
}

TEST_F(RunCommand, EachFilterNarrowsTheLogAndTheSummaryStepsAside) {
    for (const std::string filter :
         {"--particle slow", "--particle 1 --collider floor", "--after 0.6 --kind impact --kind rest"}) {
        const Outcome done = run("carom run s.toml --events - " + filter);
        EXPECT_THAT(done.out, AllOf(HasSubstr(",impact,1,"), Not(HasSubstr(",impact,0,")), Not(HasSubstr("hash"))))
            << filter;
        EXPECT_THAT(done.err, HasSubstr("2 impact"));
    }
    for (const std::string filter : {"--min-speed 1.5", "--before 0.6"}) {
        EXPECT_THAT(run("carom run s.toml --events - " + filter).out,
                    AllOf(HasSubstr(",impact,0,"), Not(HasSubstr(",impact,1,"))));
    }
    EXPECT_THAT(run("carom run s.toml --events - --kind rest").out, Not(HasSubstr("impact")));
}

TEST_F(RunCommand, WithoutAGpuCudaIsRefusedAndNotReplacedByTheCpu) {
    const Outcome done = run("CUDA_VISIBLE_DEVICES= carom run s.toml --device cuda");
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("no CUDA"));
}

TEST_F(RunCommand, ARecordingFromTheGpusKernelsReplaysOnTheCpu) {
    const std::string scene = CAROM_SOURCE_DIR "/scenes/fountain.toml";
    const Outcome done =
        run("carom run '" + scene + "' --duration 1 --device cuda-emulated --record r.carom && carom replay r.carom");
    EXPECT_EQ(done.status, 0) << done.err;
}

TEST_F(RunCommand, BadUsageExitsWithTwoAndLeavesOldFilesAlone) {
    const std::string scene = file("s.toml");
    for (const auto& [arguments, words] :
         std::vector<std::pair<std::string, std::string>>{{"absent.toml", "absent.toml"},
                                                          {"s.toml --evnts e.csv", "did you mean '--events'"},
                                                          {"s.toml s.toml", "too many"},
                                                          {"s.toml --device gpu", "cpu or cuda"},
                                                          {"s.toml --threads -1", "--threads"},
                                                          {"s.toml --set world.dt=0", "'dt'"},
                                                          {"s.toml --events e.csv --collider flor", "'floor'"},
                                                          {"s.toml --kind impact", "needs --events"},
                                                          {"s.toml --events s.toml/e.csv", "e.csv"},
                                                          {"s.toml --events ./s.toml", "reads that file"},
                                                          {"s.toml --events ./old.csv", "share one file"}}) {
        folder.write("old.csv", "precious");
        folder.write("old.carom", "precious");
        const Outcome done = run("carom run --state old.csv --record old.carom " + arguments);
        EXPECT_EQ(done.status, 2) << arguments;
        EXPECT_THAT(done.err, HasSubstr(words));
        EXPECT_EQ(file("old.csv") + file("old.carom") + file("s.toml"), "preciousprecious" + scene) << arguments;
    }
    EXPECT_THAT(run("carom rnu").err, HasSubstr("did you mean 'run'"));
    EXPECT_THAT(run("carom run --help").out, HasSubstr("Examples:"));
}

TEST_F(RunCommand, AVtkSeriesReplacesAnOlderOneWholeOrNotAtAll) {
    ASSERT_EQ(run("carom run s.toml --vtk v.pvd && touch v_frames/particles_mine.vtp && cp -r v_frames before").status,
              0);
    EXPECT_EQ(run("carom run heap.toml --vtk v.pvd --state /dev/full").status, 2);
    EXPECT_EQ(run("diff -r before v_frames").status, 0);
    EXPECT_EQ(run("carom run heap.toml --vtk v.pvd --duration 0 >/dev/null && LC_ALL=C ls v_frames").out,
              "colliders_00000.vtp\ncontacts_00000.vtp\nparticles_00000.vtp\nparticles_mine.vtp\n");
}

TEST_F(RunCommand, AFullDiskIsAnError) {
    for (const std::string output : {"--events", "--state", "--record"})
        EXPECT_EQ(run("carom run s.toml " + output + " /dev/full").status, 2) << output;
}

TEST_F(RunCommand, WhicheverOutputFailsEveryOlderFileStays) {
    const std::vector<std::string> outputs{"events", "state", "measurements", "xyz", "record"};
    for (const std::string& failing : outputs) {
        std::string command = "carom run s.toml --set 'measurements=[{ kind = \"region\" }]' --vtk v.pvd";
        for (const std::string& output : outputs) {
            folder.write(output, "precious");
            command += " --" + output + " " + (output == failing ? "/dev/full" : output);
        }
        EXPECT_EQ(run(command).status, 2) << failing;
        EXPECT_EQ(run("cat events state measurements xyz record").out, "preciouspreciouspreciouspreciousprecious");
        EXPECT_EQ(run("ls | grep 'part\\|older\\|^v'").out, "") << failing;
    }
}

TEST_F(RunCommand, AFailedRunKeepsTheOlderRecordingAndItsOwnBesideIt) {
    ASSERT_EQ(run("carom run s.toml --record r.carom && cp r.carom before").status, 0);
    EXPECT_THAT(run("ulimit -f 20; carom run heap.toml --duration 9 --record r.carom").err, HasSubstr("too large"));
    EXPECT_EQ(file("r.carom"), file("before"));
    EXPECT_THAT(run("carom replay r.carom.failed").err, HasSubstr("cut short"));
    EXPECT_EQ(run("rm r.carom.failed; carom run heap.toml --record r.carom >/dev/null && ls r.*").out, "r.carom\n");
}

TEST_F(RunCommand, ASummaryThatCannotBeWrittenIsAnError) {
    ASSERT_EQ(run("carom run s.toml --record r.carom && carom test --update s.toml").status, 0);
    for (const std::string command : {"run s.toml", "run s.toml --json", "replay r.carom", "inspect r.carom",
                                      "test s.toml", "diff r.carom r.carom"}) {
        const Outcome done = run("carom " + command + " >/dev/full");
        EXPECT_EQ(done.status, 2) << command;
        EXPECT_THAT(done.err, HasSubstr("cannot write")) << command;
    }
    EXPECT_EQ(run("carom run s.toml --events - 2>/dev/full").status, 2);
}

TEST_F(RunCommand, AClosedPipeIsAnErrorAndLeavesNoDraft) {
    const Outcome done =
        run("carom run heap.toml --duration inf --state f.csv --vtk v.pvd --events - | true; exit ${PIPESTATUS[0]}");
    EXPECT_EQ(done.status, 2);
    EXPECT_THAT(done.err, HasSubstr("Broken pipe"));
    EXPECT_EQ(run("ls").out, "heap.toml\ns.toml\n");
}

TEST_F(RunCommand, WhatIsMeantForAClosedStreamDoesNotEndUpInAnotherOutput) {
    for (const std::string options :
         {"--events e.csv --state - >&-", "--xyz f.xyz --events - >&-", "--events e.csv --state /dev/stderr 2>&-"}) {
        EXPECT_EQ(run("carom run s.toml " + options).status, 2) << options;
        EXPECT_EQ(run("ls").out, "heap.toml\ns.toml\n") << options;
    }
}

TEST_F(RunCommand, MissingOutputFoldersAreMade) {
    ASSERT_EQ(run("carom run s.toml --state a/b/f.csv --record c/d/r.carom --vtk e/f/v.pvd").status, 0);
    EXPECT_EQ(run("ls a/b/f.csv c/d/r.carom e/f/v.pvd e/f/v_frames/particles_00000.vtp").status, 0);
}

TEST_F(RunCommand, WarnsOfAnEmitterWithNoRoom) {
    const Outcome done =
        run("carom run s.toml --set 'emitters=[{ name = \"tap\", position = [5, 5, 5], burst = 4, radius = 0.1 }]'");
    EXPECT_EQ(done.status, 0);
    EXPECT_THAT(done.err, HasSubstr("emitter 'tap' has had no room for 3 particles"));
}

TEST_F(RunCommand, AReplayAndAContinuedRecordingGiveTheBitsOfOneRun) {
    ASSERT_EQ(run("carom run heap.toml --state whole.csv --events whole.events --threads 1").status, 0);
    ASSERT_EQ(
        run("carom run heap.toml --duration 0.35 --record a.carom --snapshot-interval 0.1 && rm heap.toml").status, 0);
    EXPECT_THAT(run("carom run a.carom").err, HasSubstr("--duration"));
    EXPECT_THAT(run("carom run a.carom --duration 1 --set world.seed=2").err, HasSubstr("only world.duration"));

    ASSERT_EQ(run("carom run a.carom --duration 0.6 --record b.carom --state continued.csv").status, 0);
    EXPECT_EQ(file("continued.csv"), file("whole.csv"));
    ASSERT_EQ(run("carom replay b.carom --from 0.4 --state replayed.csv --events late.events --threads 3").status, 0);
    EXPECT_EQ(file("replayed.csv"), file("whole.csv"));
    const std::string late = run("tail -n +2 late.events").out;
    EXPECT_THAT(late, StartsWith("0.4"));
    EXPECT_EQ(late, run("awk -F, 'NR > 1 && $1 >= 0.4' whole.events").out);
    EXPECT_EQ(run("carom replay b.carom --from 0.7").status, 2);
}

TEST_F(RunCommand, InspectGivesTheMeasurementsAndMapsOfAnEarlierRelease) {
    const std::string inspect = "carom inspect '" CAROM_SOURCE_DIR "/tests/run/recordings/format1_history.carom' ";
    EXPECT_THAT(run(inspect + "--json").out,
                AllOf(HasSubstr(R"("measured_until":0.5,"measurements":{"drain.count":1.0,"drain.mass":5.0,)"),
                      HasSubstr(R"("map_peaks":{"tray":{"hits":1.0,)")));
    EXPECT_THAT(run(inspect).out,
                AllOf(ContainsRegex("tray.force_y +-48 N"), HasSubstr("'tray': hits 1, impulse 24,")));
    EXPECT_THAT(run(inspect + "--maps -").out, ContainsRegex("^collider,feature,[a-z_,]*\ntray,0,[^\n]*\n$"));
    EXPECT_THAT(run("carom inspect s.toml --maps m.csv").err, HasSubstr("--maps needs a recording"));
}

// Each waits until the run has committed steps, however slow the machine, and then signals it.
const std::string endless_run = R"(set -m
    carom run heap.toml --duration inf --record r.carom --state f.csv --json &
    until carom replay r.carom --json 2>/dev/null | grep -q '"steps":[1-9]'; do kill -0 $! || exit 99; sleep 0.1; done
)";

TEST_F(RunCommand, CtrlCWritesWhatThereIs) {
    const Outcome done = run(endless_run + "kill -INT $!; wait $!");
    EXPECT_EQ(done.status, 130);
    EXPECT_THAT(done.out, HasSubstr(R"("ending":"interrupted")"));
    EXPECT_EQ(run("carom replay r.carom --state again.csv").err, "");
    EXPECT_EQ(file("again.csv"), file("f.csv"));
}

TEST_F(RunCommand, ASecondRunCannotClaimTheOutputsOfTheFirst) {
    const Outcome done = run(endless_run + R"(
        carom run s.toml --state f.csv; echo "state $?"
        carom run s.toml --record r.carom; echo "record $?"
        kill -INT $!; wait $!)");
    EXPECT_THAT(done.out, StartsWith("state 2\nrecord 2\n"));
    EXPECT_THAT(done.err, AllOf(HasSubstr("f.csv: another run is"), HasSubstr("r.carom: another run is")));
    EXPECT_EQ(run("carom replay r.carom --state again.csv").err, "");
    EXPECT_EQ(file("again.csv"), file("f.csv"));
}

TEST_F(RunCommand, AKilledRunLeavesARecordingThatPlaysAndNoHalfFile) {
    folder.write("r.carom", "precious");
    ASSERT_EQ(run(endless_run + "kill -KILL $!; wait $!").status, 137);
    EXPECT_EQ(file("r.carom.older"), "precious");
    const Outcome replay = run("carom replay r.carom");
    EXPECT_EQ(replay.status, 0);
    EXPECT_THAT(replay.err, HasSubstr("cut short"));
    EXPECT_FALSE(std::filesystem::exists(folder / "f.csv"));
}

}  // namespace
}  // namespace carom
