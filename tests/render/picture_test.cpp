#include <gtest/gtest.h>

#include "carom/render/composer.hpp"
#include "carom/render/headless.hpp"
#include "carom/render/image.hpp"
#include "carom/render/renderer.hpp"

namespace carom::render {
namespace {

/// Draws instants with red particles, from 2 m along z with a field of 90 degrees: 2 m is half the narrower side.
class Picture : public testing::Test {
protected:
    static void SetUpTestSuite() { offscreen = new OffscreenRenderer; }
    static void TearDownTestSuite() { delete offscreen; }

    Image draw(std::vector<Particle> particles, std::vector<Collider> colliders = {}) {
        Instant instant{.scenery = std::make_shared<Scenery>(Scenery{{.clumps = clumps}, std::move(colliders)}),
                        .particles = std::move(particles)};
        for (ParticleId id = 0; Particle & particle : instant.particles) particle.id = id++;
        instant.maps = maps;
        instant.joints = joints;
        instant.place_colliders();
        instant.named_sets = named_sets;
        Composer composer(instant, {.named_sets = {"set"}, .look = look}, robust_bounds(instant.particles));
        instant.time = elapsed;
        offscreen->renderer.load(composer.compose(instant, settings.style, settings.camera.target));
        calls = offscreen->renderer.draw(settings);
        return read_image(settings.size);
    }

    [[nodiscard]] std::optional<Pick> pick(double x, double y) const {
        return offscreen->renderer.pick(settings, {x, y});
    }

    struct OffscreenRenderer {
        HeadlessContext context;
        Renderer renderer;
    };
    static inline OffscreenRenderer* offscreen = nullptr;

    DrawSettings settings{.camera = {.distance = 2, .yaw = 0, .pitch = 0, .fov = 90},
                          .style = {.colour_by = ColourBy::material, .grid = false, .shadows = false},
                          .size = {240, 120}};
    Look look{.materials = {{.colour = Colour{255, 0, 0}}}};
    std::vector<IdRange> named_sets;
    std::vector<SurfaceMap> maps;
    std::vector<Clump> clumps;
    std::vector<JointState> joints;
    double elapsed = 0;
    int calls = 0;
};

bool is_red(Colour colour) { return colour.red > 40 && colour.red > 1.5 * colour.blue; }

/// The box round the red pixels, in x and y.
Bounds red_patch(const Image& image) {
    Bounds patch;
    for (int y = 0; y < image.size.height; ++y) {
        for (int x = 0; x < image.size.width; ++x) {
            if (is_red(image.at(x, y))) patch.include({{double(x), double(y), 0}, {x + 1.0, y + 1.0, 0}});
        }
    }
    return patch;
}

TEST_F(Picture, ABallCoversKnownPixelsAtTwoAspectRatios) {
    for (const Size size : {Size{240, 120}, Size{120, 200}}) {
        settings.size = size;
        // Sight lines graze the ball at asin(r / d) to either side of the one through its centre.
        const double bearing = std::atan2(1, 2), spread = std::asin(0.5 / std::hypot(1, 2));
        const Bounds patch = red_patch(draw({{.position = {1, 0, 0}, .radius = 0.5}}));
        EXPECT_NEAR(patch.low.x, size.width / 2.0 + 60 * std::tan(bearing - spread), 1);
        EXPECT_NEAR(patch.high.x, size.width / 2.0 + 60 * std::tan(bearing + spread), 1);
        EXPECT_NEAR(patch.centre().y, size.height / 2.0, 0.5);
    }
}

TEST_F(Picture, AParticlesOpacityBlendsItWithWhatLiesBehind) {
    const std::vector<Particle> balls{{.radius = 0.3}, {.position = {2, 0, 0}, .radius = 0.3}};
    for (const bool antialias : {true, false}) {
        settings.style.antialias = antialias;
        const auto red_at_centre = [&](std::optional<double> opacity) {
            look.materials[0].opacity = opacity;
            return double(draw(balls).at(120, 60).red);
        };
        const double opaque = red_at_centre({}), hidden = red_at_centre(0);
        EXPECT_EQ(pick(120, 60), std::nullopt);
        EXPECT_GT(opaque, hidden + 100);
        EXPECT_NEAR(red_at_centre(0.1), 0.1 * opaque + 0.9 * hidden, 3);
        EXPECT_EQ(pick(120, 60), (Pick{Pick::Kind::particle, 0}));
    }

    // A table's own opacity comes before its material's, whatever gives the colours.
    look = {.materials = {{.opacity = 1}}, .named_sets = {{.opacity = 0}}};
    named_sets = {{.first = 0, .count = 1}};
    settings.style.colour_by = ColourBy::speed;
    const Image image = draw(balls);
    EXPECT_EQ(pick(120, 60), std::nullopt);
    EXPECT_EQ(pick(180, 60), (Pick{Pick::Kind::particle, 1}));
    EXPECT_EQ(image.at(120, 60), draw({balls[1], balls[1]}).at(120, 60));
}

TEST_F(Picture, AFloorTakesItsMaterialsColourAndItsOwnOpacity) {
    settings.camera.pitch = 60;
    const std::vector<Particle> below{{.position = {0, -0.3, 0}, .radius = 0.25}};
    EXPECT_TRUE(is_red(draw({}, {{.shape = shape::Plane{}, .material = 0}}).at(120, 60)));
    EXPECT_FALSE(is_red(draw(below, {{.shape = shape::Plane{}}}).at(120, 63)));
    look.colliders = {{.opacity = 0.1}};
    EXPECT_TRUE(is_red(draw(below, {{.shape = shape::Plane{}}}).at(120, 63)));
}

TEST_F(Picture, AGroupPassesItsColourAndOpacityToItsChildren) {
    const std::vector<Collider> colliders{{}, {.parent = 0}, {.shape = shape::Sphere{0.5}, .parent = 1}};
    look = {.colliders = {{.colour = Colour{255, 0, 0}}}};
    EXPECT_TRUE(is_red(draw({}, colliders).at(120, 60)));
    look.colliders[0].opacity = 0;
    EXPECT_FALSE(is_red(draw({}, colliders).at(120, 60)));
}

TEST(StyleOfAScene, AMaterialsColourShowsOnItsParticlesUnlessTheViewAsksForOthers) {
    const auto colour_by = [](const Look& look, MaterialId material) {
        return style_for(look, {.scenery = std::make_shared<Scenery>(), .particles = {{.material = material}}})
            .colour_by;
    };
    const std::vector<Paint> paints{{}, {.colour = Colour{255, 0, 0}}};
    EXPECT_EQ(colour_by({.materials = paints}, 1), ColourBy::material);
    EXPECT_EQ(colour_by({.materials = paints}, 0), ColourBy::speed);
    EXPECT_EQ(colour_by({.colour_by = ColourBy::size, .materials = paints}, 1), ColourBy::size);
}

TEST_F(Picture, EachTriangleOfAMapHasTheColourOfItsOwnValue) {
    const auto square =
        std::make_shared<Mesh>(Mesh{{{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}}, {{0, 1, 2}, {0, 2, 3}}});
    const auto shown = [&](double below, double above) {
        maps = {{.areas = {2, 2}}};
        maps[0].values[std::size_t(settings.style.map)] = {below, above};
        const Image image = draw({}, {{.shape = shape::Surface{square}}});
        return std::pair(int(image.at(135, 75).green), int(image.at(105, 45).green));
    };
    // The ramp grows lighter.
    const auto [high, low] = shown(10, 1);
    EXPECT_GT(high, low + 50);
    EXPECT_NEAR(shown(1, 10).first, low, 10);
    EXPECT_NEAR(shown(1, 10).second, high, 10);
}

TEST_F(Picture, AnOrthographicBallIsRoundWhereverItIs) {
    settings.camera.orthographic = true;
    for (const Size size : {Size{240, 120}, Size{120, 200}}) {
        settings.size = size;
        const Bounds patch = red_patch(draw({{.position = {1, 1, -7}, .radius = 0.5}}));
        EXPECT_NEAR(patch.centre().x, size.width / 2.0 + 30, 0.5);
        EXPECT_NEAR(patch.centre().y, size.height / 2.0 - 30, 0.5);
        EXPECT_NEAR(patch.size().x, 30, 2);
        EXPECT_NEAR(patch.size().y, 30, 2);
    }
}

TEST_F(Picture, ABallHasTheDepthOfItsSurface) {
    // A unit ball pokes through a face 0.8 from its centre in a disc of radius 0.6.
    settings.camera.orthographic = true;
    const Bounds patch = red_patch(draw({{.radius = 1}}, {{.shape = shape::Box{{3, 3, 1.6}}}}));
    EXPECT_NEAR(patch.size().x, 2 * 0.6 * 30, 2);
}

TEST_F(Picture, APointStaysVisible) { EXPECT_GE(red_patch(draw({{.position = {0, 0, -300}}})).size().x, 2); }

TEST_F(Picture, ASceneFarFromTheOriginLooksTheSame) {
    const auto draw_at = [&](const Vec3d& place) {
        settings.camera = {.target = place, .distance = 0x1p-6};
        return draw({{.position = place + Vec3d{0x1p-8, 0, 0}, .radius = 0x1p-10}},
                    {{.shape = shape::Box{splat(0x1p-9)}, .transform = {place}}});
    };
    const Image home = draw_at({}), away = draw_at({1e6, -1e6, 1e6});
    ASSERT_FALSE(red_patch(home).empty());
    int differing = 0;
    for (std::size_t pixel = 0; pixel < home.pixels.size(); ++pixel)
        differing += int(std::abs(home.pixels[pixel].red - away.pixels[pixel].red) > 2);
    EXPECT_LE(differing, 2);
}

TEST_F(Picture, TheSpinMarkTurnsWithTheBall) {
    const auto after = [&](double turns) {
        elapsed = turns;
        return draw({{.spin = {0, 0, 2 * pi}, .radius = 1}}).at(130, 50).red;
    };
    EXPECT_GT(std::abs(after(0.25) - after(0)), 20);
    EXPECT_NEAR(after(0.5), after(0), 1);
}

TEST_F(Picture, AContainerIsSeenThroughAndPickedLast) {
    const std::vector<Collider> cage{{.shape = shape::Box{{2, 2, 2}, true}}};
    EXPECT_TRUE(is_red(draw({{.position = {9, 9, 9}}, {.radius = 0.3}}, cage).at(120, 60)));
    EXPECT_EQ(pick(120, 60), (Pick{Pick::Kind::particle, 1}));
    EXPECT_EQ(pick(150, 60), (Pick{Pick::Kind::collider, 0}));
    EXPECT_EQ(pick(5, 5), std::nullopt);

    settings.style.see_through = SeeThrough::none;
    EXPECT_FALSE(is_red(draw({{.radius = 0.3}}, cage).at(120, 60)));
    settings.style.clip = Clip{.axis = 2, .position = 0.5};
    EXPECT_TRUE(is_red(draw({{.radius = 0.3}}, cage).at(120, 60)));
}

TEST_F(Picture, ABallCastsAShadowOnTheGround) {
    settings.camera.pitch = 60;
    const auto light = [&](bool shadows) {
        settings.style.shadows = shadows;
        int sum = 0;
        for (const Colour pixel : draw({{.position = {0, 0.6, 0}, .radius = 0.3}}, {{.shape = shape::Plane{}}}).pixels)
            sum += pixel.blue;
        return sum;
    };
    EXPECT_LT(light(true), light(false) - 1000);
}

TEST_F(Picture, AClumpIsDrawnAndPickedAsItsSpheresOrItsMeshAtItsPoseAndSize) {
    // Its centre of mass is at x = 5, and its mesh is a triangle that points along x.
    const auto arrow = std::make_shared<Mesh>(Mesh{{{4.5, -0.25, 0}, {5.75, 0, 0}, {4.5, 0.25, 0}}, {{0, 1, 2}}});
    clumps = {{"", {{{4.5, 0, 0}, 0.125}, {{5.5, 0, 0}, 0.125}}, arrow}};
    settings.camera.orthographic = true;
    const Particle upright{.position = {1, 0, 0},
                           .radius = 0.25 * std::cbrt(2.0),
                           .clump = 0,
                           .orientation = from_axis_degrees<double>({0, 0, 1}, 90)};
    const std::vector<Particle> particles{{.position = {-2, 0, 0}, .radius = 0.2}, upright};
    const Pick clump{Pick::Kind::particle, 1};

    const Bounds spheres = red_patch(draw({upright}));
    EXPECT_LE(max_norm(spheres.low - Vec3d{142.5, 22.5, 0}), 1);
    EXPECT_LE(max_norm(spheres.high - Vec3d{157.5, 97.5, 0}), 1);
    draw(particles);
    EXPECT_EQ(pick(150, 30), clump);
    EXPECT_EQ(pick(150, 90), clump);
    EXPECT_EQ(pick(150, 60), std::nullopt);

    settings.style.clump_meshes = true;
    const Bounds mesh = red_patch(draw({upright}));
    EXPECT_LE(max_norm(mesh.low - Vec3d{135, 15, 0}), 3);
    EXPECT_LE(max_norm(mesh.high - Vec3d{165, 90, 0}), 1);
    draw(particles);
    EXPECT_EQ(pick(150, 60), clump);
    EXPECT_EQ(pick(138, 87), clump);
    EXPECT_EQ(pick(138, 33), std::nullopt);
    EXPECT_EQ(pick(60, 60), (Pick{Pick::Kind::particle, 0}));

    const int for_one = calls;
    std::vector<Particle> many(50, upright);
    many[0] = particles[0];
    draw(many);
    EXPECT_EQ(calls, for_one);
}

TEST_F(Picture, AChildOfAJointIsPickedWhereTheJointHasTakenIt) {
    const Collider hub{.joint = Joint{.kind = Joint::Kind::hinge, .axis = {0, 0, 1}, .inertia = 1}};
    const Collider blade{.shape = shape::Box{{0.4, 0.4, 0.01}}, .transform = {{1, 0, 0}}, .parent = 0};
    joints = {{.collider = 0, .travel = pi / 2}};
    draw({}, {hub, blade});
    EXPECT_EQ(pick(120, 30), (Pick{Pick::Kind::collider, 1}));
    EXPECT_EQ(pick(150, 60), std::nullopt);
}

TEST_F(Picture, DrawCallsDoNotDependOnTheParticleCount) {
    draw({{.radius = 0.01}});
    const int for_one = calls;
    draw(std::vector<Particle>(5000, {.radius = 0.01}));
    EXPECT_EQ(calls, for_one);
}

}  // namespace
}  // namespace carom::render
