#include "carom/sim/validate.hpp"

#include <gmock/gmock.h>

#include "support/refusal.hpp"

namespace carom::validate_test {

using ::testing::HasSubstr;

const double nan = std::nan("");

template <typename Thing>
std::string verdict(const Thing& thing, const WorldSettings& settings = {}) {
    return refusal([&] { validate(thing, settings); });
}

std::string verdict_on_settings(const WorldSettings& settings) {
    return refusal([&] { validate(settings); });
}

std::string verdict_on_shape(const Shape& shape) { return verdict(Collider{.shape = shape}); }

TEST(Validate, DefaultsAreAccepted) {
    EXPECT_EQ(verdict_on_settings({}), "accepted");
    EXPECT_EQ(verdict(Particle{}), "accepted");
    EXPECT_EQ(verdict(Emitter{}), "accepted");
    for (const Shape& shape : {Shape{}, {shape::Plane{}}, {shape::Sphere{}}, {shape::Box{}}, {shape::Tube{}}}) {
        EXPECT_EQ(verdict_on_shape(shape), "accepted");
    }
}

TEST(Validate, SettingsAreNamedWithTheirValues) {
    EXPECT_EQ(verdict_on_settings({.dt = 0}), "dt must be positive, not 0");
    EXPECT_EQ(verdict_on_settings({.gravity = {0, nan, 0}}), "gravity must be a finite number, not nan");
    EXPECT_EQ(verdict_on_settings({.periodic = {1, -1, 0}}), "periodic must be at least 0, not -1");
    EXPECT_EQ(verdict_on_settings({.materials = {{.name = "rubber", .restitution = 1.2}}}),
              "material 'rubber': restitution must be at most 1, not 1.2");
    EXPECT_THAT(verdict_on_settings({.pairs = {{.materials = {0, 1}}}}), HasSubstr("no material 1"));
    EXPECT_THAT(verdict_on_settings({.bounds = Bounds{{1, 0, 0}, {}}}), HasSubstr("min must not exceed max"));
}

TEST(Validate, AParticleMustBeFiniteAndFitItsWorld) {
    EXPECT_THAT(verdict(Particle{.position = {infinity, 0, 0}}), HasSubstr("position"));
    EXPECT_THAT(verdict(Particle{.velocity = {0, 0, 1e16}}), HasSubstr("velocity must be at most 1e+15"));
    EXPECT_THAT(verdict(Particle{.radius = -1}), HasSubstr("radius"));
    EXPECT_THAT(verdict(Particle{.mass = -1}), HasSubstr("mass must be positive"));
    EXPECT_THAT(verdict(Particle{.material = 3}), HasSubstr("no material 3"));
    EXPECT_THAT(verdict(Particle{.radius = 0.3}, {.periodic = {0, 0, 1}}), HasSubstr("quarter of the periodic box"));
    EXPECT_EQ(verdict(Particle{.radius = 0.3}, {.particle_collisions = false, .periodic = {0, 0, 1}}), "accepted");
    EXPECT_EQ(verdict(Particle{.mass = 4.65e-26}), "accepted");
}

TEST(Validate, DegenerateShapesAreRefused) {
    EXPECT_EQ(verdict(Collider{.name = "floor", .shape = shape::Plane{{}}}),
              "collider 'floor': normal must not be zero");
    EXPECT_THAT(verdict_on_shape(shape::Box{{1, 0, 1}}), HasSubstr("size"));
    EXPECT_THAT(verdict_on_shape(shape::Triangle{{{{0, 0, 0}, {0.1, 0.2, 0}, {0.3, 0.6, 0}}}}), HasSubstr("one line"));
    EXPECT_THAT(verdict_on_shape(shape::Wall{}), HasSubstr("must differ"));
    EXPECT_THAT(verdict_on_shape(shape::Tube{.segments = 2}), HasSubstr("segments must be at least 3"));
    EXPECT_THAT(verdict_on_shape(shape::Surface{}), HasSubstr("no triangles"));
    EXPECT_THAT(verdict_on_shape(shape::Surface{std::make_shared<Mesh>(Mesh{{{}, {}}, {{0, 1, 2}}})}),
                HasSubstr("vertex that is not there"));
    EXPECT_THAT(verdict(Collider{.transform = {.rotation = {0, 0, 0, 0}}}), HasSubstr("quaternion"));
}

TEST(Validate, AConvexShapeMayBeEndlessButNotEmpty) {
    using Planes = std::vector<std::array<double, 4>>;
    const auto convex = [](const Planes& planes) { return verdict_on_shape(shape::Convex{planes}); };
    EXPECT_EQ(convex({{0, 2, 0, 10}, {0, -1, 0, -4}}), "accepted");
    EXPECT_EQ(convex({{-1, 0, 0, -5}, {0, -1, 0, -5}, {1, 1, 0, 11}}), "accepted");
    EXPECT_THAT(convex({{0, 2, 0, 6}, {0, -1, 0, -4}}), HasSubstr("enclose nothing"));
    EXPECT_THAT(convex({{-1, 0, 0, -1}, {0, -1, 0, -1}, {0, 0, -1, -1}, {1, 1, 1, 2}}), HasSubstr("enclose nothing"));
}

TEST(Validate, AMotionMayNotJumpOrTakeEndlessWork) {
    const Keyframe home{0, {}, {}}, away{1, {1, 0, 0}, {}}, round{2, {}, from_axis_degrees<double>({1, 2, 3}, 360)};
    EXPECT_EQ(verdict(Motion{.keyframes = {home, away, round}, .loop = true}), "accepted");
    EXPECT_THAT(verdict(Motion{.keyframes = {home, away}, .loop = true}), HasSubstr("end where they begin"));
    EXPECT_THAT(verdict(Motion{.keyframes = {away, home}}), HasSubstr("must increase"));
    EXPECT_THAT(verdict(Motion{.keyframes = {home, {1e-12, {}, {}}}, .loop = true}), HasSubstr("in one step"));
    EXPECT_THAT(verdict(Motion{.spin = {1e9, 0, 0}}), HasSubstr("in one step"));
    EXPECT_THAT(verdict(Motion{.oscillation = {.amplitude = {1, 0, 0}, .frequency = 1e9}}), HasSubstr("in one step"));
}

TEST(Validate, EmittersAndFillsNeedSensibleAmountsAndSizes) {
    using Sieve = std::vector<SieveRow>;
    EXPECT_THAT(verdict(Emitter{.rate = 1, .mass_rate = 1}), HasSubstr("not both"));
    EXPECT_THAT(verdict(Emitter{.rate = 1e14}), HasSubstr("in one step"));
    EXPECT_THAT(verdict(Emitter{.start = 2, .stop = 1}), HasSubstr("stop"));
    EXPECT_THAT(verdict(Emitter{.sizes = RadiusRange{2, 1}}), HasSubstr("smaller one first"));
    EXPECT_THAT(verdict(Emitter{.sizes = Sieve{{1, 0.5}, {2, 0.9}}}), HasSubstr("widest sieve must be 1"));
    EXPECT_THAT(verdict(Emitter{.sizes = Sieve{{1, 0.5}, {2, 0.4}, {3, 1}}}), HasSubstr("wider sieve"));
    EXPECT_THAT(verdict(Fill{.box = {{}, {1, 1, 1}}, .count = 1'000'000'000'000'000}),
                HasSubstr("count must be at most"));
}

TEST(Validate, AClumpNeedsSoundSpheresAndANameOfItsOwn) {
    const auto clump = [](const std::vector<ClumpSphere>& spheres) {
        return verdict_on_settings({.clumps = {{"rock", spheres}}});
    };
    const ClumpSphere unit{{}, 1};
    EXPECT_EQ(clump(std::vector(1000, unit)), "accepted");
    EXPECT_EQ(clump({}), "clump 'rock': it needs at least one sphere");
    EXPECT_THAT(clump(std::vector(1001, unit)), HasSubstr("spheres must be at most 1000"));
    EXPECT_THAT(clump({unit, {{}, 0}}), HasSubstr("radius must be positive"));
    EXPECT_THAT(clump({unit, {{}, 1e-7}}), HasSubstr("a millionth"));
    EXPECT_THAT(clump({{{nan, 0, 0}, 1}}), HasSubstr("centre must be a finite number"));
    EXPECT_EQ(verdict_on_settings({.clumps = {{"a", {unit}}, {"a", {unit}}}}), "two clumps are named 'a'");
}

TEST(Validate, AClumpMustFitThePeriodicBoxAtTheSizeThatItGets) {
    // At its own size it reaches 0.4 from its centre, and the ball of equal volume has a radius of 0.126.
    WorldSettings settings{.periodic = {0, 0, 1}, .clumps = {{"", {{{5, 0, 0}, 0.1}, {{5.6, 0, 0}, 0.1}}}}};
    EXPECT_THAT(verdict(Particle{.clump = 0}, settings), HasSubstr("quarter of the periodic box, not 0.4"));
    EXPECT_THAT(verdict(Emitter{.particle = {.clump = 0}}, settings), HasSubstr("quarter of the periodic box"));
    EXPECT_THAT(verdict(Particle{.radius = 0.08, .clump = 0}, settings), HasSubstr("quarter of the periodic box"));
    EXPECT_EQ(verdict(Particle{.radius = 0.078, .clump = 0}, settings), "accepted");
    EXPECT_EQ(verdict(Emitter{.particle = {.clump = 0}, .sizes = RadiusRange{0.05, 0.078}}, settings), "accepted");

    settings.clumps[0].spheres.pop_back();
    EXPECT_EQ(verdict(Particle{.clump = 0}, settings), "accepted");
    EXPECT_THAT(verdict(Particle{.clump = 1}, settings), HasSubstr("no clump 1"));
    EXPECT_THAT(verdict(Emitter{.particle = {.clump = 1}}, settings), HasSubstr("no clump 1"));
    EXPECT_THAT(verdict(Particle{.clump = 0, .orientation = {0, 0, 0, 0}}, settings), HasSubstr("must not be zero"));
    EXPECT_THAT(verdict(Particle{.clump = 0, .orientation = {nan, 0, 0, 1}}, settings), HasSubstr("finite"));
}

TEST(Validate, AJointNeedsAnAxisAndSomethingToMove) {
    const auto joint = [](const Joint& given, const Motion& motion = {}) {
        return verdict(Collider{.motion = motion, .joint = given});
    };
    const Vec3d up{0, 1, 0};
    constexpr auto hinge = Joint::Kind::hinge;
    EXPECT_EQ(joint({.axis = up, .mass = 1, .force = -3}, {.surface_velocity = up}), "accepted");
    EXPECT_EQ(joint({.kind = hinge, .axis = up, .inertia = 1, .low = 0, .high = 0}), "accepted");
    EXPECT_THAT(joint({.mass = 1}), HasSubstr("axis must not be zero"));
    EXPECT_THAT(joint({.axis = up}), HasSubstr("mass must be positive"));
    EXPECT_THAT(joint({.kind = hinge, .axis = up, .mass = 1}), HasSubstr("inertia must be positive"));
    EXPECT_THAT(joint({.kind = hinge, .axis = up, .mass = -1, .inertia = 1}), HasSubstr("mass must be at least 0"));
    EXPECT_THAT(joint({.axis = up, .mass = 1, .stiffness = -1}), HasSubstr("stiffness"));
    EXPECT_THAT(joint({.axis = up, .mass = 1, .damping = nan}), HasSubstr("damping"));
    EXPECT_THAT(joint({.axis = up, .mass = 1, .low = 0.1}), HasSubstr("limits"));
    EXPECT_THAT(joint({.axis = up, .mass = 1, .high = nan}), HasSubstr("limits"));
    EXPECT_THAT(joint({.axis = up, .mass = 1, .force = -1, .motor_speed = 1}), HasSubstr("the motor can exert"));
    EXPECT_EQ(joint({.axis = up, .mass = 1, .motor_speed = 1}), "accepted");  // It coasts.
    EXPECT_THAT(joint({.axis = up, .mass = 1}, {.spin = up}), HasSubstr("combined with a motion"));
}

}  // namespace carom::validate_test
