#include <gmock/gmock.h>

#include <random>

#include "carom/check/compare.hpp"
#include "carom/run/recorder.hpp"
#include "check/rally.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

using ::testing::HasSubstr;
using EventList = std::vector<NamedEvent>;
using Counts = std::array<std::uint64_t, 4>;

NamedEvent bounce(double time, ParticleId particle = 0, double speed = 1) {
    return {{.time = time, .particle = particle, .normal = {0, 1, 0}, .speed = speed}, "floor"};
}

EventDiff diff_of(const EventList& a, const EventList& b, double tolerance = 0) {
    const auto source = [](const EventList& list) -> EventSource {
        return [&list, next = std::size_t{0}]() mutable {
            return next < list.size() ? std::optional(list[next++]) : std::nullopt;
        };
    };
    return diff_events(source(a), source(b), tolerance);
}

Counts counts_of(const EventDiff& diff) { return {diff.same, diff.shifted, diff.missing, diff.extra}; }

TEST(Diff, AnInsertedEventLeavesTheLaterOnesMatched) {
    const EventDiff diff = diff_of({bounce(1), bounce(2), bounce(3)}, {bounce(1), bounce(1.5), bounce(2), bounce(3)});
    EXPECT_EQ(counts_of(diff), (Counts{3, 0, 0, 1}));
    const Failure failure = explain(diff, "a.csv", "b.csv", 0);
    EXPECT_EQ(failure.message, "the impact of particle 0 with 'floor' at 1.5 s is extra in b.csv");
    EXPECT_THAT(failure.details, ::testing::Contains(HasSubstr("  1 s: impact")));
}

TEST(Diff, AMissingAndAnExtraEventWithMatchesBetweenAreNotOneShiftedEvent) {
    EXPECT_EQ(counts_of(diff_of({bounce(1), bounce(2)}, {bounce(2), bounce(3)})), (Counts{1, 0, 1, 1}));
}

TEST(Diff, AShiftedEventIsPairedWithItsNearestTwinAndSized) {
    EXPECT_FALSE(diff_of({bounce(1), bounce(2)}, {bounce(2.01)}).first->b);

    const EventDiff diff = diff_of({bounce(1, 0, 2)}, {bounce(1, 0, 2.000000001)});
    EXPECT_EQ(counts_of(diff), (Counts{0, 1, 0, 0}));
    EXPECT_THAT(explain(diff, "a", "b", 0).details.at(0), HasSubstr("speed   2 -> 2.000000001 m/s, by +1e-09"));
}

TEST(Diff, ToleranceIsRelativeAndForgivesASwapOfNearTies) {
    const EventList a{bounce(1, 0), bounce(1 + 1e-9, 1), bounce(2, 0, 1e-17)};
    const EventList b{bounce(1, 1), bounce(1 + 1e-9, 0), bounce(2, 0, 0)};
    EXPECT_FALSE(diff_of(a, b, 1e-6).first);
    EXPECT_EQ(counts_of(diff_of(a, b, 0)), (Counts{0, 3, 0, 0}));

    NamedEvent dust = bounce(1), heavier = dust;
    dust.impulse = 1e-15;
    heavier.impulse = 1.001e-15;
    EXPECT_TRUE(diff_of({dust}, {heavier}, 1e-6).first);
}

TEST(Diff, CountsRandomEditsExactly) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 100; ++trial) {
        EventList a, b;
        Counts expected{};
        std::optional<double> first;
        for (int tick = 1; tick <= 200; ++tick) {
            const std::size_t edit = random() % 10 < 7 ? 0 : 1 + random() % 3;
            // Missing and extra events are of different particles, or two of them could be read as one that shifted.
            NamedEvent event = bounce(tick, ParticleId(2 * (random() % 3) + (edit == 3 || (edit < 2 && random() % 2))));
            if (edit != 3) a.push_back(event);
            if (edit == 1) event.time += 0.25;
            if (edit != 2) b.push_back(event);
            if (edit != 0 && !first) first = tick;
            ++expected[edit];
        }
        const EventDiff diff = diff_of(a, b);
        ASSERT_EQ(counts_of(diff), expected);
        ASSERT_EQ(diff.first->earlier().time, first);
    }
}

TEST(Diff, GoesOnPairingWhenMoreDiffersThanItsWindowHolds) {
    const auto source = [](double delay) -> EventSource {
        return [delay, tick = ParticleId{0}]() mutable {
            ++tick;
            return tick <= diff_window ? std::optional(bounce(tick + delay, tick % 1000)) : std::nullopt;
        };
    };
    EXPECT_EQ(counts_of(diff_events(source(0), source(30), 0)), (Counts{0, diff_window, 0, 0}));
}

TEST(Diff, RecordingsAreComparedByEventsAndByState) {
    const Scratch scratch;
    const auto recorded = [&](const char* name, const std::vector<std::string>& overrides) {
        const carom::Run run(parse_scene(rally_scene, "rally.toml", overrides), {.threads = 1});
        record(scratch / name, run, {}, run.last_step());
        return scratch / name;
    };
    const auto plain = recorded("plain.carom", {});
    const Comparison same = compare_files(plain, recorded("again.carom", {}));
    EXPECT_FALSE(same.difference);
    EXPECT_EQ(same.events.same, 3U);
    EXPECT_THAT(compare_files(plain, recorded("lively.carom", {"materials.default.restitution=0.6"}))
                    .difference.value()
                    .message,
                HasSubstr("with 'right' at 0.5 s changed its impulse"));
    EXPECT_THAT(
        compare_files(plain, recorded("drift.carom", {"particles.1.velocity=[0,1,0]"})).difference.value().message,
        HasSubstr("the states differ from the start, at 0 s"));
}

TEST(Diff, EveryStateOfTwoRecordingsCountsFromTheOneBeforeTheFirstStep) {
    const Scratch scratch;
    const auto difference = [&](const char* change, std::uint64_t steps) {
        record(scratch / "a.carom", carom::Run(parse_scene(rally_scene)), {}, steps);
        const std::vector<std::string> overrides{change};
        record(scratch / "b.carom", carom::Run(parse_scene(rally_scene, "rally.toml", overrides)), {}, steps);
        return compare_files(scratch / "a.carom", scratch / "b.carom").difference.value().message;
    };
    EXPECT_THAT(difference("particles.1.mass=7", 0), HasSubstr("from the start"));
    EXPECT_THAT(difference("world.gravity=[0,-1,0]", 2), HasSubstr("first differ after step 1"));
}

}  // namespace
}  // namespace carom
