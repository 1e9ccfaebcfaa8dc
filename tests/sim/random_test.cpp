#include "carom/sim/random.hpp"

#include <set>

#include "carom/math/geometry.hpp"
#include "carom/sim/sizes.hpp"
#include "support/near.hpp"

namespace carom::random_test {

TEST(Random, GivesPhiloxsPublishedAnswerForZeros) {
    Random random(0, Stream{}, 0, 0);
    EXPECT_EQ(random.uniform(), double(0x6627e8d5e169c58dULL >> 11) * 0x1p-53);
    EXPECT_EQ(random.uniform(), double(0xbc57ac4c9b00dbd8ULL >> 11) * 0x1p-53);
}

TEST(Random, EveryPartOfItsNameMatters) {
    constexpr std::uint64_t high = std::uint64_t{1} << 40;
    std::set<double> drawn;
    for (Random random :
         {Random(0, Stream::diffuse, 0, 0), Random(1, Stream::diffuse, 0, 0), Random(high, Stream::diffuse, 0, 0),
          Random(0, Stream::parting, 0, 0), Random(0, Stream::diffuse, 1, 0), Random(0, Stream::diffuse, 0, 1),
          Random(0, Stream::diffuse, 0, high)}) {
        for (int count = 0; count < 10; ++count) drawn.insert(random.uniform());
    }
    EXPECT_EQ(drawn.size(), 70U);
}

/// Checks unit directions against the mean and the mean square of their part along `axis`.
template <typename Draw>
void expect_moments(const Vec3d& axis, double mean, double mean_square, const Draw& draw) {
    constexpr int count = 20'000;
    Random random(1, Stream::launch, 0, 0);
    Vec3d sum{};
    double squares = 0;
    for (int index = 0; index < count; ++index) {
        const Vec3d direction = draw(random);
        ASSERT_NEAR(length(direction), 1, 1e-14);
        sum += direction;
        squares += square(dot(direction, axis));
    }
    EXPECT_TRUE(near(sum / count, axis * mean, 0.015));
    EXPECT_NEAR(squares / count, mean_square, 0.008);
}

TEST(Random, DirectionsFollowTheirLaws) {
    const Vec3d axis = Vec3d{2, -6, 3} / 7;
    expect_moments(axis, 0, 1.0 / 3, [](Random& random) { return random.direction(); });
    expect_moments(axis, 2.0 / 3, 0.5, [&](Random& random) { return random.cosine_direction(axis); });
    expect_moments(axis, 0.75, 7.0 / 12, [&](Random& random) { return random.cone_direction(axis, 0.5); });
}

/// The volume of the grains no wider than `diameter`, divided by the count of all grains.
double volume_passing(const SizeDistribution& sizes, double diameter) {
    constexpr int count = 20'000;
    double volume = 0;
    for (int index = 0; index < count; ++index) {
        const double radius = sizes.radius((index + 0.5) / count);
        if (2 * radius <= diameter) volume += ball_volume(radius);
    }
    return volume / count;
}

TEST(Sizes, ARangeIsEvenInRadius) {
    const SizeDistribution sizes(RadiusRange{1, 3});
    EXPECT_EQ(sizes.radius(0.25), 1.5);
    EXPECT_NEAR(sizes.mean_volume(), volume_passing(sizes, 6), 1e-6);
}

TEST(Sizes, SievingTheGrainsGivesTheTableBack) {
    const SizeDistribution sizes(std::vector<SieveRow>{{8, 1}, {5, 1}, {4, 0.7}, {2, 0.3}, {1.5, 0.3}, {1, 0.1}});
    for (const SieveRow row : {SieveRow{1, 0.1}, {1.8, 0.3}, {sqrt(8.0), 0.5}, {4, 0.7}, {5, 1}}) {
        EXPECT_NEAR(volume_passing(sizes, row.diameter) / sizes.mean_volume(), row.passing, 0.004) << row.diameter;
    }
    EXPECT_EQ(sizes.largest(), 2.5);
}

}  // namespace carom::random_test
