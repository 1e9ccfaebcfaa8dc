#include "carom/sim/tolerances.hpp"
#include "physics/fixture.hpp"

namespace carom {
namespace {

const Collider round_housing{.shape = shape::Sphere{0.5, true}};
const Collider faceted_housing{.shape = shape::Tube{.radius = 0.5, .top_radius = 0.5, .caps = true}};
const Collider square_housing{.shape = shape::Box{{0.8, 0.8, 0.8}, true}};

/// Spins a blade that cuts through the housing on all sides, and expects each point to stay on its side of both.
void expect_sealed(const WorldSettings& settings, const Collider& housing, const Shape& blade, double rate) {
    constexpr std::size_t count = 60;
    Lab lab(settings, {housing, {.shape = blade, .motion = {.spin = {0, rate, 0}}}});
    fill(lab, {.box = {{-0.2, -0.2, 0.05}, {0.2, 0.2, 0.25}}, .count = count, .speed = 5});
    lab.run_unlogged(0.6);
    EXPECT_EQ(lab.particle_count(), count);
    for (const Particle& point : lab.particles()) {
        EXPECT_GT(apply(inverse(lab.pose(1)), point.position).z, 0);
        // A ray from the middle meets the housing before it reaches a point that has got out.
        const Vec3d inward = point.position * (1 - 1e-9);
        const std::optional<Touch> wall = Lab(settings, {housing}).sweep({}, apply(inverse(lab.pose(0)), inward));
        EXPECT_FALSE(wall.has_value());
    }
}

const shape::Box thick_blade{{1.6, 1.6, 0.02}};
const shape::Wall thin_blade{{-1, 0}, {1, 0}};

TEST(Housing, ElasticPointsStayBetweenItAndAVane) {
    for (const Collider& housing : {round_housing, faceted_housing, square_housing}) {
        expect_sealed(in_space(), housing, thick_blade, 2 * pi);
        expect_sealed(in_space(), housing, thin_blade, 100);
    }
}

TEST(Housing, PointsThatAVaneDragsAlongItAreNotCrushed) {
    for (const Collider& housing : {round_housing, faceted_housing, square_housing}) {
        expect_sealed(on_earth(), housing, thick_blade, 2 * pi);
        expect_sealed(on_earth({.restitution = 0, .friction = 0}), housing, thin_blade, 100);
    }
}

TEST(Housing, APointInTheCornerOfAFastVaneDoesNotRattle) {
    constexpr double rate = 300;
    Lab lab({}, {round_housing, {.shape = thick_blade, .motion = {.spin = {0, rate, 0}}}},
            {{.position = {0.1, 0, 0.2}}});
    lab.run_unlogged(0.05);
    lab.run(0.1);
    // The errors of its chords cause some impacts, but fewer than the vane's path has segments.
    EXPECT_LT(double(lab.log().size()), rate * 0.1 / tolerance::segment_turn);
    EXPECT_NEAR(length(lab.particle(0).position), 0.5, 1e-4);
}

TEST(Housing, HoldsPointsWhileItTurnsAnotherWay) {
    Collider housing = faceted_housing;
    housing.motion.spin = {3, -5, 0};
    expect_sealed(in_space(), housing, thin_blade, 20);
    expect_sealed(on_earth(), housing, thin_blade, 20);
}

}  // namespace
TEST(Housing, BallsKnockNoPointThroughAThinWallThatAccelerates) {
    const Motion shaking{.oscillation = {.amplitude = {0.004, 0.01, 0}, .frequency = 4}};
    const Motion turning{.spin = {0, 0, 5}};
    for (const Motion& motion : {shaking, turning}) {
        Lab lab(on_earth(), {{.shape = shape::Tube{0.05, 0.05, 0.1, 12, true}, .motion = motion}});
        fill(lab, {.inside = 0, .count = 12, .sizes = RadiusRange{0.01, 0.01}, .speed = 0.5});
        Fill points{.inside = 0, .count = 100};
        points.particle.mass = 1e-4;
        fill(lab, points);
        lab.run_unlogged(1);
        EXPECT_EQ(lab.particle_count(), 112U);
        for (const Particle& particle : lab.particles()) {
            const Vec3d own = apply(inverse(lab.pose(0)), particle.position);
            ASSERT_LE(max(std::hypot(own.x, own.z), abs(own.y)), 0.05) << particle.id;
        }
    }
}

}  // namespace carom
