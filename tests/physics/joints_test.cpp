#include "physics/fixture.hpp"

namespace carom::joints_test {

constexpr double r = 0.02;

Collider slider(const Vec3d& point, const Vec3d& normal, const Joint& joint) {
    return {.shape = shape::Plane{normal}, .transform = {.position = point}, .joint = joint};
}

Collider plank(Joint joint) {
    joint.kind = Joint::Kind::hinge, joint.axis = {0, 0, 1};
    return {.shape = shape::Box{{1, 0.02, 0.3}}, .joint = joint};
}

double kinetic_energy(const World& world) {
    double energy = world.survey().kinetic_energy;
    for (const JointState& state : world.joints()) {
        const Joint joint = world.colliders()[state.collider].joint.value_or(Joint{});
        energy += (joint.kind == Joint::Kind::hinge ? joint.inertia : joint.mass) * square(state.speed) / 2;
    }
    return energy;
}

TEST(Joints, AVolleyKeepsMomentumAndEnergyWhateverTheMasses) {
    for (const double mass : {1e-3, 1.0, 500.0}) {
        for (const double radius : {0.0, r}) {
            Lab lab(in_space(), {slider({1, 0, 0}, {-1, 0, 0}, {.axis = {2, 0, 0}, .mass = mass})});
            fill(lab, {.box = Bounds{{0.8, -1, -1}, {0.95, 1, 1}},
                       .count = 50,
                       .particle = {.velocity = {20, 0, 0}, .mass = 0.02},
                       .sizes = RadiusRange{radius, radius},
                       .speed = 3});
            const double momentum = lab.momentum().x, energy = kinetic_energy(lab);
            lab.run(0.05);
            EXPECT_GT(lab.joint(0).speed, 0) << mass;
            EXPECT_NEAR(lab.momentum().x + mass * lab.joint(0).speed, momentum, 1e-9 * momentum) << mass;
            EXPECT_NEAR(kinetic_energy(lab), energy, 1e-9 * energy) << mass;
        }
    }
}

TEST(Joints, ADampedSpringFollowsItsClosedFormAtAnyStep) {
    for (const double dt : {0.1, 1e-3}) {
        Lab lab(in_space(elastic, dt),
                {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 2, .stiffness = 800, .damping = 4, .speed = 1})});
        lab.run(0.7);
        const double frequency = std::sqrt(400.0 - 1);
        EXPECT_NEAR(lab.joint(0).travel, std::exp(-0.7) * std::sin(frequency * 0.7) / frequency, 1e-4) << dt;
        EXPECT_NEAR(lab.pose(0).position.y, lab.joint(0).travel, 1e-15);
    }
}

TEST(Joints, APendulumSwingsOverTheTopWithItsEnergy) {
    Collider bob = plank({.mass = 2, .inertia = 0.6, .about = Vec3d{}, .speed = 9});
    bob.transform.position = {0, -0.5, 0};
    Lab lab(on_earth(), {bob});
    const auto energy = [&] { return kinetic_energy(lab) + 2 * g * lab.pose(0).position.y; };
    const double start = energy();
    lab.run(3);
    EXPECT_GT(lab.joint(0).travel, 2 * pi);
    EXPECT_NEAR(energy(), start, 1e-3 * start);
}

TEST(Joints, ABallBouncesOffAJointAtItsStopAsOffAWall) {
    Lab lab(in_space(), {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 0.1, .low = 0})},
            {{.position = {0, 0.1, 0}, .velocity = {0, -3, 0}, .radius = r, .mass = 1}});
    lab.run(0.1);
    EXPECT_DOUBLE_EQ(lab.particle(0).velocity.y, 3);
    EXPECT_EQ(lab.joint(0).travel, 0);
}

TEST(Joints, FrictionDragsACartUntilTheBallRollsOnIt) {
    // The slip ends after an impulse of v / (3.5 / m + 1 / M).
    for (const double mass : {0.05, 5.0}) {
        Lab lab(on_earth(), {slider({}, {0, 1, 0}, {.axis = {1, 0, 0}, .mass = mass})},
                {{.position = {0, r, 0}, .velocity = {1, 0, 0}, .radius = r, .mass = 1}});
        lab.run(0.5);
        const double impulse = 1 / (3.5 + 1 / mass);
        EXPECT_NEAR(lab.joint(0).speed * mass, impulse, 1e-3 * impulse) << mass;
        EXPECT_NEAR(lab.particle(0).velocity.x, 1 - impulse, 1e-3 * impulse) << mass;
    }
}

TEST(Joints, ASliderPushesABallAsOneBody) {
    Lab lab(in_space(sand), {slider({}, {1, 0, 0}, {.axis = {1, 0, 0}, .mass = 0.5, .force = 3})},
            {{.position = {r, 0, 0}, .radius = r, .mass = 1}});
    lab.run(1);
    EXPECT_NEAR(lab.particle(0).velocity.x, 2, 2e-3);
    EXPECT_NEAR(lab.joint(0).speed, 2, 2e-3);
}

TEST(Joints, ALightPlateOnASpringThrowsABallBack) {
    for (const double dt : {1.0 / 60, 1e-3}) {
        Lab lab(in_space(elastic, dt), {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 0.001, .stiffness = 1000})},
                {{.position = {0, 2 * r, 0}, .velocity = {0, -1, 0}, .radius = r, .mass = 1}});
        lab.run(0.3);
        const double energy = kinetic_energy(lab) + 500 * square(lab.joint(0).travel);
        EXPECT_NEAR(energy, 0.5, 5e-3) << dt;
        // It stays for half a period.
        EXPECT_NEAR(lab.particle(0).position.y, r + 0.3 - r - pi / std::sqrt(1000.0), 5e-3) << dt;
    }
}

TEST(Joints, ABeadFliesOutAlongASpinningRod) {
    Collider bead = slider({0.1, 0, 0}, {0, 1, 0}, {.axis = {1, 0, 0}, .mass = 1});
    bead.parent = 0;
    Lab lab(in_space(), {{.motion = {.spin = {0, 3, 0}}}, bead});
    lab.run(1);
    EXPECT_NEAR(0.1 + lab.joint(1).travel, 0.1 * std::cosh(3.0), 1e-3);
}

TEST(Joints, ABrakeStopsWithinAStep) {
    Lab lab(in_space(),
            {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 1, .force = 1e4, .speed = 2, .motor_speed = 0})});
    lab.run(0.1);
    EXPECT_NEAR(lab.joint(0).travel, 4 / 2e4, 1e-12);
}

TEST(Joints, APressHoldsABallAgainstTheFloorWithItsForce) {
    Lab lab(on_earth(),
            {{.shape = shape::Plane{}, .gauges = {.load = true}},
             slider({0, 3 * r, 0}, {0, -1, 0}, {.axis = {0, 1, 0}, .mass = 2, .force = -30})},
            {{.position = {0, r, 0}, .radius = r, .mass = 0.1}});
    lab.run(1);
    const double impulse = lab.tally(0).impulse.y;
    lab.run(1);
    EXPECT_NEAR(lab.tally(0).impulse.y - impulse, -30 - 2.1 * g, 0.05);
    EXPECT_NEAR(lab.joint(1).travel, -r, 0.05 * r);
}

TEST(Joints, ABallThatStartsOnARisingLiftHasNoImpact) {
    Lab lab(on_earth(), {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 1, .force = 100})},
            {{.position = {0, r, 0}, .radius = r, .mass = 1}});
    lab.run(0.1);
    EXPECT_TRUE(lab.log().empty());
    EXPECT_NEAR(lab.particle(0).velocity.y, (50 - g) * 0.1, 1e-3);
}

TEST(Joints, AMotorStallsUnderMoreThanItsForce) {
    for (const double force : {25.0, 35.0}) {
        Lab lab(on_earth(), {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 1, .force = force, .motor_speed = 0.2})},
                {{.position = {0, r, 0}, .radius = r, .mass = 2}});
        lab.run(0.5);
        EXPECT_NEAR(lab.joint(0).speed, min((force / 3 - g) * 0.5, 0.2), 5e-3) << force;
    }
}

TEST(Joints, OneThatRidesOnAShakerStaysBehind) {
    const Collider shaker{.motion = {.oscillation = {.amplitude = {0.1, 0, 0}, .frequency = 2, .phase = pi / 2}}};
    Collider free = slider({}, {0, 1, 0}, {.axis = {1, 0, 0}, .mass = 1});
    free.parent = 0;
    Lab lab(in_space(), {shaker, free});
    lab.run(0.3);
    EXPECT_NEAR(lab.pose(1).position.x, 0.1, 1e-4);
}

TEST(Joints, ADistantOneDoesNotChangeAStreamOfPoints) {
    Lab plain(in_space(elastic, 0.02), {plane_at({0, -0.03, 0}, {0, 1, 0})});
    plain.add_emitter({.rate = 1000, .speed = 7});
    Lab jointed = plain;
    jointed.add_collider(slider({9, 0, 0}, {-1, 0, 0}, {.axis = {1, 0, 0}, .mass = 1, .stiffness = 1e4, .speed = 1}));
    plain.run(0.1);
    jointed.run(0.1);
    ASSERT_EQ(jointed.particle_count(), plain.particle_count());
    for (const Particle& p : plain.particles())
        EXPECT_TRUE(near(jointed.particle(p.id).position, p.position, 1e-9)) << p.id;
}

TEST(Joints, ANewForceLeavesItWhereItHasComeTo) {
    Lab lab(in_space(), {slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 1, .force = 2})});
    lab.run(1);
    lab.set_collider(0, slider({}, {0, 1, 0}, {.axis = {0, 1, 0}, .mass = 1, .force = -2}));
    lab.run(1);
    EXPECT_NEAR(lab.joint(0).travel, 2, 1e-9);
    EXPECT_THROW(lab.set_motion(0, {.velocity = {1, 0, 0}}), Error);
}

TEST(Joints, AWheelInAStreamHasTheSameBitsOnAnyThreadsAndAfterASnapshot) {
    Lab lab(on_earth(), {plank({.inertia = 0.02, .damping = 0.01}), plane_at({0, -0.6, 0}, {0, 1, 0})});
    fill(lab,
         {.box = Bounds{{-0.2, 0.05, -0.15}, {0.5, 0.6, 0.15}}, .count = 1200, .sizes = RadiusRange{r / 2, r / 2}});
    lab.run_unlogged(0.2);
    World other(lab.snapshot(), {.threads = 3});
    lab.run_unlogged(0.1);
    other.step(24);
    EXPECT_LT(lab.joint(0).travel, -0.1);
    EXPECT_EQ(other.hash(), lab.hash());
    EXPECT_EQ(other.joint(0), lab.joint(0));
}

}  // namespace carom::joints_test
