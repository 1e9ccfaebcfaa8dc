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

TEST(Housing, HoldsPointsWhileItTurnsAnotherWay) {
    Collider housing = faceted_housing;
    housing.motion.spin = {3, -5, 0};
    expect_sealed(in_space(), housing, thin_blade, 20);
    expect_sealed(on_earth(), housing, thin_blade, 20);
}

}  // namespace
}  // namespace carom
