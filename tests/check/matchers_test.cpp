#include "carom/testing/matchers.hpp"

#include "check/rally.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom::matchers {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

EventLog rally_log() {
    Run run(parse_scene(rally_scene), {.threads = 1});
    return play(run);
}

std::string explanation(const ::testing::Matcher<const EventLog&>& matcher) {
    ::testing::StringMatchResultListener listener;
    EXPECT_FALSE(matcher.MatchAndExplain(rally_log(), &listener));
    return listener.str();
}

TEST(Matchers, EachConditionCanHoldAndCanFail) {
    const EventLog log = rally_log();
    const EventMatcher second = Impact()
                                    .of(0)
                                    .with("left")
                                    .at(2.5, 1e-9)
                                    .point({-1.25, 0, 0}, 1e-9)
                                    .normal({2, 0, 0}, 1e-9)
                                    .speed(1, 1e-9)
                                    .impulse(3, 1e-9);
    EXPECT_THAT(log, HasEvent(second));
    for (const EventMatcher& wrong :
         {second.of(1), second.with("right"), second.with_particle(1), second.between(0, 2), second.point({}, 1),
          second.normal({0, 1, 0}, 1), second.speed(2, 0.5), second.impulse(6, 1), Rest()}) {
        EXPECT_THAT(log, Not(HasEvent(wrong)));
    }
    EXPECT_THAT(log, HasEvents(2, AnyEvent().with("right")));
    EXPECT_THAT(log, HasEvents(::testing::Ge(3), Impact()));
    EXPECT_THAT(log, ::testing::ElementsAre(Impact().with("right"), second, Impact().with("right")));
    EXPECT_THAT(log, HasEventsInOrder({Impact().with("right"), second}));
}

TEST(Matchers, APairMatchesEitherWayRound) {
    World world({.gravity = {}}, {.threads = 1});
    const ParticleId entry = world.add_particle({.velocity = {100, 0, 0}, .radius = 0.5});
    const ParticleId target = world.add_particle({.position = {3, 0, 0}, .radius = 0.5});
    const EventLog log = play(world, 0.1);
    EXPECT_THAT(log, HasEvents(1, Impact().of(entry).with_particle(target).at(0.02, 1e-9)));
    EXPECT_THAT(log, HasEvents(1, Impact().of(target).with_particle(entry)));
    EXPECT_THAT(log, HasEvents(0, Impact().of(entry).with_particle(entry)));
    EXPECT_THAT(world.particle(target).velocity, IsNear({75, 0, 0}, 1e-9));
    EXPECT_THAT(world.particle(entry).velocity, Not(IsNear({75, 0, 0}, 1)));
}

TEST(Matchers, AFailureShowsTheNearestEventAndItsFault) {
    EXPECT_THAT(explanation(HasEvent(Impact().with("right").at(6, 0.1))),
                ::testing::ContainsRegex("events:\n  6.5 s: impact[^\n]*\n    expected time 6 ./- 0.1 s, found 6.5"));
    EXPECT_THAT(explanation(HasEventsInOrder({Impact().with("left"), Impact().with("right")})),
                HasSubstr("step 2 came before step 1"));
    EXPECT_THAT(explanation(HasEventsInOrder({Impact(), Crush()})), HasSubstr("step 2 never came"));
}

TEST(Matchers, AMisspeltColliderCannotPassForAbsent) {
    EXPECT_THAT(refusal([] { return HasEvents(0, Impact().with("rihgt")).Matches(rally_log()); }),
                HasSubstr("did you mean 'right'?"));
}

TEST(Matchers, ScenePassesReportsAsTheCommandDoes) {
    const Scratch scratch;
    EXPECT_TRUE(ScenePasses(scratch.write("a.toml", rally_scene + "[[expect]]\ncount = 3")));
    const auto result = ScenePasses(scratch.write("a.toml", rally_scene + "[[expect]]\ncount = 4"));
    EXPECT_FALSE(result);
    EXPECT_THAT(result.message(), HasSubstr("a.toml:30"));
}

}  // namespace
}  // namespace carom::matchers
