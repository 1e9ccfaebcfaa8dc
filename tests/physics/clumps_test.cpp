#include "carom/sim/random.hpp"
#include "physics/fixture.hpp"
#include "sim/src/contact/rigid_impact.hpp"

namespace carom::clumps_test {

constexpr double r = 0.02;
/// Its spheres do not touch, so I / m is 0.4 r^2 along x, and 4.4 r^2 across.
const Clump barbell{"barbell", {{{-2 * r, 0, 0}, r}, {{2 * r, 0, 0}, r}}};
/// No two of its moments are equal.
const Clump jack{"jack", {{{-3 * r, 0, 0}, r}, {{3 * r, 0, 0}, r}, {{0, 2 * r, 0}, r}, {{0, -r, 2 * r}, r / 2}}};
const Clump stool{"stool", {{{-2 * r, 0, -r}, r}, {{2 * r, 0, -r}, r}, {{0, 0, 2 * r}, r}}};

WorldSettings with(WorldSettings settings, const Clump& clump) {
    settings.clumps = {clump};
    return settings;
}

std::vector<Vec3d> centres_of(const World& world, const Particle& p) {
    const std::vector<ClumpSphere>& spheres = world.settings().clumps[0].spheres;
    const MassProperties mass = mass_properties(spheres);
    std::vector<Vec3d> centres;
    centres.reserve(spheres.size());
    for (const ClumpSphere& sphere : spheres)
        centres.push_back(p.position + rotate(p.orientation, sphere.centre - mass.centre) * (p.radius / mass.radius));
    return centres;
}

/// About the origin.
Vec3d angular_momentum_of(const World& world) {
    const MassProperties mass = mass_properties(world.settings().clumps[0].spheres);
    Vec3d sum{};
    for (const Particle& p : world.particles()) {
        const Mat3d own = p.clump ? mass.inertia * square(p.radius / mass.radius) : Mat3d{} * (0.4 * square(p.radius));
        sum += (cross(p.position, p.velocity) + rotate(p.orientation, own * rotate(conjugate(p.orientation), p.spin))) *
               p.mass;
    }
    return sum;
}

double total_energy(const World& world) { return world.survey().kinetic_energy + world.survey().potential_energy; }

TEST(RigidImpact, ForTwoBallsItIsTheLawOfBalls) {
    Random random(1, Stream::parting, 0, 0);
    for (int trial = 0; trial < 200; ++trial) {
        const Vec3d normal = random.direction(),
                    velocity = reject(random.direction(), normal) - normal * random.uniform();
        const double restitution = random.uniform(), friction = random.uniform();
        const engine::ImpactBody<double> one{2, 0.3, random.direction()}, two{5, 0.1, random.direction()};
        const engine::Impulse expected = engine::impact_impulse(velocity, normal, restitution, friction, one, two);
        auto a = engine::RigidBody::of_ball(0.5, 0.3, velocity, one.spin),
             b = engine::RigidBody::of_ball(0.2, 0.1, {}, two.spin);
        EXPECT_TRUE(near(bounce_pair(a, normal * -0.3, b, normal * 0.1, normal, restitution, friction),
                         normal * expected.normal + expected.friction, 1e-12));
    }
}

TEST(RigidImpact, MakesNoEnergyAndKeepsToCoulombsCone) {
    Random random(2, Stream::parting, 0, 0);
    for (int trial = 0; trial < 2000; ++trial) {
        const Vec3d normal = random.direction(), velocity = reject(random.direction(), normal) * 5.0 - normal;
        const Vec3d lever = random.direction() * 4.0;
        const Mat3d mobility = Mat3d{} + outer(lever, lever);
        const double friction = 2 * random.uniform();
        const Vec3d impulse = engine::impact_impulse(velocity, normal, trial % 2, friction, mobility);
        EXPECT_LE(dot(impulse, velocity + mobility * impulse / 2.0), 1e-12);
        EXPECT_LE(length(reject(impulse, normal)), friction * dot(impulse, normal) + 1e-12);
        EXPECT_GE(dot(velocity + mobility * impulse, normal), -1e-12);
    }
}

TEST(Clumps, ASymmetricTopPrecessesAtEulersRate) {
    // Its axis goes round the angular momentum at |L| / I, with the moment across that axis.
    const Vec3d spin{30, 4, 0}, momentum{0.4 * spin.x, 4.4 * spin.y, 0};
    for (const double dt : {0.25, 1e-3}) {
        Lab lab(with(in_space(elastic, dt), barbell), {}, {{.spin = spin, .clump = 0}});
        lab.run(1);
        const Vec3d expected = rotate(from_rotation_vector(momentum / 4.4), Vec3d{1, 0, 0});
        EXPECT_TRUE(near(rotate(lab.particle(0).orientation, Vec3d{1, 0, 0}), expected, 5e-3)) << dt;
    }
}

TEST(Clumps, ADroppedOneLandsWhenItsParabolaDoes) {
    for (const double dt : {1.0 / 30, 1.0 / 1000}) {
        WorldSettings settings = with(on_earth(elastic), barbell);
        settings.dt = dt;
        Lab lab(settings, {ground},
                {{.position = {0, 0.5, 0}, .clump = 0, .orientation = from_axis_angle(Vec3d{0, 0, 1}, 0.5)}});
        const double energy = total_energy(lab);
        lab.run(2);
        EXPECT_NEAR(lab.log().at(0).time, std::sqrt(2 * (0.5 - r - 2 * r * std::sin(0.5)) / g), 1e-7) << dt;
        EXPECT_NEAR(total_energy(lab), energy, 1e-9 * energy) << dt;
    }
}

TEST(Clumps, ABallPassesBetweenItsSpheres) {
    Lab lab(with(in_space(), barbell), {},
            {{.clump = 0}, {.position = {0, 1, 0}, .velocity = {0, -50, 0}, .radius = 0.99 * r}});
    lab.run(0.1);
    EXPECT_TRUE(lab.log().empty());
}

TEST(Clumps, ABulletSpinsOneAsTheLawsOfImpactSay) {
    Lab lab(with(in_space(), barbell), {},
            {{.mass = 2, .clump = 0}, {.position = {2 * r, 30, 0}, .velocity = {0, -900, 0}, .mass = 0.01}});
    lab.run(0.05);
    const double impulse = 2 * 900 / (1 / 0.01 + (1 + 4 / 4.4) / 2);
    EXPECT_NEAR(lab.log().at(0).time, (30 - r) / 900, 1e-12);
    EXPECT_NEAR(lab.particle(0).spin.z, -impulse * 2 * r / (2 * 4.4 * r * r), 1e-6);
}

TEST(Clumps, ARoughCloudWithBallsKeepsBothMomenta) {
    Lab lab(with(in_space({.restitution = 0.9, .friction = 0.5}), jack), {});
    const Bounds box{splat(-0.4), splat(0.4)};
    fill(lab, {.box = box, .count = 40, .particle = {.spin = {0, 20, 5}, .clump = 0}, .speed = 2});
    fill(lab, {.box = box, .count = 80, .sizes = RadiusRange{r, 2 * r}, .speed = 2});
    lab.run(0.02);
    const Vec3d momentum = lab.momentum(), angular = angular_momentum_of(lab);
    const double energy = total_energy(lab);
    lab.run(0.5);
    EXPECT_GT(lab.log().size(), 20);
    EXPECT_TRUE(near(lab.momentum(), momentum, 1e-6));
    EXPECT_TRUE(near(angular_momentum_of(lab), angular, 1e-4));
    EXPECT_LT(total_energy(lab), energy);
}

TEST(Clumps, NoSphereLeavesAThinShellAtAnySpeedOrSpin) {
    for (const Material& material : {elastic, sand}) {
        Lab lab(with(on_earth(material), jack),
                {{.shape = shape::Tube{.radius = 0.3, .top_radius = 0.3, .height = 0.6, .caps = true}}},
                {{.position = {-0.1, 0, 0}, .velocity = {400, -90, 30}, .spin = {3000, 0, 100}, .clump = 0},
                 {.position = {0.1, 0.1, 0}, .spin = {0, -8000, 500}, .clump = 0}});
        for (int step = 0; step < 10; ++step) {
            lab.step();
            for (const Particle& p : lab.particles()) {
                for (const Vec3d& centre : centres_of(lab, p))
                    ASSERT_LT(max(std::hypot(centre.x, centre.z), abs(centre.y)), 0.3 - r / 4);
            }
        }
        EXPECT_EQ(lab.particle_count(), 2);
    }
}

TEST(Clumps, OneRollsDownASlopeAboutItsAxis) {
    WorldSettings settings = with(on_earth(), barbell);
    settings.gravity = Vec3d{0, -std::cos(0.2), std::sin(0.2)} * g;
    Lab lab(settings, {ground}, {{.position = {0, r, 0}, .clump = 0}});
    lab.run(1);
    EXPECT_TRUE(near(lab.particle(0).velocity, {0, 0, 5.0 / 7 * g * std::sin(0.2)}, 2e-3));
}

TEST(Clumps, OneSleepsLoadsItsFloorAndWakesWhenStruck) {
    Lab lab(with(on_earth(), stool), {{.shape = shape::Plane{}, .gauges = {.load = true}}},
            {{.position = {0, 3 * r, 0}, .mass = 3, .clump = 0, .orientation = from_axis_angle(Vec3d{1, 0, 1}, 0.3)}});
    lab.run(2);
    ASSERT_EQ(lab.top_speed(), 0);
    const Vec3d impulse = lab.tally(0).impulse, at = lab.particle(0).position;
    lab.run(1);
    EXPECT_TRUE(near(lab.tally(0).impulse - impulse, {0, -3 * g, 0}, 0.003 * g));
    EXPECT_EQ(lab.contacts().size(), 3);
    EXPECT_EQ(lab.log(EventKind::rest).size(), lab.log(EventKind::leave).size() + 1);

    lab.add_particle({.position = centres_of(lab, lab.particle(0))[2] + Vec3d{0, 0, 3 * r},
                      .velocity = {0, 0, -9},
                      .radius = r / 2,
                      .mass = 1});
    lab.run(0.2);
    EXPECT_LT(lab.particle(0).position.z, at.z - r);
}

TEST(Clumps, LoneOnesThatToppleAllComeToRestOnTheFloor) {
    const Clump lumpy{"lumpy", {{{0, 0, 0}, r}, {{1.5 * r, 0, 0}, 0.7 * r}, {{0, 1.2 * r, 0.3 * r}, 0.5 * r}}};
    Lab lab(with(on_earth({.restitution = 0.3, .friction = 0.5, .rolling_friction = 0.02}), lumpy), {ground});
    fill(lab, {.box = Bounds{{}, {30, 0.3, 30}}, .count = 100, .particle = {.clump = 0}});
    lab.run_unlogged(1.5);
    EXPECT_EQ(lab.particle_count(), 100);
    EXPECT_EQ(lab.totals().capped, 0);
    EXPECT_LT(lab.totals().deepest_overlap, 0.2);
}

TEST(Clumps, OneThatSpinsOnIceGainsNoEnergy) {
    Lab lab(with(on_earth({.restitution = 0.5, .friction = 0}), barbell), {ground},
            {{.position = {0, r, 0}, .spin = {5, 30, 0}, .clump = 0}});
    const double energy = total_energy(lab);
    lab.run(10);
    EXPECT_NEAR(total_energy(lab), energy, 2e-3 * energy);
}

TEST(Clumps, AColdDiffuseWallKeepsItsEnergy) {
    Lab lab(with(in_space({.restitution = 1, .friction = 0, .diffuse = 1}), jack),
            {{.shape = shape::Box{splat(0.4), true}}}, {{.velocity = {3, 1, 2}, .spin = {0, 20, 0}, .clump = 0}});
    const double energy = total_energy(lab);
    lab.run(5);
    EXPECT_GT(lab.log().size(), 20);
    EXPECT_NEAR(total_energy(lab), energy, 1e-6 * energy);
}

TEST(Clumps, TwoThatAreBornAcrossEachOtherPart) {
    const Clump dumbbell{"dumbbell", {{{-r, 0, 0}, r}, {{r, 0, 0}, r}}};
    Lab lab(
        with(in_space(sand), dumbbell), {},
        {{.clump = 0}, {.position = {0, 0, r / 4}, .clump = 0, .orientation = from_axis_degrees(Vec3d{0, 0, 1}, 90)}});
    lab.run(2);
    EXPECT_GT(length(lab.particle(1).position - lab.particle(0).position), 1.39 * r);  // They touch at sqrt(2) r.
}

TEST(Clumps, ThoseThatIgnoreEachOtherStillLand) {
    WorldSettings settings = with(on_earth(), stool);
    settings.particle_collisions = false;
    Lab lab(settings, {ground}, {{.position = {0, 2 * r, 0}, .clump = 0}, {.position = {0, 5 * r, 0}, .clump = 0}});
    lab.run(1);
    for (const Particle& p : lab.particles()) EXPECT_NEAR(p.position.y, r, 0.01 * r);
    EXPECT_LT(length(lab.particle(0).position - lab.particle(1).position), r);
}

TEST(Clumps, APeriodicPileHasTheSameBitsOnAnyThreadsAndAfterASnapshot) {
    WorldSettings settings = with(on_earth({.restitution = 0.3, .friction = 0.5, .rolling_friction = 0.05}), stool);
    settings.periodic = {0.5, 0, 0.5};
    Lab lab(settings, {ground});
    fill(lab, {.box = Bounds{{}, {0.5, 1.2, 0.5}}, .count = 300, .particle = {.clump = 0}});
    fill(lab, {.box = Bounds{{}, {0.5, 1.2, 0.5}}, .count = 100, .sizes = RadiusRange{r, r}});
    lab.run_unlogged(0.3);
    World other(lab.snapshot(), {.threads = 3});
    lab.run_unlogged(0.2);
    other.step(48);
    EXPECT_EQ(other.hash(), lab.hash());
    EXPECT_EQ(other.totals(), lab.totals());
}

}  // namespace carom::clumps_test
