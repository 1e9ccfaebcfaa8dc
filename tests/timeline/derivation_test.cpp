#include "carom/check/derivation.hpp"

#include <gmock/gmock.h>

#include "app/src/timeline/timeline.hpp"

namespace carom::app {
namespace {

/// The working for a ball of radius 1 that starts at (0, 10, 0) and goes down at 2 m/s.
Derivation derivation_against(const std::string& collider) {
    Timeline timeline(
        Session::of(parse_scene("world.gravity = [0, 0, 0]\n"
                                "particles = [{ position = [0, 10, 0], velocity = [0, -2, 0], radius = 1 }]\n"
                                "colliders = [{ " +
                                collider + " }]")),
        {.threads = 1});
    return ContactExplainer(6).derive(timeline.instant(), 0);
}

std::string value_of(const Derivation& derivation, std::string_view name) {
    for (const Derivation::Line& line : derivation.sections.back().lines) {
        if (line.name.starts_with(name)) return line.value;
    }
    return "absent";
}

TEST(Derivation, AClumpOrAJointGetsTheSolversOwnContactAndNoFormula) {
    const auto derivation_in = [](const std::string& keys, const std::string& particle, double time) {
        Timeline timeline(
            Session::of(parse_scene(
                "world = { gravity = [0, 0, 0], dt = 0.4 }\nclumps.rod.spheres = [[0, -1, 0, 1], [0, 1, 0, 1]]\n"
                "colliders = [{ shape = 'plane'" +
                keys +
                " }]\n"
                "particles = [{ position = [0, 3, 0], velocity = [0, -2, 0], " +
                particle + " }]")),
            {.threads = 1});
        timeline.set_extras({.watched = 0});
        timeline.reach(time);
        return ContactExplainer(6).derive(timeline.instant(), 0);
    };
    const std::string joint = ", joint = { kind = 'slider', axis = [0, 1, 0], mass = 1, speed = 2 }";
    for (const Derivation& derivation :
         {derivation_in("", "clump = 'rod'", 0.45), derivation_in(joint, "radius = 1", 0.45)}) {
        ASSERT_NEAR(derivation.touch.value_or(0), 0.5, 1e-6);
        EXPECT_EQ(value_of(derivation, "normal"), "(0, 1, 0)");
        EXPECT_THAT(derivation.verdict, testing::HasSubstr("no formula"));
    }
    const Derivation early = derivation_in("", "clump = 'rod'", 0.1);
    EXPECT_FALSE(early.touch);
    EXPECT_TRUE(early.sections.empty());
}

TEST(Derivation, APlaneShowsItsSignedDistance) {
    const Derivation derivation = derivation_against(R"(shape = "plane", normal = [0, 1, 0], position = [0, 3, 0])");
    EXPECT_EQ(value_of(derivation, "signed distance"), "7 m");
    EXPECT_EQ(value_of(derivation, "plane time"), "3 s");
    EXPECT_NEAR(derivation.touch.value(), 3, 1e-12);
}

TEST(Derivation, ASphereShowsItsCoefficientsDiscriminantAndRoots) {
    // Centres 5 m apart at a touch, and 3 m apart sideways: 4 m above or below.
    const Derivation derivation = derivation_against(R"(shape = "sphere", radius = 4, position = [3, 0, 0])");
    EXPECT_EQ(value_of(derivation, "a"), "4 m²/s²");
    EXPECT_EQ(value_of(derivation, "b"), "-20 m²/s");
    EXPECT_EQ(derivation.sections.back().lines[4].value, "84 m²");
    EXPECT_EQ(value_of(derivation, "discriminant"), "64");
    EXPECT_EQ(value_of(derivation, "roots"), "3 s, 7 s");
}

TEST(Derivation, AMissedSphereHasANegativeDiscriminant) {
    const Derivation derivation = derivation_against(R"(shape = "sphere", radius = 2, position = [5, 0, 0])");
    EXPECT_EQ(value_of(derivation, "discriminant"), "-64");
    EXPECT_FALSE(derivation.touch);
    EXPECT_THAT(derivation.verdict, testing::StartsWith("Miss"));
}

TEST(Derivation, ATriangleShowsItsPlaneTimeAndWeights) {
    const Derivation hit =
        derivation_against(R"(shape = "triangle", vertices = [[-1, 1, -1], [3, 1, -1], [-1, 1, 3]])");
    EXPECT_EQ(value_of(hit, "plane time"), "4 s");
    EXPECT_EQ(value_of(hit, "barycentric"), "(0.5, 0.25, 0.25)");
    EXPECT_EQ(value_of(hit, "over the face"), "yes");

    const Derivation miss = derivation_against(R"(shape = "triangle", vertices = [[2, 1, -1], [6, 1, -1], [2, 1, 3]])");
    EXPECT_EQ(value_of(miss, "barycentric"), "(1.25, -0.5, 0.25)");
    EXPECT_FALSE(miss.touch);
}

TEST(Derivation, ARegionsTriangleHasItsNumberInTheWholeMesh) {
    const std::string drum =
        R"(shape = "tube", radius = 3, height = 2, segments = 8, caps = true, position = [1, 0, 0.4])";
    const std::string title = derivation_against(drum).sections.back().title;
    EXPECT_THAT(title, testing::MatchesRegex("Triangle [1-9][0-9]"));
    const Derivation lid =
        derivation_against(drum + R"(, regions = [{ name = "lid", box = { min = [-3, 0.9, -3], max = [3, 2, 3] } }])");
    EXPECT_EQ(lid.other.id, 1U);
    EXPECT_EQ(lid.sections.back().title, title);
}

TEST(Derivation, ReachesTheTimeOfEachLoggedImpactOnEveryShape) {
    Timeline timeline(Session::of(parse_scene(R"(
        world = { duration = 1.5, gravity = [0, -3, 0] }
        materials.default = { restitution = 1, friction = 0 }
        colliders = [
          { name = "bowl", shape = "sphere", radius = 1, hollow = true },
          { name = "floor", shape = "plane", normal = [0.1, 1, 0], position = [0, -0.8, 0] },
          { name = "ball", shape = "sphere", radius = 0.2, position = [0.5, 0, 0] },
          { name = "rod", shape = "capsule", from = [-0.5, -0.3, 0], to = [-0.5, 0.3, 0], radius = 0.1 },
          { name = "wall", shape = "wall", from = [-0.3, 0.6], to = [0.3, 0.7] },
          { name = "pipe", shape = "tube", radius = 0.2, height = 0.3, segments = 8, position = [0, 0, -0.5] },
          { name = "slab", shape = "box", size = [0.4, 0.2, 0.4], position = [0, -0.3, 0], velocity = [0, 0.2, 0] }]
        particles = [{ fill = { min = [-1, -1, -1], max = [1, 1, 1] }, count = 25, radius = 0.06, speed = 4 }])")),
                      {.threads = 1});

    ContactExplainer explainer(6);
    std::array<int, 8> seen{};
    const EventFilter impacts{EventFilter::bit(EventKind::impact)};
    for (auto event = timeline.find_next(impacts, 0).event; event;
         event = timeline.find_next(impacts, event->time).event) {
        timeline.reach(event->time);
        const Derivation derivation = explainer.derive(timeline.instant(), event->particle);
        EXPECT_EQ(derivation.other.id, event->other);
        EXPECT_NEAR(derivation.touch.value_or(-1), event->time, 1e-8) << derivation.verdict;
        ++seen[event->pair ? 7 : event->other];
    }
    EXPECT_THAT(seen, testing::Each(testing::Gt(0)));
}

}  // namespace
}  // namespace carom::app
