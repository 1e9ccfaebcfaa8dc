#include <gmock/gmock.h>

#include <algorithm>

#include "carom/check/checked_run.hpp"
#include "check/rally.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using ::testing::HasSubstr;

/// `keys` has a semicolon for each line end.
std::vector<Failure> rally_failures(std::string keys) {
    std::ranges::replace(keys, ';', '\n');
    CheckedRun checked(parse_scene(rally_scene + "[[expect]]\n" + keys), 1);
    while (checked.advance()) {
    }
    return checked.failures();
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

TEST(Expectation, AWindowThatAScriptedStopNeverOpensIsRefused) {
    const auto check = [] {
        CheckedRun checked(parse_scene(R"(particles = [{ position = [0, 1, 0] }]
            script = [{ time = 0.1, action = "stop" }]
            expect = [{ kind = "impact", after = 0.3, count = 0 }])"),
                           1);
        while (checked.advance()) {
        }
        return checked.failures();
    };
    EXPECT_THAT(refusal(check), HasSubstr("stopped the run"));
}

TEST(Expectation, AClumpHasItsOwnInertiaAndReach) {
    // Across a dumbbell of two unit spheres that touch, I = 1.4 m. Its ends are 2 m from its centre.
    CheckedRun checked(parse_scene(R"(world = { gravity = [0, 0, 0], duration = 0.1 }
        clumps.dumbbell.spheres = [[-1, 0, 0, 1], [1, 0, 0, 1]]
        particles = [{ position = [0, 0, 0], clump = "dumbbell", mass = 10, spin = [0, 0, 1] }]
        expect = [{ at = "end", kinetic_energy = 7, at_rest = false, rest_tolerance = 1.99 },
                  { at = "end", at_rest = true, rest_tolerance = 2.01 }])"),
                       1);
    while (checked.advance()) {
    }
    EXPECT_TRUE(checked.failures().empty());
}

TEST(Expectation, WhatIsTruePasses) {
    for (const char* keys : {
             "kind = 'impact'",
             "particle = 'ball'; other = 'right'; time = 0.5; point = [1.25, 0, 0]; normal = [-3, 0, 0]; impulse = 6",
             "count = 3",
             "count = [2, inf]; nth = 2; time = 2.51; tolerance = 0.02; speed = [0.9, 1.1]",
             "nth = 'last'; time = 6.5; speed = 0.6; speed_tolerance = 0.11",
             "after = 1; before = 3; count = 1",
             "min_speed = 0.9; count = 2",
             "particle = 1; count = 0",
             "particle = 'ball'; other = 1; count = 0",
             "order = [{other = 'right'}, {other = 'left'}, {other = 'right'}]",
             "after = 1; order = [{other = 'left'}, {other = 'right'}]",
             "at = 0; energy = 4; count = 2",
             "at = 0.3; particle = 'ball'; position = [0.6, 0, 0]; velocity = [2, 0, 0]; at_rest = false",
             "at = 0.9; velocity = [-0.25, 0, 0]; kinetic_energy = 1",
             "at = 'end'; particle = 1; at_rest = true",
             "at = 'end'; inside = {min = [-1, -1, -1], max = [1, 1, 1]}; count = 1",
             "at = 'end'; inside = {min = [-1, -1, -1], max = [1, 9, 1]}",
         }) {
        for (const Failure& failure : rally_failures(keys)) ADD_FAILURE() << keys << "\n" << failure.message;
    }
}

TEST(Expectation, WhatIsFalseFailsAndSaysWhatHappened) {
    for (const auto& [keys, message] : Cases{
             {"kind = 'absorb'", "absorb: expected at least 1, found none"},
             {"other = 'right'; time = 6.5",
              "the first event with 'right': expected time 6.5 +/- 6.5e-06 s, found 0.5"},
             {"time = 0.500001", "found 0.5"},
             {"count = 2", "expected a count of 2, found 3"},
             {"count = [4, inf]", "at least 4, found 3"},
             {"count = [0, 3]; kind = 'rest'; time = 1", "found none"},
             {"nth = 4", "expected at least 4, found only 3"},
             {"nth = 2; speed = 2", "expected speed 2 +/- 2e-06 m/s, found 1"},
             {"impulse = [0, 5]", "from 0 to 5 N s, found 6"},
             {"point = [1, 0, 0]; tolerance = 0.2", "0.25 away"},
             {"normal = [1, 0, 0]", "found (-1, 0, 0)"},
             {"order = [{other = 'left'}, {other = 'right'}]", "step 2 (event with 'right') came before step 1"},
             {"order = [{other = 'right'}, {kind = 'rest'}]", "step 2 (rest) never came"},
             {"at = 0.3; particle = 0; position = [0, 0, 0]", "found (0.6, 0, 0)"},
             {"at = 0.3; particle = 0; spin = [0, 0, 1]", "expected spin"},
             {"at = 'end'; at_rest = true", "particle 0, moves at 0.25 m/s"},
             {"at = 'end'; energy = 4", "found 0.0625"},
             {"at = 'end'; count = 0", "found 2"},
             {"at = 1; inside = {min = [-1, -1, -1], max = [1, 1, 1]}", "found 1 outside; particle 1 is at (0, 5, 0)"},
             {"at = 1; particle = 0; at_rest = true; [[script]]; time = 0.3; action = 'remove_particles'",
              "found none"},
             {"at = 1; count = 2; [[script]]; time = 0.3; action = 'stop'", "the run stopped at 0.3 s"},
         }) {
        const std::vector<Failure> failures = rally_failures(keys);
        ASSERT_EQ(failures.size(), 1U) << keys;
        EXPECT_THAT(failures[0].message, HasSubstr(message));
        EXPECT_EQ(failures[0].place.line, 30U);
    }
}

TEST(Expectation, AFailurePointsAtTheTimeToLookAt) {
    const Failure surplus = rally_failures("other = 'right'; count = 1").at(0);
    EXPECT_NEAR(surplus.time, 6.5, 1e-9);
    EXPECT_EQ(surplus.particle, 0U);

    const Failure absent = rally_failures("kind = 'absorb'; other = 'left'").at(0);
    EXPECT_NEAR(absent.time, 2.5, 1e-9);
    EXPECT_THAT(absent.details, ::testing::Contains(HasSubstr("2.5 s: impact of particle 0 with 'left'")));
}

TEST(Expectation, OneThatCouldNotFailIsRefused) {
    for (const auto& [keys, message] : Cases{
             {"other = 'lfet'; count = 0", "did you mean 'left'?"},
             {"particle = 2; count = 0", "scene.toml:30: particle 2 never existed"},
             {"particle = 1; other = 1; count = 0", "both particle 1, which cannot meet itself"},
             {"particle = 'ball'; other = 'ball'; count = 0", "cannot meet itself"},
             {"particle = 0; other = 'ball'; count = [0, 2]", "cannot meet itself"},
             {"other = 'frame'; count = 0", "has no surface"},
             {"after = 8; count = 0", "the scene ends at 7 s"},
             {"at = 8; count = 0", "the scene ends at 7 s"},
             {"count = [0, inf]", "checks nothing"},
             {"speed_tolerance = 1", "needs a single value of 'speed'"},
             {"position = [0, 0, 0]", "needs its time"},
             {"at = 1; kind = 'rest'", "is about events"},
             {"time = [2, 1]", "lower end first"},
             {"impluse = 1", "did you mean 'impulse'?"},
         }) {
        EXPECT_THAT(refusal([text = keys] { return rally_failures(text); }), HasSubstr(message));
    }
}

}  // namespace
}  // namespace carom
