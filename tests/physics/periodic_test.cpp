#include "carom/sim/random.hpp"
#include "physics/fixture.hpp"

namespace carom {
namespace {

WorldSettings unit_cell(const Vec3d& periodic = {1, 1, 1}) {
    WorldSettings settings = in_space();
    settings.periodic = periodic;
    return settings;
}

/// The offset from the nearest image of `centre`, in a unit cell.
Vec3d from_image(const Vec3d& point, const Vec3d& centre = {}) {
    const Vec3d offset = point - centre;
    return offset - Vec3d{std::round(offset.x), std::round(offset.y), std::round(offset.z)};
}

const shape::Tube closed_tube{.radius = 0.3, .top_radius = 0.3, .height = 0.4, .segments = 12, .caps = true};

TEST(PeriodicColliders, APointSlidesAcrossAFaceOnAShakingFloor) {
    const Motion shaking{.oscillation = {.amplitude = {0, 0.005, 0}, .frequency = 3}};
    Lab lab({.periodic = {1, 0, 1}, .materials = {{.restitution = 0, .friction = 0}}},
            {plane_at({}, {0, 1, 0}, shaking)}, {{.position = {0.5, 0.02, 0.5}, .velocity = {7.3, 0, 0}}});
    lab.run(2);
    ASSERT_EQ(lab.particle_count(), 1U);
    EXPECT_EQ(lab.totals().pinned, 0U);
    EXPECT_NEAR(lab.particle(0).position.x, 0.1, 1e-6);
}

// Where the box's faces lie is a matter of bookkeeping. A scene that is shifted across them must do the same.
TEST(PeriodicColliders, ActAcrossAFaceAsTheyDoInTheMiddleOfTheBox) {
    const Motion tumbling{.velocity = {0.7, 0, -0.3}, .spin = {0.5, 2, 0}};
    const std::vector<Shape> shapes{shape::Sphere{0.3},
                                    shape::Box{{0.5, 0.3, 0.4}},
                                    closed_tube,
                                    shape::Sphere{0.4, true},
                                    shape::Box{{0.5, 0.5, 0.6}, true},
                                    tiled_square(0.6, 2),
                                    shape::Capsule{{-0.3, 0, 0}, {0.3, 0, 0}, 0.1}};
    const auto run = [](Collider collider, const Vec3d& centre) {
        collider.transform.position = centre;
        WorldSettings settings = unit_cell();
        settings.materials[0].friction = 0.3;
        settings.particle_collisions = false;
        Lab lab(settings, {collider});
        for (std::uint32_t index = 0; index < 40; ++index) {
            Random random(1, Stream::launch, index, 0);
            const Vec3d offset = random.direction() * (is_hollow(collider.shape) ? 0.1 : 0.48);
            lab.add_particle(
                {.position = centre + offset, .velocity = random.direction() * 2.0, .radius = index % 2 * 0.05});
        }
        lab.run(0.4);
        return lab;
    };
    for (const Shape& shape : shapes) {
        for (const Response response : {Response::bounce, Response::absorb, Response::sense}) {
            for (const Motion& motion : {Motion{}, tumbling}) {
                SCOPED_TRACE(testing::Message() << shape.index() << " " << int(response) << " " << moves(motion));
                const Collider collider{
                    .shape = shape, .response = response, .motion = motion, .gauges = {true, true, true}};
                const Vec3d middle{0.5, 0.5, 0.5}, corner{-3.02, 1, 0.97};
                const Lab inside = run(collider, middle), across = run(collider, corner);
                const EventKind kind =
                    std::array{EventKind::impact, EventKind::absorb, EventKind::cross}[int(response)];
                const std::vector<Event> expected = inside.log(kind), found = across.log(kind);
                ASSERT_GT(expected.size(), 0U);
                ASSERT_EQ(found.size(), expected.size());
                // A turning collider's chords are cut in other places, and have their documented error.
                const double tolerance = moves(motion) ? 2e-3 : 1e-8;
                for (const Particle& particle : inside.particles()) {
                    const Vec3d there = across.particle(particle.id).position - corner;
                    EXPECT_TRUE(near(from_image(there, particle.position - middle), {}, tolerance));
                }
                EXPECT_EQ(found[0].feature, expected[0].feature);

                const auto torque = [](const Lab& lab, const Vec3d& centre) {
                    return lab.tally(0).moment - cross(centre, lab.tally(0).impulse);
                };
                EXPECT_TRUE(near(torque(across, corner), torque(inside, middle), 10 * tolerance));
                for (std::size_t index = 0; index < inside.triangle_tallies(0).size(); ++index)
                    EXPECT_NEAR(across.triangle_tallies(0)[index].push, inside.triangle_tallies(0)[index].push,
                                10 * tolerance);
            }
        }
    }
}

TEST(PeriodicColliders, KeepFillsAndGrainsOutOfAPostOnACorner) {
    WorldSettings settings = unit_cell();
    settings.gravity = {1, -g, 2};
    settings.materials = {sand};
    Lab lab(settings, {{.shape = shape::Sphere{0.45}, .motion = {.spin = {0, 0, 3}}}});
    fill(lab, {.box = {{0, 0, 0}, {1, 1, 1}}, .count = 400, .sizes = RadiusRange{0.05, 0.05}});
    for (const double seconds : {0.0, 0.5}) {
        lab.run_unlogged(seconds);
        ASSERT_EQ(lab.particle_count(), 400U);
        for (const Particle& grain : lab.particles())
            EXPECT_GT(length(from_image(grain.position)), 0.5 - 0.01 * seconds - 1e-9);
    }
}

TEST(PeriodicColliders, AFillInsideAMeshReachesAllOfIt) {
    Lab lab(unit_cell(), {{.shape = closed_tube}});
    fill(lab, {.inside = 0, .count = 800});
    double beyond = 0;
    for (const Particle& point : lab.particles()) {
        EXPECT_LT(abs(from_image(point.position).y), 0.2);
        beyond += point.position.y > 0.5 ? 1 : 0;
    }
    EXPECT_NEAR(beyond, 400, 60);
}

TEST(PeriodicColliders, ASensorCountsEachLapOnceWhereverItLiesAndHoweverWideItIs) {
    const Quatd rounded = from_rotation_vector(Vec3d{2 * pi, 0, 0});
    for (const Shape& gate : {Shape{shape::Plane{}}, Shape{tiled_square(1, 1)}, Shape{tiled_square(1.4, 3)}}) {
        for (const Vec3d& place : {Vec3d{0.5, 0, 0.5}, Vec3d{0.5, 1, 0.5}, Vec3d{0, 0.3, 0}, Vec3d{0.2, -4, 7}}) {
            for (const Motion& motion : {Motion{}, Motion{.velocity = {0.4, 0, 0}}}) {
                Lab lab(unit_cell(),
                        {{.shape = gate, .transform = {place, rounded}, .response = Response::sense, .motion = motion}},
                        {{.position = {0.6, 0.55, 0.45}, .velocity = {0.13, 1, 0}},
                         {.position = {0.1, 0.55, 0.9}, .velocity = {0, -1, 0.07}}});
                lab.run(3);
                EXPECT_EQ(lab.log(EventKind::cross).size(), 6U)
                    << gate.index() << " " << place.y << " " << moves(motion);
            }
        }
    }
}

TEST(PeriodicColliders, ThePartsOfAPipeThatOverhangBothFacesStayOutside) {
    // Its upper cap is a region, which is a child that holds some of its triangles.
    Mesh rest = triangulate({.radius = 0.3, .top_radius = 0.3, .height = 1.2, .segments = 8, .caps = true}), cap = rest;
    rest.triangles.resize(24);
    cap.triangles.erase(cap.triangles.begin(), cap.triangles.begin() + 24);
    cap.numbers = {24, 25, 26, 27, 28, 29, 30, 31};
    for (const Motion& motion : {Motion{}, Motion{.spin = {0, 1, 0}}}) {
        Lab lab(unit_cell({0, 1, 0}),
                {{.shape = shape::Surface{std::make_shared<const Mesh>(rest)},
                  .transform = {{0, 0.5, 0}},
                  .motion = motion},
                 {.shape = shape::Surface{std::make_shared<const Mesh>(cap)}, .parent = 0}},
                {{.position = {0, 0.5, 0}, .velocity = {0, 1, 0}, .radius = 0.05}});
        lab.run(2.25);
        EXPECT_TRUE(near(lab.particle(0).position, {0, 0.75, 0}, 1e-9));
    }
}

TEST(PeriodicColliders, APlaneThatCutsAnAxisIsSolidOnBothSidesOfTheFace) {
    for (const double wall : {0.0, 0.2}) {
        Lab lab(unit_cell({1, 0, 0}), {plane_at({wall, 0, 0}, {1, 0, 0})},
                {{.position = {0.5, 0, 0}, .velocity = {1, 0, 0}, .radius = 0.05}});
        lab.run(1.5);
        ASSERT_EQ(lab.log().size(), 2U);
        EXPECT_NEAR(lab.log()[0].time, 0.45, 1e-9);
        EXPECT_NEAR(lab.log()[1].time, 0.45 + 0.9 - wall, 1e-9);
    }
    // The back of a piston moves with it.
    Lab lab(unit_cell({1, 0, 0}), {plane_at({0.2, 0, 0}, {1, 0, 0}, {.velocity = {-0.5, 0, 0}})},
            {{.position = {0.5, 0, 0}}});
    lab.run(1.1);
    EXPECT_NEAR(lab.log().at(0).time, 1, 1e-9);
    EXPECT_TRUE(near(lab.particle(0).velocity, {-1, 0, 0}, 1e-9));
}

TEST(PeriodicColliders, ASlopeBecomesASawThatNoPointEnters) {
    Lab lab(unit_cell({1, 0, 1}), {plane_at({}, {-0.3, 1, 0.1}), plane_at({0, 1, 0}, {0, -1, 0})});
    fill(lab, {.box = {{0, -0.2, 0}, {1, 1, 1}}, .count = 300, .speed = 5});
    lab.run_unlogged(1);
    for (const Particle& point : lab.particles()) EXPECT_GT(dot(point.position, Vec3d{-0.3, 1, 0.1}), -1e-9);
}

TEST(PeriodicColliders, QueriesSeeTheImages) {
    const Lab lab(unit_cell(), {{.shape = shape::Sphere{0.05}, .transform = {{0.35, 0, 0.5}}}});
    EXPECT_EQ(lab.solid_at({7.35, 0.98, -0.5}), 0U);
    const Touch nearest = lab.nearest({2.95, 1, 0.5}).value_or(Touch{});
    EXPECT_NEAR(nearest.distance, 0.35, 1e-12);
    EXPECT_TRUE(near(nearest.point, {3.3, 1, 0.5}));
    const Touch beyond_margin = lab.nearest({0.95, 0.5, 0.5}).value_or(Touch{});
    EXPECT_NEAR(beyond_margin.distance, std::hypot(0.4, 0.5) - 0.05, 1e-12);

    // This ray passes between the images until it meets the one at (5.35, 1, 0.5) head on.
    const Vec3d from{0.5, 0.3, 0.5}, centre{5.35, 1, 0.5};
    const Touch ray = lab.sweep(from, from + (centre - from) * 2.0, 0.01).value_or(Touch{});
    EXPECT_NEAR(ray.distance, length(centre - from) - 0.06, 1e-9);
    EXPECT_TRUE(near(ray.point, centre - normalized(centre - from) * 0.05, 1e-9));
    EXPECT_THROW(static_cast<void>(lab.sweep(from, centre, 0.3)), Error);
}

}  // namespace
}  // namespace carom
