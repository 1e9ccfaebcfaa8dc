#include "physics/fixture.hpp"

namespace carom {
namespace {

const Vec3d far_out{1e9, 0, 0};

TEST(FarColliders, DoNotSwellABallOrAPoint) {
    const std::vector<Collider> far_ones{{.shape = shape::Sphere{}, .transform = {far_out}},
                                         {.shape = tiled_square(1, 2), .transform = {far_out}},
                                         {.shape = shape::Box{}, .transform = {far_out}, .motion = {.spin = {0, 1, 0}}},
                                         plane_at(far_out, {-1, 0, 0}),
                                         plane_at(far_out, {-1, 0, 0}, {.velocity = {-1, 0, 0}})};
    for (const Collider& far_one : far_ones) {
        for (const double radius : {5e-4, 1e-6, 0.0}) {
            Lab lab(on_earth(), {ground, far_one}, {{.position = {0, 0.1, 0}, .radius = radius}});
            lab.run(1);
            EXPECT_NEAR(lab.particle(0).position.y, radius, 1e-9);
        }
    }
}

TEST(FarColliders, ASmallBallKeepsItsSizeOnAHugeOne) {
    Lab lab(on_earth(), {{.shape = shape::Box{{2e9, 2, 2e9}}, .transform = {{0, -1, 0}}}},
            {{.position = {0, 0.1, 0}, .radius = 5e-4}});
    lab.run(1);
    EXPECT_NEAR(lab.particle(0).position.y, 5e-4, 5e-7);
}

TEST(FarColliders, StopAPointThatReachesThemInOneStepAtASeam) {
    const Collider sheet{.shape = tiled_square(1, 8),
                         .transform = {far_out, from_rotation_vector(Vec3d{0.3, 0.2, 1.1})}};
    std::vector<Particle> points;
    const shape::Surface seams = tiled_square(0.75, 6);
    for (const Vec3d& corner : seams.mesh->vertices)
        points.push_back({.velocity = apply(sheet.transform, corner) * 1.7});
    Lab lab(in_space(elastic, 1), {sheet}, points);
    for (const Particle& point : points) {
        const std::optional<Touch> touch = lab.sweep({}, point.velocity);
        EXPECT_NEAR(touch.value_or(Touch{}).distance, length(point.velocity) / 1.7, 0.01);
    }
    lab.run(1);
    EXPECT_EQ(lab.log().size(), points.size());
    for (const Event& impact : lab.log()) EXPECT_NEAR(impact.time, 1 / 1.7, 1e-11);
}

}  // namespace
}  // namespace carom
