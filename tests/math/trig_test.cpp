#include "carom/math/trig.hpp"

#include "math/samples.hpp"

namespace carom {
namespace {

/// How many of its own last places a result is from the C library's, which works in extended precision.
double ulps(double found, long double exact) {
    const double size = abs(double(exact));
    return double(abs(found - exact) / (std::nextafter(size, infinity) - size));
}

/// Of either sign, and of any size between two powers of ten.
double any_magnitude(double low, double high) {
    return std::copysign(std::pow(10, any_number(low, high)), any_number());
}

RC_GTEST_PROP(Trig, SineAndCosineAreGoodToAnUlp, ()) {
    for (int sample = 0; sample < 20; ++sample) {
        const double angle = any_magnitude(-3, 6);
        RC_ASSERT(ulps(portable::sin(angle), sinl(angle)) < 1);
        RC_ASSERT(ulps(portable::cos(angle), cosl(angle)) < 1);
    }
}

RC_GTEST_PROP(Trig, InversesAreGoodToAFewUlps, ()) {
    for (int sample = 0; sample < 20; ++sample) {
        const double y = any_magnitude(-1, 1), x = any_magnitude(-1, 1), cosine = any_number(-1, 1);
        RC_ASSERT(ulps(portable::atan2(y, x), atan2l(y, x)) < 2);
        RC_ASSERT(ulps(portable::acos(cosine), acosl(cosine)) < 3);
    }
}

RC_GTEST_PROP(Trig, PowersAndLogarithmsAreGoodToAnUlpOrTwo, ()) {
    for (int sample = 0; sample < 10; ++sample) {
        const double exponent = any_magnitude(-3, 2.8), any = any_magnitude(-320, 308), middling = any_number(0.3, 4);
        RC_ASSERT(ulps(portable::exp(exponent), expl(exponent)) < 1.1);
        RC_ASSERT(ulps(portable::log(abs(any)), logl(abs(any))) < 2);
        RC_ASSERT(ulps(portable::log(middling), logl(middling)) < 2);
        RC_ASSERT(ulps(portable::cbrt(any), cbrtl(any)) < 1.1);
    }
}

TEST(Trig, SineKeepsItsDigitsNearMultiplesOfPi) {
    for (const double angle : {pi, 2 * pi, 355.0, 1000 * pi, 103993.0}) {
        EXPECT_LT(ulps(portable::sin(angle), sinl(angle)), 1) << angle;
    }
}

TEST(Trig, AHugeAngleIsOffByLessThanItsOwnLastBit) {
    for (const double angle : {3e6, -1e9, 1e13, 1e300}) {
        const auto [sine, cosine] = portable::sin_cos(angle);
        EXPECT_NEAR(sine, std::sin(angle), abs(angle) * 0x1p-53);
        EXPECT_NEAR(square(sine) + square(cosine), 1, 1e-15);
    }
}

TEST(Trig, RightAnglesInDegreesAreExact) {
    for (int quarters = -9; quarters <= 9; ++quarters) {
        const auto [sine, cosine] = portable::sin_cos_degrees(90 * quarters);
        EXPECT_EQ(sine, std::round(std::sin(quarters * pi / 2)));
        EXPECT_EQ(cosine, std::round(std::cos(quarters * pi / 2)));
    }
    EXPECT_DOUBLE_EQ(portable::sin_cos_degrees(-750).sin, -0.5);
}

TEST(Trig, TheEndsOfEachRangeAreRight) {
    EXPECT_EQ(portable::atan2(0, 0), 0);
    EXPECT_EQ(portable::atan2(0, -1), pi);
    EXPECT_EQ(portable::atan2(-1, 0), -pi / 2);
    EXPECT_EQ(portable::acos(1), 0);
    EXPECT_EQ(portable::acos(-1), pi);
    EXPECT_EQ(portable::exp(0), 1);
    EXPECT_EQ(portable::exp(-infinity), 0);
    EXPECT_EQ(portable::exp(710), infinity);
    EXPECT_EQ(portable::log(1), 0);
    EXPECT_EQ(portable::log(0), -infinity);
    EXPECT_EQ(portable::cbrt(-27), -3);
    for (const double none : {portable::log(-1), portable::acos(2), portable::sin(infinity)}) {
        EXPECT_TRUE(std::isnan(none));
    }
}

}  // namespace
}  // namespace carom
