#include <gtest/gtest.h>

#include "carom/render/collider_models.hpp"
#include "render/src/tessellate.hpp"

namespace carom::render {
namespace {

/// Positive only if the triangles face outward.
double volume_of(const Model& model) {
    double volume = 0;
    for (std::size_t first = 0; first < model.corners.size(); first += 3) {
        volume +=
            triple(model.corners[first].point, model.corners[first + 1].point, model.corners[first + 2].point) / 6;
    }
    return volume;
}

const Bounds small_stage{splat(-5.0), splat(5.0)};

TEST(Tessellation, EnclosesEachSolidsVolume) {
    EXPECT_NEAR(volume_of(tessellate(shape::Box{{1, 2, 3}}, small_stage)), 6, 1e-5);
    EXPECT_NEAR(volume_of(tessellate(shape::Sphere{2}, small_stage)), 4 * pi / 3 * 8, 0.2);
    EXPECT_NEAR(volume_of(tessellate(shape::Capsule{{1, 0, 0}, {1, 3, 4}, 1}, small_stage)), 5 * pi + 4 * pi / 3, 0.5);
    const shape::Convex corner{{{-1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, -1, 0}, {2, 2, 2, 60}}};
    EXPECT_FALSE(is_endless(corner));
    EXPECT_NEAR(volume_of(tessellate(corner, small_stage)), 30.0 * 30 * 30 / 6, 1e-2);
}

TEST(Tessellation, CutsEndlessShapesToTheViewsBounds) {
    const shape::Convex wedge{{{0, 1, 0, 1}, {1, 0, 0, 2}}};
    EXPECT_TRUE(is_endless(wedge));
    const Bounds drawn = tessellate(wedge, small_stage).bounds;
    EXPECT_LT(max_norm(drawn.low - splat(-5.0)) + max_norm(drawn.high - Vec3d{2, 1, 5}), 1e-9);
}

TEST(Model, OutlinesFreeEdgesAndSharpFoldsOnceEach) {
    EXPECT_EQ(make_model({{{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, {{0, 1, 2}, {0, 2, 3}}}).outline.size(), 4);
    EXPECT_EQ(tessellate(shape::Box{}, small_stage).outline.size(), 12);
}

TEST(Model, ADuctSurroundsItsMiddleAndABoxIsNotOpen) {
    const Model duct = tessellate(shape::Tube{.height = 6}, small_stage);
    EXPECT_TRUE(surrounds(duct, {}));
    EXPECT_FALSE(surrounds(duct, {3, 0, 0}));
    EXPECT_FALSE(is_open(tessellate(shape::Box{}, small_stage)));
    EXPECT_TRUE(is_open(tessellate(shape::Tube{.top_radius = 3}, small_stage)));
}

/// A box 2 m wide, 100 m from the origin of its mesh, that emits from one side of all its walls.
Instant far_vessel(bool inward) {
    Mesh mesh = triangulate(shape::Box{splat(2.0)}, {});
    for (Vec3d& vertex : mesh.vertices) vertex += splat(100.0);
    Scenery scenery{.colliders = {{.shape = shape::Surface{std::make_shared<Mesh>(mesh)}}}};
    for (auto& corners : mesh.triangles) std::swap(corners[1], corners[inward ? 2 : 1]);
    scenery.emitters.push_back({.source = source::Surface{std::make_shared<Mesh>(mesh)}, .parent = 0});
    Instant instant{.scenery = std::make_shared<Scenery>(scenery)};
    instant.place_colliders();
    return instant;
}

TEST(ColliderModels, AnEmittingSurfaceCountsWhereItsParticlesAppear) {
    for (const bool inward : {false, true}) {
        const Instant instant = far_vessel(inward);
        ColliderModels colliders(instant, {}, {});
        EXPECT_EQ(colliders.view_bounds(), (Bounds{splat(99.0), splat(101.0)}));
        Frame frame;
        colliders.place(instant, {}, frame);
        EXPECT_EQ(frame.colliders.at(0).colour.alpha < 255, inward);
    }
}

TEST(Crowd, AStrayDoesNotBlowUpTheBox) {
    std::vector<Particle> particles;
    particles.reserve(1001);
    for (int index = 0; index < 1000; ++index) particles.push_back({.position = splat(index / 1000.0)});
    particles.push_back({.position = {1e9, 0, 0}});
    EXPECT_TRUE(robust_bounds(particles).contains(splat(0.999)));
    EXPECT_LT(robust_bounds(particles).high.x, 2);
}

}  // namespace
}  // namespace carom::render
