#include "carom/render/camera.hpp"

#include <gtest/gtest.h>

#include <glm/ext.hpp>
#include <random>

#include "support/near.hpp"

namespace carom::render {
namespace {

constexpr Size wide_picture{800, 400}, tall_picture{300, 600};

/// Looks along -z from 2 m, and sees 2 m to each side across the picture's narrower way.
constexpr Camera square_on{.distance = 2, .yaw = 0, .pitch = 0, .fov = 90};

void expect_pixel(std::optional<Pixel> found, double x, double y, double tolerance = 1e-9) {
    ASSERT_TRUE(found);
    EXPECT_NEAR(found->x, x, tolerance);
    EXPECT_NEAR(found->y, y, tolerance);
}

TEST(Camera, ProjectsToKnownPixelsAtTwoAspectRatios) {
    expect_pixel(square_on.project({1, 0.5, 0}, wide_picture), 400 + 100, 200 - 50);
    expect_pixel(square_on.project({1, 0.5, 0}, tall_picture), 150 + 75, 300 - 37.5);
    expect_pixel(square_on.project({1, 0.5, -2}, wide_picture), 400 + 50, 200 - 25);
    EXPECT_FALSE(square_on.project({0, 0, 3}, wide_picture));
}

TEST(Camera, OrthographicIgnoresDepth) {
    Camera camera = square_on;
    camera.orthographic = true;
    for (const double z : {-5.0, 0.0, 5.0}) expect_pixel(camera.project({1, 0.5, z}, wide_picture), 500, 150);
}

TEST(Camera, AgreesWithGlmFromAnyPlaceAndEitherUpAxis) {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> any(-3, 3);
    const auto point = [&] { return Vec3d{any(random), any(random), any(random)}; };
    const auto to_glm = [](const Vec3d& v) { return glm::dvec3(v.x, v.y, v.z); };
    for (int trial = 0; trial < 100; ++trial) {
        const SceneCamera given{.position = point() * 10.0, .target = point(), .fov_degrees = 50};
        const Camera camera = Camera::from(given, trial % 2 == 1);
        const Vec3d seen = given.target + point() * 0.1;
        const glm::dvec3 expected =
            glm::project(to_glm(seen), glm::lookAt(to_glm(given.position), to_glm(given.target), to_glm(camera.up())),
                         glm::perspective(glm::radians(50.0), 2.0, 0.1, 100.0), glm::dvec4(0, 0, 800, 400));
        expect_pixel(camera.project(seen, wide_picture), expected.x, 400 - expected.y, 1e-7);
        EXPECT_TRUE(near(camera.eye(), given.position, 1e-9));
        EXPECT_TRUE(near(camera.unproject({expected.x, 400 - expected.y}, seen, wide_picture), seen, 1e-8));
    }
}

TEST(Camera, ZoomKeepsThePointUnderThePointer) {
    Camera camera;
    const Vec3d anchor = camera.unproject({100, 50}, camera.target, wide_picture);
    camera.zoom(0.3, anchor);
    EXPECT_DOUBLE_EQ(camera.distance, 0.3);
    expect_pixel(camera.project(anchor, wide_picture), 100, 50);
}

TEST(Camera, FramingShowsAllOfABoxAndNearlyFillsThePicture) {
    const Bounds box{{5, -1, 2}, {8, 1, 3}};
    for (const Size size : {wide_picture, tall_picture}) {
        for (const bool orthographic : {false, true}) {
            Camera camera{.orthographic = orthographic};
            camera.frame(box, size);
            double farthest = 0;
            for (const Vec3d& corner : corners(box)) {
                const Pixel pixel = camera.project(corner, size).value();
                farthest = std::max({farthest, abs(2 * pixel.x / size.width - 1), abs(2 * pixel.y / size.height - 1)});
            }
            EXPECT_GT(farthest, 0.8);
            EXPECT_LT(farthest, 1);
        }
    }
}

}  // namespace
}  // namespace carom::render
