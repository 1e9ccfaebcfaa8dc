#include "carom/sim/motion.hpp"

#include <gmock/gmock.h>

#include "support/near.hpp"

namespace carom::motion_test {

using ::testing::DoubleNear;
using ::testing::Pointwise;

const Transformd arm{.position = {2, 0, 0}, .scale = 3};

std::vector<double> breaks_of(const Motion& motion, double from, double to) {
    std::vector<double> times;
    append_breaks(motion, from, to, times);
    return times;
}

TEST(Motion, NoneLeavesATransformAsItIs) {
    const Transformd rest{{0.1, 0.2, 0.3}, from_axis_angle<double>({1, 2, 3}, 1), 2};
    const Motion belt{.about = Vec3d{7, 8, 9}, .surface_velocity = {1, 0, 0}};
    EXPECT_EQ(moved(rest, belt, 5), rest);
    EXPECT_FALSE(moves(belt));
    EXPECT_TRUE(moves({.oscillation = {.swing = {0, 1, 0}}}));
}

TEST(Motion, SpinsInPlaceUnlessGivenAPivot) {
    Motion motion{.spin = {0, 0, pi}};
    EXPECT_TRUE(near(apply(moved(arm, motion, 0.5), {1, 0, 0}), {2, 3, 0}));
    motion.about = Vec3d{1, 0, 0};
    EXPECT_TRUE(near(apply(moved(arm, motion, 0.5), {1, 0, 0}), {1, 4, 0}));
}

TEST(Motion, VelocityCarriesThePivotSoAWheelRolls) {
    const Motion wheel{.velocity = {2, 0, 0}, .spin = {0, 0, -2}, .about = Vec3d{0, 1, 0}};
    EXPECT_TRUE(near(moved({}, wheel, 0.7).position, {1.4 - std::sin(1.4), 1 - std::cos(1.4), 0}));
}

TEST(Motion, OscillatesAndSwingsWithOneSine) {
    const Motion motion{.about = Vec3d{}, .oscillation = {{0, 0, 0.1}, {0, 0, 0.5}, 3, 0.2}};
    const double height = std::sin(2 * pi * 3 * 0.4 + 0.2);
    EXPECT_TRUE(
        near(moved(arm, motion, 0.4).position, {2 * std::cos(height / 2), 2 * std::sin(height / 2), height / 10}));
}

TEST(Motion, WaitsForItsStartAndComesUpToSpeedSmoothly) {
    const Motion motion{.velocity = {1, 0, 0}, .start = 2, .ramp = 4};
    const auto x = [&](double time) { return moved({}, motion, time).position.x; };
    EXPECT_EQ(x(2), 0);
    EXPECT_DOUBLE_EQ(x(10), 6);
    for (const double time : {1.0, 2.0, 2.5, 4.0, 5.9, 6.0, 7.0}) {
        EXPECT_NEAR((x(time + 1e-5) - x(time - 1e-5)) / 2e-5, pace(motion, time), 1e-8) << time;
    }
}

TEST(Motion, KeyframesBlendEvenlyAndHoldAtBothEnds) {
    const Motion motion{.keyframes = {{1, {0, 1, 0}, {}}, {3, {0, 5, 0}, from_axis_degrees<double>({0, 0, 1}, 120)}}};
    EXPECT_TRUE(near(apply(moved(arm, motion, 0), {1, 0, 0}), {3, 1, 0}));
    EXPECT_TRUE(near(apply(moved(arm, motion, 2.5), {1, 0, 0}), {0, 7, 0}));
    EXPECT_TRUE(near(moved(arm, motion, 99).position, {0, 5, 0}));
    EXPECT_NEAR(turn_rate(motion, 2), pi / 3, 1e-12);
    EXPECT_EQ(turn_rate(motion, 4), 0);
}

TEST(Motion, ALoopRepeatsFromItsFirstKeyframe) {
    const Motion motion{.keyframes = {{1, {}, {}}, {2, {4, 0, 0}, {}}, {4, {}, {}}}, .loop = true, .start = 10};
    EXPECT_TRUE(near(moved({}, motion, 10.5).position, {}));
    EXPECT_TRUE(near(moved({}, motion, 311.5).position, {2, 0, 0}));
    EXPECT_TRUE(near(moved({}, motion, 313.5).position, {1, 0, 0}));
    EXPECT_THAT(breaks_of(motion, 0, 17), Pointwise(DoubleNear(1e-12), {10, 11, 12, 14, 15}));
    EXPECT_THAT(breaks_of(motion, 311, 315.5), Pointwise(DoubleNear(1e-12), {312, 314, 315}));
}

TEST(Motion, AKeyframeInTheRampIsPassedLate) {
    const Motion motion{.keyframes = {{0, {}, {}}, {0.25, {1, 0, 0}, {}}, {9, {}, {}}}, .ramp = 2};
    const std::vector<double> times = breaks_of(motion, 0, 1.9);
    ASSERT_EQ(times.size(), 1U);
    EXPECT_TRUE(near(moved({}, motion, times[0]).position, {1, 0, 0}));
}

}  // namespace carom::motion_test
