#include <gmock/gmock.h>

#include "carom/carom.hpp"
#include "carom/math/geometry.hpp"
#include "carom/sim/random.hpp"

namespace carom::clump_test {

using Spheres = std::vector<ClumpSphere>;

void expect_near(const MassProperties& found, const MassProperties& wanted, double tolerance) {
    EXPECT_NEAR(found.volume / wanted.volume, 1, tolerance);
    EXPECT_NEAR(ball_volume(found.radius) / wanted.volume, 1, tolerance);
    EXPECT_LE(length(found.centre - wanted.centre), tolerance * found.radius);
    for (std::size_t column = 0; column < 3; ++column) {
        EXPECT_LE(length(found.inertia.columns[column] - wanted.inertia.columns[column]),
                  tolerance * length(wanted.inertia.columns[column]));
    }
}

Mat3d diagonal(double x, double y, double z) { return {{{{x, 0, 0}, {0, y, 0}, {0, 0, z}}}}; }

/// By the union of the spheres' chords along each of many parallel lines, which fill the cube from -2 to 2.
MassProperties by_chords(const Spheres& spheres, int lines) {
    const double pitch = 4.0 / lines;
    double volume = 0;
    Vec3d first{};
    Mat3d second{.columns = {}};
    for (int line = 0; line < lines * lines; ++line) {
        const int row = line / lines;
        const double y = (line % lines + 0.5) * pitch - 2, z = (row + 0.5) * pitch - 2;
        std::vector<std::pair<double, double>> chords;
        for (const auto& [centre, radius] : spheres) {
            const double half = square(radius) - square(y - centre.y) - square(z - centre.z);
            if (half > 0) chords.emplace_back(centre.x - sqrt(half), centre.x + sqrt(half));
        }
        std::ranges::sort(chords);
        for (double done = -2; const auto& [low, high] : chords) {
            const double from = max(low, done), span = (done = max(done, high)) - from;
            const Vec3d middle{from + span / 2, y, z};
            const double part = span * square(pitch);
            volume += part;
            first += middle * part;
            for (int axis = 0; axis < 3; ++axis) second.columns[std::size_t(axis)] += middle * (middle[axis] * part);
            second(0, 0) += part * square(span) / 12;
        }
    }
    MassProperties whole{.volume = volume, .centre = first / volume};
    const auto spread = [&](int a, int b) { return second(a, b) / volume - whole.centre[a] * whole.centre[b]; };
    for (int a = 0; a < 3; ++a) {
        for (int b = 0; b < 3; ++b)
            whole.inertia(a, b) = (a == b ? spread(0, 0) + spread(1, 1) + spread(2, 2) : 0) - spread(a, b);
    }
    return whole;
}

TEST(MassProperties, OneSphereIsExactlyItself) {
    const MassProperties one = mass_properties(Spheres{{{7, 0.1, -3}, 0.05}});
    EXPECT_EQ(one.radius, 0.05);
    EXPECT_EQ(one.centre, (Vec3d{7, 0.1, -3}));
    expect_near(one, {ball_volume(0.05), 0, one.centre, Mat3d{} * 0.001}, 1e-15);
}

TEST(MassProperties, TouchingSpheresAddUpAndHiddenOnesAddNothing) {
    Spheres spheres{{{0.2, 1, 0}, 0.1}, {{0.4, 1, 0}, 0.1}};
    const MassProperties wanted{2 * ball_volume(0.1), 0, {0.3, 1, 0}, diagonal(0.004, 0.014, 0.014)};
    expect_near(mass_properties(spheres), wanted, 1e-14);
    spheres.insert(spheres.end(), {spheres[1], {{0.2, 1, 0}, 0.03}, {{0.45, 1, 0}, 0.05}, spheres[0]});
    expect_near(mass_properties(spheres), wanted, 1e-14);
}

TEST(MassProperties, ARodOfOverlappingSpheresMatchesItsSolidOfRevolution) {
    // With s the squared radius at x, these are the integrals of s, s^2 / 2 and s x^2 along the axis.
    const double volume = 19.0 / 6, along = 331.0 / 240, axial = 1546.0 / 480;
    const double across = (along / 2 + axial) / volume;
    const MassProperties rod = mass_properties(Spheres{{{-1, 0, 0}, 1}, {{0, 0, 0}, 1}, {{1, 0, 0}, 1}});
    expect_near(rod, {volume * pi, 0, {}, diagonal(along / volume, across, across)}, 1e-12);
}

TEST(MassProperties, SpheresThatShareACircleCountOnce) {
    const Vec3d axis = normalized(Vec3d{1, 2, 3});
    Spheres spheres{{axis, sqrt(2.0)}, {-axis, sqrt(2.0)}};
    const MassProperties ends = mass_properties(spheres);
    spheres.insert(spheres.end(), {{{}, 1}, {axis / 2, sqrt(1.25)}});
    expect_near(mass_properties(spheres), ends, 1e-9);
}

TEST(MassProperties, ALatticeKeepsItsSymmetryWhereManySpheresMeetInAPoint) {
    for (const double radius : {sqrt(0.5), sqrt(0.75), 1.0, 20.0}) {
        Spheres spheres;
        for (int site = 0; site < 1000; ++site)
            spheres.push_back({cast<double>(Vec3<int>{site % 10, site / 10 % 10, site / 100}), radius});
        if (radius != 1) std::erase_if(spheres, [](const ClumpSphere& sphere) { return max_norm(sphere.centre) > 3; });
        const MassProperties found = mass_properties(spheres);
        expect_near(found, {found.volume, 0, spheres.back().centre / 2, Mat3d{} * found.inertia(0, 0)}, 1e-7);
    }
}

TEST(MassProperties, RandomUnionsMatchASumOfChords) {
    for (const std::uint32_t count : {2U, 5U, 12U, 40U}) {
        Random random(1, Stream::fill_place, count, 0);
        Spheres spheres(count);
        for (ClumpSphere& sphere : spheres)
            sphere = {random.in_box({splat(-0.7), splat(0.7)}), 0.3 + 0.9 * random.uniform()};
        expect_near(mass_properties(spheres), by_chords(spheres, 250), 5e-4);
    }
}

TEST(ClumpSurvey, CountsTrueVolumesAndTheEnergyOfSpinAboutTurnedAxes) {
    World world({.clumps = {{"dumbbell", {{{-1, 0, 0}, 1}, {{1, 0, 0}, 1}}}}});
    world.add_particle({.position = {9, 0, 0}, .spin = {0, 0, 2}, .radius = 0.5, .mass = 10});
    const Survey ball = world.survey();
    // Twice its own size and turned upright, it has the inertias 0.4 * 4 about y and 1.4 * 4 about x, over its mass.
    world.add_particle({.position = {0, 1, 0},
                        .velocity = {0, 0, 5},
                        .spin = {3, 2, 0},
                        .radius = 2 * std::cbrt(2.0),
                        .mass = 7,
                        .clump = 0,
                        .orientation = from_axis_degrees<double>({0, 0, 1}, 90)});

    const Survey both = world.survey();
    EXPECT_EQ(both.count, 2);
    EXPECT_NEAR(both.volume, ball.volume + 2 * ball_volume(2.0), 1e-12);
    EXPECT_NEAR(both.kinetic_energy, ball.kinetic_energy + 3.5 * (25 + 5.6 * 9 + 1.6 * 4), 1e-11);
    EXPECT_EQ(both.momentum, (Vec3d{0, 0, 35}));
    EXPECT_EQ(world.survey(Bounds{{8, -1, -1}, {10, 1, 1}}).kinetic_energy, ball.kinetic_energy);
}

}  // namespace carom::clump_test
