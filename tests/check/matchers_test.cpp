#include "carom/testing/matchers.hpp"

#include <gtest/gtest-spi.h>

#include "check/rally.hpp"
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
         {second.of(1), second.with("right"), Impact().with_particle(1), second.between(0, 2), second.point({}, 1),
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
    const ParticleId cue = world.add_particle({.velocity = {100, 0, 0}, .radius = 0.5});
    const ParticleId target = world.add_particle({.position = {3, 0, 0}, .radius = 0.5});
    const EventLog log = play(world, 0.1);
    EXPECT_THAT(log, HasEvents(1, Impact().of(cue).with_particle(target).at(0.02, 1e-9)));
    EXPECT_THAT(log, HasEvents(1, Impact().of(target).with_particle(cue)));
    EXPECT_THAT(world.particle(target).velocity, IsNear({75, 0, 0}, 1e-9));
    EXPECT_THAT(world.particle(cue).velocity, Not(IsNear({75, 0, 0}, 1)));
}

TEST(Matchers, AFailureShowsTheNearestEventAndItsFault) {
    EXPECT_THAT(explanation(HasEvent(Impact().with("right").at(6, 0.1))),
                ::testing::ContainsRegex("events:\n  6.5 s: impact[^\n]*\n    expected time 6 ./- 0.1 s, found 6.5"));
    EXPECT_THAT(explanation(HasEventsInOrder({Impact().with("left"), Impact().with("right")})),
                HasSubstr("step 2 came before step 1"));
    EXPECT_THAT(explanation(HasEventsInOrder({Impact(), Crush()})), HasSubstr("step 2 never came"));
}

/// The failures that `statement` would have added to this test.
std::vector<::testing::TestPartResult> failures_of(const std::function<void()>& statement) {
    ::testing::TestPartResultArray caught;
    {
        const ::testing::ScopedFakeTestPartResultReporter interceptor(&caught);
        statement();
    }
    std::vector<::testing::TestPartResult> failures;
    failures.reserve(std::size_t(caught.size()));
    for (int index = 0; index < caught.size(); ++index) failures.push_back(caught.GetTestPartResult(index));
    return failures;
}

std::string first_failure_of(const std::function<void()>& statement) {
    const auto failures = failures_of(statement);
    return failures.empty() ? "passed" : failures.front().message();
}

TEST(Matchers, AMatcherThatCouldNeverMatchFailsEvenWhereNoMatchIsWanted) {
    const EventLog log = rally_log();
    const std::vector<std::pair<EventMatcher, std::string>> cases{
        {Impact().with("rihgt"), "did you mean 'right'?"},
        {Impact().with("frame"), "is a group"},
        {Impact().of(77), "particle 77 never existed"},
        {Impact().with_particle(2), "particle 2 never existed"},
        {Impact().of(1).with_particle(1), "cannot meet itself"},
        {Impact().with("left").with_particle(1), "never both"},
        {Impact().between(2, 1), "range is empty"},
        {Impact().speed(1, -0.1), "tolerance is negative"},
        {Impact().normal({}, 0.1), "normal is zero"},
        {Impact().between(8, 9), "only covers the time from 0 s to 7.02 s"}};
    for (const auto& one : cases) {
        const EventMatcher& event = one.first;
        for (const ::testing::Matcher<const EventLog&>& absent : std::vector<::testing::Matcher<const EventLog&>>{
                 HasEvents(0, event), Not(HasEvent(event)), Not(HasEventsInOrder({Impact(), event})),
                 Not(::testing::Contains(event)), ::testing::Each(Not(event))}) {
            EXPECT_THAT(first_failure_of([&] { EXPECT_THAT(log, absent); }), HasSubstr(one.second));
        }
    }
}

TEST(Matchers, AMisspeltNameFailsAtItsOwnLineEvenInAnEmptyLog) {
    carom::Run run(parse_scene(rally_scene, "s.toml", std::array{std::string("world.duration=0.1")}), {.threads = 1});
    const EventLog log = play(run);
    ASSERT_TRUE(log.empty());
    const int line = __LINE__ + 1;
    const auto failures = failures_of([&] { EXPECT_THAT(log, HasEvents(0, Impact().with("rihgt"))); });
    ASSERT_EQ(failures.size(), 1U);
    EXPECT_STREQ(failures[0].file_name(), __FILE__);
    EXPECT_EQ(failures[0].line_number(), line);
}

TEST(Matchers, ContainsAndEachNoticeAMisspeltNameInAnEmptyLog) {
    using ::testing::Contains;
    using ::testing::Each;
    carom::Run run(parse_scene(rally_scene, "s.toml", std::array{std::string("world.duration=0.1")}), {.threads = 1});
    const EventLog empty = play(run);
    const auto absences = [](const EventMatcher& event) {
        return std::vector<::testing::Matcher<const EventLog&>>{Not(Contains(event)), Contains(event).Times(0),
                                                                Each(Not(event)), Each(event)};
    };
    for (const auto& absent : absences(Impact().with("rihgt")))
        EXPECT_THAT(first_failure_of([&] { EXPECT_THAT(empty, absent); }), HasSubstr("did you mean 'right'?"));
    for (const auto& absent : absences(Impact().with("right"))) EXPECT_THAT(empty, absent);
    EXPECT_THAT(first_failure_of([&] { EXPECT_THAT(empty, Each(Impact().of(77))); }), HasSubstr("never existed"));

    const EventLog log = rally_log();
    EXPECT_THAT(log, Contains(Impact().with("right")).Times(2));
    EXPECT_THAT(log, Not(Each(Impact().with("right"))));
    EXPECT_THAT(std::vector<NamedEvent>(log.begin(), log.end()), Contains(Impact().with("left")));
}

TEST(Matchers, APlayOrAnOrderThatCouldShowNothingFails) {
    World world({}, {.threads = 1}), forgetful({}, {.threads = 1, .keep_events = false});
    carom::Run run(parse_scene("world.duration = 0"), {.threads = 1});
    EXPECT_THAT(first_failure_of([&] { std::ignore = play(world, -1); }), HasSubstr("nothing can happen"));
    EXPECT_THAT(first_failure_of([&] { std::ignore = play(forgetful, 1); }), HasSubstr("does not keep its events"));
    EXPECT_THAT(first_failure_of([&] { std::ignore = play(run); }), HasSubstr("finished already"));
    EXPECT_THAT(first_failure_of([&] { std::ignore = HasEventsInOrder({}); }), HasSubstr("empty list"));
}

TEST(Matchers, JoinedLogsKnowWhatEachPartKnew) {
    World world({.gravity = {}, .materials = {{.restitution = 1}}}, {.threads = 1});
    world.add_collider({.name = "floor", .shape = shape::Plane{}});
    world.add_particle({.position = {0, 0.5, 0}, .velocity = {0, -1, 0}});
    const EventLog first = play(world, 1);
    world.add_collider({.name = "lid", .shape = shape::Plane{{0, -1, 0}}, .transform = {.position = {0, 1, 0}}});
    const ParticleId late = world.add_particle({.position = {5, 0.5, 0}});
    const EventLog second = play(world, 1);

    const EventLog log = first + second;
    EXPECT_THAT(log, ::testing::ElementsAre(Impact().with("floor").at(0.5, 1e-9), Impact().with("lid").at(1.5, 1e-9)));
    EXPECT_THAT(log, ::testing::Contains(Impact().with("lid")));
    EXPECT_THAT(log, HasEvents(0, Impact().of(late)));

    EventLog inserted = first;
    inserted.insert(inserted.end(), second.begin(), second.end());
    EXPECT_THAT(inserted, HasEventsInOrder({Impact().with("floor"), Impact().with("lid")}));
}

TEST(Matchers, IsNearShowsTheVectorAsNumbers) {
    EXPECT_THAT(first_failure_of([] {
                    EXPECT_THAT((Vec3d{1, 2.5, 3}), IsNear({1, 2, 3}, 0.1));
                }),
                ::testing::AllOf(HasSubstr("Actual: (1, 2.5, 3)"), HasSubstr("0.5 away"), Not(HasSubstr("byte"))));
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
