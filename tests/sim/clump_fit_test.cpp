#include "carom/sim/clump_fit.hpp"

#include <gmock/gmock.h>

#include "carom/math/geometry.hpp"
#include "support/near.hpp"
#include "support/refusal.hpp"

namespace carom::clump_fit_test {

using ::testing::HasSubstr;
using Spheres = std::vector<ClumpSphere>;

/// Adds the surface that `point(u, v)` gives for u and v from 0 to 1. It joins up along u.
template <typename Point>
void add_surface(Mesh& mesh, const Point& point) {
    constexpr std::uint32_t steps = 32;
    const auto first = std::uint32_t(mesh.vertices.size());
    for (std::uint32_t v = 0; v <= steps; ++v) {
        for (std::uint32_t u = 0; u < steps; ++u) {
            mesh.vertices.push_back(point(double(u) / steps, double(v) / steps));
            if (v == steps) continue;
            const std::uint32_t here = first + v * steps + u, next = first + v * steps + (u + 1) % steps;
            mesh.triangles.push_back({here, next, next + steps});
            mesh.triangles.push_back({here, next + steps, here + steps});
        }
    }
}

void add_ball(Mesh& mesh, const ClumpSphere& ball) {
    add_surface(mesh, [&](double u, double v) {
        const auto around = portable::sin_cos_degrees(360 * u), down = portable::sin_cos_degrees(180 * v);
        return ball.centre + Vec3d{down.sin * around.cos, down.cos, down.sin * around.sin} * ball.radius;
    });
}

/// From -1 to 1.
Mesh cube() {
    Mesh mesh;
    for (int corner = 0; corner < 8; ++corner)
        mesh.vertices.push_back(cast<double>(Vec3<int>{corner & 1, corner >> 1 & 1, corner >> 2}) * 2 - splat(1.0));
    mesh.triangles = {{0, 2, 3}, {0, 3, 1}, {4, 5, 7}, {4, 7, 6}, {0, 1, 5}, {0, 5, 4},
                      {2, 6, 7}, {2, 7, 3}, {0, 4, 6}, {0, 6, 2}, {1, 3, 7}, {1, 7, 5}};
    return mesh;
}

TEST(ClumpFit, IsMeasuredForSpheresInAndAroundACube) {
    const ClumpFit inner = measure_fit(cube(), Spheres{{{}, 1}}), outer = measure_fit(cube(), Spheres{{{}, 2}});
    EXPECT_NEAR(inner.covered, pi / 6, 0.005);
    EXPECT_NEAR(inner.outside, 0, 0.005);
    EXPECT_EQ(outer.covered, 1);
    EXPECT_NEAR(outer.outside, 1 - 8 / ball_volume(2.0), 1e-9);
    EXPECT_NEAR(measure_fit(cube(), Spheres{{{1, 1, 0}, 1}}).outside, 0.75, 0.005);
    EXPECT_EQ(measure_fit(cube(), Spheres{{{1e14, 1e14, 0}, 1e13}}).outside, 1);
}

TEST(ClumpFit, FindsTheBallsThatAMeshWasMadeOfAndCountsTheirOverlapOnce) {
    const Spheres balls{{{100, 0, 0}, 1}, {{101, 0.5, 0}, 0.7}, {{99, 0, 2}, 0.55}};
    Mesh mesh;
    for (const ClumpSphere& ball : balls) add_ball(mesh, ball);
    const Spheres fitted = fit_spheres(mesh, 3);
    ASSERT_EQ(fitted.size(), 3U);
    for (std::size_t index = 0; index < 3; ++index) {
        EXPECT_TRUE(near(fitted[index].centre, balls[index].centre, 0.02));
        EXPECT_NEAR(fitted[index].radius, balls[index].radius, 0.02);
    }
}

TEST(ClumpFit, MoreSpheresFitARingBetterAtItsVolumeAndNoneIsTiny) {
    Mesh ring;
    add_surface(ring, [](double u, double v) {
        const auto around = portable::sin_cos_degrees(360 * u), tube = portable::sin_cos_degrees(360 * v);
        return Vec3d{(3 + tube.cos) * around.cos, tube.sin, (3 + tube.cos) * around.sin};
    });
    double covered = 0;
    for (const std::size_t count : {4, 10, 20}) {
        const Spheres fitted = fit_spheres(ring, count);
        EXPECT_EQ(fitted.size(), count);
        EXPECT_NEAR(mass_properties(fitted).volume / abs(measure(ring).volume), 1, 1e-3);
        EXPECT_GT(fitted.back().radius, 0.5);
        const double before = std::exchange(covered, measure_fit(ring, fitted).covered);
        EXPECT_GT(covered, before);
    }
    EXPECT_GT(covered, 0.95);
}

TEST(ClumpFit, TrianglesMayFaceEitherWayAndOneMayBeMissing) {
    Mesh inward = cube(), mixed = cube(), holed = cube();
    for (auto& corners : inward.triangles) std::swap(corners[0], corners[1]);
    mixed.triangles[3] = inward.triangles[3];
    holed.triangles.pop_back();
    for (const Mesh& mesh : {inward, mixed, holed}) {
        const Spheres fitted = fit_spheres(mesh, 1);
        EXPECT_NEAR(ball_volume(fitted[0].radius), 8, 1e-3);
        EXPECT_TRUE(near(fitted[0].centre, {}, 0.05));
    }
}

TEST(ClumpFit, RefusesAMeshWithNoInsideAndASillyCount) {
    const auto attempt = [](const Mesh& mesh, std::size_t count) {
        return refusal([&] { static_cast<void>(fit_spheres(mesh, count)); });
    };
    Mesh trough = cube();
    trough.triangles.resize(6);
    EXPECT_THAT(attempt(trough, 5), HasSubstr("too open"));
    trough.triangles.resize(2);
    EXPECT_THAT(attempt(trough, 5), HasSubstr("flat"));
    EXPECT_THAT(attempt({}, 5), HasSubstr("flat"));
    EXPECT_THAT(attempt(cube(), 0), HasSubstr("from 1 to 1000"));
    EXPECT_THAT(attempt(cube(), 1001), HasSubstr("from 1 to 1000"));
}

}  // namespace carom::clump_fit_test
